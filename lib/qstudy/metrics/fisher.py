"""The exact quantum Fisher matrix over a circuit's weights, and two numbers that sum it up."""

from collections.abc import Iterator
from ctypes import CFUNCTYPE, byref, c_double, c_int, c_void_p
from itertools import batched, chain

import numpy as np
from numba.extending import get_cython_function_address
from numpy.typing import ArrayLike
from scipy import sparse

from qstudy.circuits.gate_list import GateList
from qstudy.core.limits import MAX_FISHER_BYTES
from qstudy.core.threads import map_on_threads, thread_limit
from qstudy.errors import QStudyError, TooLargeError
from qstudy.metrics.light_cones import factor_circuits
from qstudy.metrics.states import FloatArray, pieces
from qstudy.metrics.tangents import Tangents
from qstudy.simulator.angles import Angles

RANK_TOLERANCE = 1e-11
PIECE_BYTES = 16 << 20  # large, since each piece hands the GIL over some hundred times
LEAST_PIECES = 4  # for threads to share
# The wrapper in scipy.linalg.lapack keeps the GIL, and ctypes releases it.
_dpstrf = CFUNCTYPE(None, *[c_void_p] * 9)(
    get_cython_function_address("scipy.linalg.cython_lapack", "dpstrf")
)


def quantum_fisher(
    circuit: GateList, inputs: ArrayLike, weights: ArrayLike
) -> Iterator[FloatArray]:
    """The quantum Fisher matrix 4 Re(<di psi|dj psi> - <di psi|psi><psi|dj psi>) of each draw.

    Args:
        circuit: A gate list without trainable amplitudes.
        inputs: Of shape (draws, inputs).
        weights: Of shape (draws, weights).

    Returns:
        An iterator of matrices of shape (weights, weights), which computes them as they are read.

    Example:
        >>> from qstudy.circuits.builtin.sim import sim
        >>> from qstudy.circuits.loading import checked_trace
        >>> circuit = checked_trace(*sim(2, 1, 1), 2)  # RX and RZ on each of two wires
        >>> (matrix,) = quantum_fisher(circuit, [[0, 0]], [[1, 2, 3, 4]])
        >>> matrix.shape, fisher_rank(matrix)
        ((4, 4), 4)
    """
    x, w = np.asarray(inputs, float), np.asarray(weights, float)
    if w.ndim != 2 or (x.shape, w.shape[1]) != (
        (len(w), circuit.input_count),
        circuit.weight_count,
    ):
        raise QStudyError(
            f"expected a row of {circuit.input_count} inputs and one of {circuit.weight_count} "
            f"weights for each draw, got shapes {x.shape} and {w.shape}"
        )
    fisher = FisherMatrices(circuit, len(w))

    def matrices() -> Iterator[FloatArray]:
        step = min(4 * thread_limit(), fisher.most_threads)
        for own in batched(fisher.pieces, step, strict=False):
            yield from chain(*map_on_threads(lambda rows: fisher(x[rows], w[rows]), own))

    return matrices()


