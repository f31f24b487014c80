"""Concentratable entanglement (Beckey et al. 2021): 1 - the mean purity of all 2^n subsets."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from qstudy.core.numba_cache import compiled_on_call
from qstudy.errors import QStudyError
from qstudy.metrics.states import FloatArray, States, smaller_marginal, unit_states

MAX_EXACT_QUBITS = 15  # 3^15 complex numbers take 230 MB


def concentratable(states: ArrayLike) -> FloatArray:
    """Exact up to 15 qubits. Past that it is sampled, and a warning gives the error.

    >>> concentratable(np.array([[1, 0, 0, 1]]) / np.sqrt(2)).round(9)
    array([0.25])
    """
    unit, qubits = unit_states(states)
    if qubits <= MAX_EXACT_QUBITS:
        return np.maximum(1 - _mean_purities(unit, qubits), 0)
    values, errors = sampled_concentratable(unit)
    message = f"sampled at {qubits} qubits, with standard errors of up to {errors.max():.2g}"
    warnings.warn(f"concentratable entanglement is {message}", stacklevel=2)
    return values


def sampled_concentratable(
    states: ArrayLike, subsets: int = 64, seed: int | np.random.Generator = 0
) -> tuple[FloatArray, FloatArray]:
    """Each state's unbiased estimate, from random subsets of its own, and its standard error."""
    if subsets < 2:
        raise QStudyError(f"expected at least 2 subsets, got {subsets}")
    unit, qubits = unit_states(states)
    chosen = np.random.default_rng(seed).integers(2, size=(len(unit), subsets, qubits))
    purities = np.empty((len(unit), subsets))
    for draw, subset in np.ndindex(purities.shape):
        marginal = smaller_marginal(unit[draw], qubits, chosen[draw, subset].nonzero()[0].tolist())
        purities[draw, subset] = np.vdot(marginal, marginal).real
    return np.maximum(1 - purities.mean(axis=1), 0), purities.std(axis=1, ddof=1) / np.sqrt(subsets)


@compiled_on_call(fastmath={"reassoc", "contract"})
def _mean_purities(states: States, qubits: int) -> FloatArray:
    """In O(n 3^n) steps rather than 2^n partial traces.

    Take the amplitudes as the coefficients of a polynomial of degree 1 in each of n variables. If
    its square has coefficients c_k, the mean purity is the sum of |c_k|^2 / 2^(ones in k).
    """
    weights = np.ones(3 ** (qubits - qubits // 2))
    for index in range(1, len(weights)):
        weights[index] = weights[index // 3] * (0.5 if index % 3 == 1 else 1)
    values, purities = np.empty(3**qubits, np.complex128), np.zeros(len(states))
    for draw in range(len(states)):
        # Each variable's (a, b) becomes (a, a + b, b), in place, so from the far end.
        values[: 1 << qubits] = states[draw]
        for done in range(qubits):
            run = 3**done
            for group in range((1 << qubits - 1 - done) - 1, -1, -1):
                source, target = values[2 * group * run :], values[3 * group * run :]
                for index in range(run):
                    target[2 * run + index] = source[run + index]
                for index in range(run - 1, -1, -1):
                    target[index] = source[index]
                for index in range(run):
                    target[run + index] = target[index] + target[2 * run + index]
        for index in range(len(values)):
            values[index] *= values[index]
        # Karatsuba: the middle coefficient 2 a b is (a + b)^2 - a^2 - b^2.
        parts = values.view(np.float64)
        for done in range(qubits):
            thirds = parts.reshape(-1, 3, 2 * 3**done)
            for group in range(len(thirds)):
                for index in range(thirds.shape[2]):
                    thirds[group, 1, index] -= thirds[group, 0, index] + thirds[group, 2, index]
        for row in range(len(values) // len(weights)):
            total = 0.0
            for index in range(len(weights)):
                value = values[row * len(weights) + index]
                total += weights[index] * (value.real**2 + value.imag**2)
            purities[draw] += weights[row] * total
    return purities
