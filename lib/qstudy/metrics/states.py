"""What the functions of states share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qstudy.core.threads import map_on_threads
from qstudy.errors import QStudyError

States = NDArray[np.complex128]
FloatArray = NDArray[np.float64]
PIECE_BYTES = 1 << 19  # of states; enough work to repay a thread, and little enough for its cache


def pieces(count: int, most: int) -> list[slice]:
    """Equal runs of at most `most` rows, but at least one. The thread count plays no part.

    >>> pieces(10, 4)
    [slice(0, 3, None), slice(3, 6, None), slice(6, 9, None), slice(9, 10, None)]
    """
    runs = max(1, -(-count // max(1, most)))
    runs += runs % 2 if runs > 1 else 0  # an odd one would leave a thread idle
    size = max(1, -(-count // runs))
    return [slice(start, min(start + size, count)) for start in range(0, max(count, 1), size)]


def of_each_state(
    function: Callable[[States, int], FloatArray], given: ArrayLike, piece_bytes: int = PIECE_BYTES
) -> FloatArray:
    """`function(unit states, qubits)`, in pieces that threads share."""
    states = np.atleast_2d(given)
    own = pieces(len(states), piece_bytes // (16 << qubits_of(states)))
    return np.concatenate(map_on_threads(lambda rows: function(*unit_states(states[rows])), own))


def qubits_of(states: NDArray[Any]) -> int:
    qubits = states.shape[-1].bit_length() - 1
    if states.ndim != 2 or qubits < 1 or states.shape[1] != 1 << qubits:
        raise QStudyError(f"expected states of shape (draws, 2^n), got {states.shape}")
    return qubits


def unit_states(given: ArrayLike) -> tuple[States, int]:
    """Rows in double precision and of length one to round-off, and their number of qubits."""
    states = np.ascontiguousarray(np.atleast_2d(given), np.complex128)
    qubits = qubits_of(states)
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