class FisherMatrices:
    """Checks the sizes at once, and then gives the matrices of some of the draws at a time."""

    def __init__(self, circuit: GateList, draws: int) -> None:
        trainable = circuit.depends_on("weight")
        if any(trainable[node] for node in circuit.preparation.amplitudes):
            raise QStudyError("the Fisher matrix takes no trainable amplitudes; set skip: [fisher]")
        # The matrix of a product state is the sum of its factors' matrices.
        factors = (_Factor(own, draws) for own in factor_circuits(circuit))
        self._factors = [factor for factor in factors if factor.tangents.shifts]
        self._weight_count = circuit.weight_count
        needed = max((factor.tangents.state_bytes for factor in self._factors), default=0)
        if needed > MAX_FISHER_BYTES:
            raise TooLargeError(
                f"the Fisher matrix would take {needed / 2**30:.1f} GiB, past the limit of "
                f"{MAX_FISHER_BYTES >> 30} GiB; set skip: [fisher]"
            )
        rows = max([circuit.weight_count, *(len(own.tangents.shifts) for own in self._factors)])
        draw_bytes = 1 + needed + 8 * rows**2
        self.pieces = pieces(draws, min(PIECE_BYTES // draw_bytes, -(-draws // LEAST_PIECES)))
        self.most_threads = max(1, MAX_FISHER_BYTES // 4 // draw_bytes)

    def __call__(self, inputs: FloatArray, weights: FloatArray) -> list[FloatArray]:
        if not self._factors:
            return list(np.zeros((len(inputs), self._weight_count, self._weight_count)))
        by_factor = [factor(inputs, weights) for factor in self._factors]
        return [sum(others, first) for first, *others in zip(*by_factor, strict=True)]


class _Factor:
    """Takes the overlaps of the tangents from angles to weights, by the chain rule."""

    def __init__(self, circuit: GateList, draws: int) -> None:
        self.tangents = Tangents(circuit, draws)
        shifts = self.tangents.shifts
        shifted = [circuit.gates[shift.gate].angle or 0 for shift in shifts]
        self._values = Angles(circuit, [], self.tangents.nodes, weights_per_row=True)
        self._shifted = Angles(circuit, [], shifted, weights_per_row=True)
        self._factors = np.array([2 * shift.factor for shift in shifts])
        self._has_constant_slopes = not any(circuit.nodes[node].operands for node in shifted)
        self._latest_slopes: sparse.csr_array | None = None

    def __call__(self, inputs: FloatArray, weights: FloatArray) -> list[FloatArray]:
        x, w = np.ascontiguousarray(inputs), np.ascontiguousarray(weights)
        matrices = []
        for draw, overlaps in enumerate(self.tangents.overlaps(self._values(x, w)[1])):
            slopes = self._slopes(x[draw], w[draw])
            matrices.append(slopes @ (slopes @ overlaps).T)
        return matrices

    def _slopes(self, inputs: FloatArray, weights: FloatArray) -> sparse.csr_array:
        """(weights, shifts): twice the share of each tangent in the derivative in each weight."""
        if self._has_constant_slopes and self._latest_slopes is not None:
            return self._latest_slopes
        x, w = (np.tile(own, (len(self._factors), 1)) for own in (inputs, weights))
        _, for_weights = self._shifted.backward(x, w, np.empty((1, 0)), np.diag(self._factors))
        slopes = self._latest_slopes = sparse.csr_array(for_weights.T)
        return slopes


def fisher_ratio(matrix: FloatArray) -> float:
    """Trace over Frobenius norm: the square root of the rank, if the spectrum were flat.

    Args:
        matrix: A Fisher matrix, of shape (weights, weights).

    Example:
        >>> fisher_ratio(np.eye(4))
        2.0
    """
    norm = np.linalg.norm(matrix)
    return float(np.trace(matrix) / norm) if norm > RANK_TOLERANCE else 0.0


def fisher_rank(matrix: FloatArray) -> int:
    """The independent directions in which the weights move the state, by pivoted Cholesky.

    Args:
        matrix: A Fisher matrix, of shape (weights, weights).

    Example:
        >>> fisher_rank(np.ones((3, 3)))
        1
    """
    if matrix.shape != (len(matrix), len(matrix)):
        raise QStudyError(f"expected a square matrix, got shape {matrix.shape}")
    largest = matrix.diagonal().max(initial=0)
    if largest <= RANK_TOLERANCE:
        return 0
    factor, size, rank = np.array(matrix, float), byref(c_int(len(matrix))), c_int()
    pivots, work = np.empty(len(matrix), c_int), np.empty(2 * len(matrix))
    tolerance = byref(c_double(RANK_TOLERANCE * max(largest, 1)))
    arguments = b"L", size, factor.ctypes, size, pivots.ctypes, byref(rank), tolerance, work.ctypes
    _dpstrf(*arguments, byref(c_int()))
    return rank.value
