"""Concentratable entanglement (Beckey et al. 2021): 1 - the mean purity of all 2^n subsets."""

import warnings

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qstudy.core.threads import map_on_threads
from qstudy.errors import QStudyError
from qstudy.metrics.purities import mean_purities
from qstudy.metrics.states import (
    FloatArray,
    States,
    of_each_state,
    qubits_of,
    smaller_marginal,
    unit_states,
)

MAX_EXACT_QUBITS = 15  # 3^15 complex numbers take 230 MB
THREADED_QUBITS = 12  # below it, a subset takes less time than its Python


def concentratable(states: ArrayLike) -> FloatArray:
    """1 - the mean purity of all 2^n subsets of the qubits, the empty one too.

    It is exact up to 15 qubits. Past that it is sampled, and a warning gives the error.

    Args:
        states: Of shape (draws, 2^n), each of norm 1, with wire 0 as the most significant bit.

    Returns:
        Of shape (draws,).

    Example:
        >>> concentratable(np.array([[1, 0, 0, 1]]) / np.sqrt(2)).round(9)
        array([0.25])
    """
    if (qubits := qubits_of(np.atleast_2d(states))) <= MAX_EXACT_QUBITS:
        return np.maximum(1 - of_each_state(mean_purities, states), 0)
    values, errors = sampled_concentratable(states)
    message = f"sampled at {qubits} qubits, with standard errors of up to {errors.max():.2g}"
    warnings.warn(f"concentratable entanglement is {message}", stacklevel=2)
    return values


def sampled_concentratable(
    states: ArrayLike, subsets: int = 64, seed: int | np.random.Generator = 0
) -> tuple[FloatArray, FloatArray]:
    """An unbiased estimate of `concentratable`, from random subsets of the qubits.

    Args:
        states: Of shape (draws, 2^n), each of norm 1, with wire 0 as the most significant bit.
        subsets: How many to draw for each state; at least 2.
        seed: For drawing them.

    Returns:
        The estimates and their standard errors, each of shape (draws,).

    Example:
        >>> values, errors = sampled_concentratable(np.array([[1, 0, 0, 1]]) / np.sqrt(2), 400)
        >>> bool(abs(values[0] - 0.25) < 3 * errors[0])
        True
    """
    if subsets < 2:
        raise QStudyError(f"expected at least 2 subsets, got {subsets}")
    unit, qubits = unit_states(states)
    chosen = np.random.default_rng(seed).integers(2, size=(len(unit), subsets, qubits))
    purities = subset_purities(unit, chosen)
    return np.maximum(1 - purities.mean(axis=1), 0), purities.std(axis=1, ddof=1) / np.sqrt(subsets)


def subset_purities(states: States, chosen: NDArray[np.int64]) -> FloatArray:
    """(draws, subsets), from flags of shape (draws, subsets, qubits)."""
    draws, subsets, qubits = chosen.shape

    def purity(index: tuple[int, ...]) -> float:
        marginal = smaller_marginal(states[index[0]], qubits, chosen[index].nonzero()[0].tolist())
        return float(np.vdot(marginal, marginal).real)

    most = None if qubits >= THREADED_QUBITS else 1
    return np.reshape(map_on_threads(purity, [*np.ndindex(draws, subsets)], most), (draws, subsets))
