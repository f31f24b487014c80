"""What the functions of states share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qstudy.errors import QStudyError

States = NDArray[np.complex128]
FloatArray = NDArray[np.float64]


def unit_states(given: ArrayLike) -> tuple[States, int]:
    """Rows in double precision and of length one to round-off, and their number of qubits."""
    states = np.ascontiguousarray(np.atleast_2d(given), np.complex128)
    qubits = states.shape[-1].bit_length() - 1
    if states.ndim != 2 or qubits < 1 or states.shape[1] != 1 << qubits:
        raise QStudyError(f"expected states of shape (draws, 2^n), got {states.shape}")
    parts = states.view(np.float64)
    norms = np.sqrt(np.vecdot(parts, parts))
    if len(wrong := norms[~(np.abs(norms - 1) < 1e-3)]):
        raise QStudyError(f"expected states of norm 1, got one of norm {wrong[0]:g}")
    if np.abs(norms - 1).max(initial=0) < 1e-14:
        return states, qubits
    return (parts / norms[:, None]).view(np.complex128), qubits


def smaller_marginal(states: States, qubits: int, wires: Sequence[int]) -> NDArray[Any]:
    """The density matrices of `wires` or, if fewer, of the others. Both have the same spectrum."""
    others = [wire for wire in range(qubits) if wire not in wires]
    few, many = sorted([wires, others], key=len)
    tensor = states.reshape(-1, *[2] * qubits).transpose(0, *(1 + wire for wire in [*few, *many]))
    matrices = tensor.reshape(-1, 1 << len(few), 1 << len(many))
    marginals = np.empty((len(matrices), 1 << len(few), 1 << len(few)), np.complex128)
    # In pieces, so that the conjugate stays in cache.
    step = max(1, (1 << 14) >> qubits)
    for start in range(0, len(matrices), step):
        piece = matrices[start : start + step]
        np.matmul(piece, piece.conj().mT, out=marginals[start : start + step])
    return marginals
