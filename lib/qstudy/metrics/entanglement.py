"""Entanglement measures that come from small reduced states."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qstudy.core.numba_cache import compiled_on_call
from qstudy.metrics.states import PIECE_BYTES, FloatArray, States, of_each_state, smaller_marginal


def meyer_wallach(states: ArrayLike) -> FloatArray:
    """Global entanglement 2 (1 - mean one-qubit purity) of each state, in [0, 1].

    Args:
        states: Of shape (draws, 2^n), each of norm 1, with wire 0 as the most significant bit.

    Returns:
        Of shape (draws,).

    Example:
        >>> meyer_wallach(np.array([[1, 0, 0, 1], [1, 1, 0, 0]]) / np.sqrt(2)).round(9)
        array([1., 0.])
    """
    return of_each_state(_meyer_wallach, states)


def mutual_information(states: ArrayLike) -> FloatArray:
    """The mutual information S_i + S_j - S_ij of each pair of qubits, in bits.

    Args:
        states: Of shape (draws, 2^n), each of norm 1, with wire 0 as the most significant bit.

    Returns:
        Of shape (draws, n, n), with zeros on the diagonal.

    Example:
        >>> mutual_information(np.array([[1, 0, 0, 1]]) / np.sqrt(2))[0].round(9)
        array([[0., 2.],
               [2., 0.]])
    """
    return of_each_state(_mutual_information, states)


def bipartite_entropy(states: ArrayLike) -> FloatArray:
    """The von Neumann entropy of the first k qubits, in bits.

    Args:
        states: Of shape (draws, 2^n), each of norm 1, with wire 0 as the most significant bit.

    Returns:
        Of shape (draws, n - 1), with k in column k - 1.

    Example:
        >>> bipartite_entropy(np.array([[1, 0, 0, 0, 0, 0, 1, 0]]) / np.sqrt(2)).round(9)
        array([[1., 0.]])
    """
    # NumPy keeps the GIL for the eigenvalues of only a few matrices.
    return of_each_state(_bipartite_entropy, states, 4 * PIECE_BYTES)


def _meyer_wallach(unit: States, qubits: int) -> FloatArray:
    purities = (np.abs(_one_qubit_marginals(unit, qubits)) ** 2).sum(axis=(-2, -1))
    return np.maximum(2 * (1 - purities.mean(axis=-1)), 0)


def _mutual_information(unit: States, qubits: int) -> FloatArray:
    singles = _entropy(_one_qubit_marginals(unit, qubits))
    first, second = np.triu_indices(qubits, 1)
    shared = singles[:, first] + singles[:, second] - _entropy(_two_qubit_marginals(unit, qubits))
    matrix = np.zeros((len(unit), qubits, qubits))
    matrix[:, first, second] = matrix[:, second, first] = np.maximum(shared, 0)
    return matrix


def _bipartite_entropy(unit: States, qubits: int) -> FloatArray:
    entropies = np.empty((len(unit), qubits - 1))
    half = qubits // 2
    # Each smaller side is a partial trace of the one before it, so only two read the whole state.
    first = smaller_marginal(unit, qubits, range(half))
    for cut in range(half, 0, -1):
        entropies[:, cut - 1] = _entropy(first)
        first = first[:, ::2, ::2] + first[:, 1::2, 1::2]
    last = smaller_marginal(unit, qubits, range(half + 1, qubits))
    for cut in range(half + 1, qubits):
        entropies[:, cut - 1] = _entropy(last)
        middle = last.shape[1] // 2
        last = last[:, :middle, :middle] + last[:, middle:, middle:]
    return entropies


def _entropy(marginals: NDArray[Any]) -> FloatArray:
    weights = np.clip(np.linalg.eigvalsh(marginals, "U"), np.finfo(float).tiny, 1)
    return np.abs((weights * np.log2(weights)).sum(axis=-1))


@compiled_on_call(nogil=True, fastmath={"reassoc", "contract"})
def _one_qubit_marginals(states: States, qubits: int) -> States:
    marginals = np.empty((len(states), qubits, 2, 2), np.complex128)
    for draw, state in enumerate(states):
        for wire in range(qubits):
            bit = 1 << qubits - 1 - wire
            zero, across, index = 0.0, 0j, 0
            for _ in range(len(state) // 2):
                a = state[index]
                zero += a.real**2 + a.imag**2
                across += a * state[index + bit].conjugate()
                index = (index | bit) + 1 & ~bit
            marginal = marginals[draw, wire]
            marginal[0, 0], marginal[0, 1] = zero, across
            marginal[1, 0], marginal[1, 1] = across.conjugate(), 1 - zero
    return marginals


@compiled_on_call(nogil=True, fastmath={"reassoc", "contract"})
def _two_qubit_marginals(states: States, qubits: int) -> States:
    """The upper triangles, for pairs in the order of `np.triu_indices`."""
    marginals = np.zeros((len(states), qubits * (qubits - 1) // 2, 4, 4), np.complex128)
    quarters = np.empty((2, 4, states.shape[1] // 4))
    for draw, state in enumerate(states):
        pair = 0
        for first in range(qubits):
            for second in range(first + 1, qubits):
                high, low, index = 1 << qubits - 1 - first, 1 << qubits - 1 - second, 0
                for rest in range(quarters.shape[2]):
                    for row, offset in enumerate((0, low, high, high + low)):
                        a = state[index + offset]
                        quarters[0, row, rest], quarters[1, row, rest] = a.real, a.imag
                    index = (index | high | low) + 1 & ~(high | low)
                for row in range(4):
                    for column in range(row, 4):
                        real = imag = 0.0
                        for rest in range(quarters.shape[2]):
                            x, y = quarters[0, row, rest], quarters[1, row, rest]
                            u, v = quarters[0, column, rest], quarters[1, column, rest]
                            real, imag = real + x * u + y * v, imag + y * u - x * v
                        marginals[draw, pair, row, column] = complex(real, imag)
                pair += 1
    return marginals
