"""Expressibility (Sim et al. 2019): how far the fidelities of pairs of states lie from Haar's.

Sim's bins have equal widths. From about 8 qubits the first holds nearly all of Haar's mass, which
blinds that form, so the default is bins of equal Haar mass. Lower is more expressible.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qstudy.errors import QStudyError
from qstudy.metrics.estimates import JACKKNIFE_GROUPS, Estimate, jackknife_error
from qstudy.metrics.states import FloatArray, unit_states

BINS = 75


class Divergences(NamedTuple):
    kl: float  # nats
    js: float  # bits


def pair_fidelities(states: ArrayLike) -> FloatArray:
    """The fidelities of rows 0 and 1, 2 and 3, and so on: independent pairs.

    Args:
        states: Of shape (draws, 2^n), each of norm 1.

    Returns:
        Of shape (draws // 2,).

    Example:
        >>> pair_fidelities([[1, 0], [0.6, 0.8], [1, 0], [0, 1]]).round(9)
        array([0.36, 0.  ])
    """
    unit, _ = unit_states(states)
    if len(unit) < 2:
        raise QStudyError(f"expected at least 2 states, got {len(unit)}")
    return np.minimum(np.abs(np.vecdot(unit[:-1:2], unit[1::2])) ** 2, 1)


def expressibility_kl(states: ArrayLike, bins: int = BINS, equal_mass: bool = True) -> float:
    """The Kullback-Leibler divergence from Haar in nats. Sampling alone adds (bins - 1) / draws.

    Args:
        states: Of shape (draws, 2^n), which are paired as in `pair_fidelities`.
        bins: Of the histogram of fidelities.
        equal_mass: Whether the bins have equal Haar mass. If not, they have Sim's equal widths.

    Example:
        >>> idle = np.tile([1, 0], (10, 1))
        >>> round(expressibility_kl(idle, equal_mass=False) / np.log(75).item(), 9)
        1.0
    """
    return divergences(pair_fidelities(states), np.shape(states)[-1], bins, equal_mass).kl


def expressibility_js(states: ArrayLike, bins: int = BINS, equal_mass: bool = True) -> float:
    """The Jensen-Shannon divergence from Haar, in bits, so at most 1.

    Args:
        states: Of shape (draws, 2^n), which are paired as in `pair_fidelities`.
        bins: Of the histogram of fidelities.
        equal_mass: Whether the bins have equal Haar mass. If not, they have Sim's equal widths.

    Example:
        >>> round(expressibility_js(np.tile([1, 0], (10, 1))), 2)
        0.95
    """
    return divergences(pair_fidelities(states), np.shape(states)[-1], bins, equal_mass).js


def divergences(
    fidelities: FloatArray, dimension: int, bins: int = BINS, equal_mass: bool = True
) -> Divergences:
    positions, log_haar = _against_haar(fidelities, dimension, bins, equal_mass)
    kl, js = _of_counts(np.histogram(positions, bins, (0, 1))[0], log_haar)
    return Divergences(float(kl), float(js))


def divergence_estimates(
    fidelities: FloatArray, dimension: int, equal_mass: bool
) -> tuple[Estimate, Estimate]:
    """KL and JS of at least two fidelities, with their jackknife errors."""
    positions, log_haar = _against_haar(fidelities, dimension, BINS, equal_mass)
    groups = min(JACKKNIFE_GROUPS, len(positions))
    counts = np.array([np.histogram(positions[n::groups], BINS, (0, 1))[0] for n in range(groups)])
    total = counts.sum(axis=0)
    kl, js = (
        Estimate(float(value), jackknife_error(without))
        for value, without in zip(
            _of_counts(total, log_haar), _of_counts(total - counts, log_haar), strict=True
        )
    )
    return kl, js


def _against_haar(
    fidelities: FloatArray, dimension: int, bins: int, equal_mass: bool
) -> tuple[FloatArray, FloatArray]:
    """Positions in [0, 1] for bins of equal width, and the logarithm of Haar's mass in each bin."""
    if equal_mass:
        return -np.expm1(_log_haar_tail(fidelities, dimension)), np.full(bins, -np.log(bins))
    tails = _log_haar_tail(np.linspace(0, 1, bins + 1), dimension)
    return fidelities, tails[:-1] + np.log(-np.expm1(np.diff(tails)))


def _of_counts(counts: NDArray[np.int64], log_haar: FloatArray) -> tuple[FloatArray, FloatArray]:
    """KL and JS, of histograms along the last axis."""
    shares = counts / counts.sum(axis=-1, keepdims=True)
    log_shares = np.log(shares, out=np.full(shares.shape, -np.inf), where=shares > 0)
    log_mixture = np.logaddexp(log_shares, log_haar) - np.log(2)
    js = (_kl(log_shares, log_mixture) + _kl(log_haar, log_mixture)) / (2 * np.log(2))
    return _kl(log_shares, log_haar), js


def _log_haar_tail(fidelities: FloatArray, dimension: int) -> FloatArray:
    with np.errstate(divide="ignore"):
        return (dimension - 1) * np.log1p(-fidelities)


def _kl(log_p: FloatArray, log_q: FloatArray) -> FloatArray:
    log_ratio = np.where(np.isfinite(log_p), log_p - log_q, 0)
    return np.maximum((np.exp(log_p) * log_ratio).sum(axis=-1), 0)
