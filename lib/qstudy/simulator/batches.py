"""Checks what every simulator is given."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from qstudy.core.limits import MAX_OUTPUT_BYTES
from qstudy.errors import QStudyError, TooLargeError


def precision(dtype: DTypeLike) -> np.dtype[Any]:
    if (own := np.dtype(dtype)) not in (np.float32, np.float64):
        raise QStudyError(f"expected float32 or float64, got {own}")
    return own


def as_batch(
    widths: tuple[int, int], inputs: ArrayLike, weights: ArrayLike, dtype: DTypeLike
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Copies, so that the caller's later edits cannot change a gradient. Both are tables."""
    x = np.array(inputs, dtype, order="C")
    w = np.array(weights, dtype, order="C", ndmin=2)
    if (x.ndim, w.ndim) != (2, 2) or (x.shape[1], w.shape[1]) != widths:
        raise QStudyError(
            f"expected rows of {widths[0]} inputs and {widths[1]} weights, "
            f"got shapes {x.shape} and {w.shape}"
        )
    if len(w) not in (1, len(x)):
        raise QStudyError(f"expected 1 or {len(x)} rows of weights, got {len(w)}")
    return x, w


def check_output_size(rows: int, width: int, dtype: np.dtype[Any]) -> None:
    if (size := rows * width * dtype.itemsize) > MAX_OUTPUT_BYTES:
        raise TooLargeError(
            f"{rows} rows of results would take {size >> 30} GiB, past the limit of "
            f"{MAX_OUTPUT_BYTES >> 30} GiB; pass fewer rows at a time"
        )
