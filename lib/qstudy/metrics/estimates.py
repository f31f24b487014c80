"""Values with their standard errors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qstudy.metrics.states import FloatArray

JACKKNIFE_GROUPS = 25


class Estimate(NamedTuple):
    value: float
    standard_error: float | None  # None after a single draw


def mean_of(draws: FloatArray) -> Estimate:
    error = float(draws.std(ddof=1) / np.sqrt(len(draws))) if len(draws) > 1 else None
    return Estimate(float(draws.mean()), error)


def jackknife(statistic: Callable[[FloatArray], float], draws: FloatArray) -> Estimate:
    """A statistic that is no mean, with the error from leaving out each group of draws in turn."""
    groups = min(JACKKNIFE_GROUPS, len(draws))
    if groups < 2:
        return Estimate(statistic(draws), None)
    without = [statistic(draws[np.arange(len(draws)) % groups != group]) for group in range(groups)]
    return Estimate(statistic(draws), jackknife_error(without))


def jackknife_error(without_each_group: ArrayLike) -> float:
    values = np.asarray(without_each_group)
    return float(values.std() * np.sqrt(len(values) - 1))
