"""Expressibility (Sim et al. 2019): how far the fidelities of pairs of states lie from Haar's.

Sim's bins have equal widths. From about 8 qubits the first holds nearly all of Haar's mass, which
blinds that form, so the default is bins of equal Haar mass. Lower is more expressible.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qstudy.errors import QStudyError
from qstudy.metrics.states import FloatArray, unit_states

BINS = 75


class Divergences(NamedTuple):
    kl: float  # nats
    js: float  # bits


def pair_fidelities(states: ArrayLike) -> FloatArray:
    """The fidelities of rows 0 and 1, 2 and 3, and so on: independent pairs."""
    unit, _ = unit_states(states)
    if len(unit) < 2:
        raise QStudyError("expected at least 2 states, got 1")
    return np.minimum(np.abs(np.vecdot(unit[:-1:2], unit[1::2])) ** 2, 1)


def expressibility_kl(states: ArrayLike, bins: int = BINS, equal_mass: bool = True) -> float:
    """The Kullback-Leibler divergence from Haar in nats. Sampling alone adds (bins - 1) / draws.

    >>> idle = np.tile([1, 0], (10, 1))
    >>> round(expressibility_kl(idle, equal_mass=False) / np.log(75).item(), 9)
    1.0
    """
    return divergences(pair_fidelities(states), np.shape(states)[-1], bins, equal_mass).kl


def expressibility_js(states: ArrayLike, bins: int = BINS, equal_mass: bool = True) -> float:
    """The Jensen-Shannon divergence from Haar, in bits."""
    return divergences(pair_fidelities(states), np.shape(states)[-1], bins, equal_mass).js


def divergences(
    fidelities: FloatArray, dimension: int, bins: int = BINS, equal_mass: bool = True
) -> Divergences:
    if equal_mass:
        positions = -np.expm1(_log_haar_tail(fidelities, dimension))
        log_haar = np.full(bins, -np.log(bins))
    else:
        positions, tails = fidelities, _log_haar_tail(np.linspace(0, 1, bins + 1), dimension)
        log_haar = tails[:-1] + np.log(-np.expm1(np.diff(tails)))
    shares = np.histogram(positions, bins, (0, 1))[0] / len(positions)
    log_shares = np.log(shares, out=np.full(bins, -np.inf), where=shares > 0)
    log_mixture = np.logaddexp(log_shares, log_haar) - np.log(2)
    js = (_kl(log_shares, log_mixture) + _kl(log_haar, log_mixture)) / (2 * np.log(2))
    return Divergences(_kl(log_shares, log_haar), float(js))


def _log_haar_tail(fidelities: FloatArray, dimension: int) -> FloatArray:
    with np.errstate(divide="ignore"):
        return (dimension - 1) * np.log1p(-fidelities)


def _kl(log_p: FloatArray, log_q: FloatArray) -> float:
    held = np.isfinite(log_p)
    return max(0.0, float(np.exp(log_p[held]) @ (log_p - log_q)[held]))
