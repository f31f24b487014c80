"""Tests and intervals of independent samples: rows of one test set, outputs, or data sets."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from qstudy.core.wording import ALPHA
from qstudy.statistics.repeats import ROUND_OFF, Floats, half_width


class Line(NamedTuple):
    slope: float
    slope_low: float
    slope_high: float
    offset: float
    offset_low: float
    offset_high: float
    offset_p: float


def mcnemar_p(only_a_right: ArrayLike, only_b_right: ArrayLike) -> Floats:
    """The exact test on rows that just one of two models gets right; NaN if there are none."""
    a, b = np.asarray(only_a_right, int), np.asarray(only_b_right, int)
    p = np.minimum(1, 2 * stats.binom.cdf(np.minimum(a, b), a + b, 0.5))
    return np.where(a + b > 0, p, np.nan)


def exact_interval(share: float, trials: int) -> tuple[float, float]:
    """The 95 % Clopper-Pearson interval of a share.

    >>> round(exact_interval(1, 10)[0], 3)
    0.692
    """
    hits = share * trials  # a mean over seeds need not be whole, so binomtest cannot take it
    low = stats.beta.ppf(ALPHA / 2, hits, trials - hits + 1) if share > 0 else 0
    high = stats.beta.isf(ALPHA / 2, hits + 1, trials - hits) if share < 1 else 1
    return float(low), float(high)


def fit_line(x: ArrayLike, y: ArrayLike) -> Line:
    """Least squares, with 95 % t intervals; NaN with under three points, or if x does not vary."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    if len(x) < 3 or np.ptp(x) < 1e-6:
        return Line(*[np.nan] * len(Line._fields))
    fit, df = stats.linregress(x, y), len(x) - 2
    errors = np.maximum([fit.stderr, fit.intercept_stderr], ROUND_OFF)
    slope, offset = half_width(errors**2, df)
    return Line(
        *(fit.slope, fit.slope - slope, fit.slope + slope),
        *(fit.intercept, fit.intercept - offset, fit.intercept + offset),
        2 * stats.t.sf(abs(fit.intercept) / errors[1], df),
    )


def friedman_p(ranks: pd.DataFrame) -> float:
    """Whether models (columns) differ over data sets (rows). It takes three models."""
    if ranks.shape[1] < 3 or len(ranks) < 2 or (ranks.nunique(axis=1) == 1).all():
        return np.nan
    return float(stats.friedmanchisquare(*ranks.to_numpy().T).pvalue)


def wilcoxon_p(differences: ArrayLike) -> float:
    """The signed-rank test over data sets, without those that tie; NaN if all do."""
    rounded = np.asarray(differences, float).round(12)  # so that equal gaps get equal ranks
    if not len(kept := rounded[rounded != 0]):
        return np.nan
    # Gaps that tie make SciPy try every sign, which takes too long for each pair of a study.
    return float(stats.wilcoxon(kept, method="exact" if len(kept) <= 50 else "asymptotic").pvalue)
