"""Checks what every simulator is given."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from qstudy.circuits.gate_list import GateList
from qstudy.core.limits import MAX_OUTPUT_BYTES
from qstudy.errors import QStudyError, TooLargeError


def precision(dtype: DTypeLike) -> np.dtype[Any]:
    if (own := np.dtype(dtype)) not in (np.float32, np.float64):
        raise QStudyError(f"expected float32 or float64, got {own}")
    return own


def check_shapes(circuit: GateList, inputs: tuple[int, ...], weights: tuple[int, ...]) -> None:
    widths = circuit.input_count, circuit.weight_count
    if len(inputs) not in (2, 3) or len(weights) != 2 or (inputs[-1], weights[1]) != widths:
        raise QStudyError(
            f"expected rows of {widths[0]} inputs and {widths[1]} weights, "
            f"got shapes {inputs} and {weights}"
        )
    if len(inputs) == 3 and weights[0] != inputs[0]:
        raise QStudyError(
            f"expected a row of weights for each of {inputs[0]} members, got {weights[0]}"
        )
    if weights[0] not in (1, inputs[0]):
        raise QStudyError(f"expected 1 or {inputs[0]} rows of weights, got {weights[0]}")


def as_batch(
    circuit: GateList, inputs: ArrayLike, weights: ArrayLike
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Tables of float64. They are copies, so that later edits cannot change a gradient."""
    x, w = np.array(inputs, float, order="C"), np.array(weights, float, order="C", ndmin=2)
    check_shapes(circuit, x.shape, w.shape)
    if x.ndim == 3:
        raise QStudyError("under noise or shots, the members of a stack are run one by one")
    return x, w


def check_output_size(rows: int, width: int, dtype: np.dtype[Any]) -> None:
    if (size := rows * width * dtype.itemsize) > MAX_OUTPUT_BYTES:
        raise TooLargeError(
            f"{rows} rows of results would take {size >> 30} GiB, past the limit of "
            f"{MAX_OUTPUT_BYTES >> 30} GiB; pass fewer rows at a time"
        )
