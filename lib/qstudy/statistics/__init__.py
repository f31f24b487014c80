"""Summaries and tests over seeds. Where a statistic means nothing it is None, with the reason."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import scipy  # its submodules load on first use, which spares the jobs that only draw
from numpy.typing import ArrayLike

from qstudy.core.limits import MAX_SEEDS

ALPHA, POWER = 0.05, 0.8
ROUND_OFF = 1e-12


class Summary(NamedTuple):
    n: int
    mean: float
    std: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None


class TTest(NamedTuple):
    """A test of mean(a) - mean(b), with the 95 % interval of that difference."""

    ci_low: float | None = None
    ci_high: float | None = None
    t: float | None = None
    df: float | None = None
    p: float | None = None
    note: str = ""


class Effect(NamedTuple):
    cohens_d: float | None = None
    hedges_g: float | None = None
    seeds_needed: int | None = None


class Line(NamedTuple):
    slope: float
    slope_low: float | None
    slope_high: float | None
    offset: float
    offset_low: float | None
    offset_high: float | None
    offset_p: float | None


def summarise(values: ArrayLike) -> Summary:
    """The mean, the sample standard deviation and the 95 % t interval of the mean.

    >>> summarise([1, 2, 3])[:3]
    (3, 2.0, 1.0)
    """
    x = np.asarray(values, float)
    mean = float(x.mean())
    if len(x) < 2:
        return Summary(len(x), mean)
    std = float(x.std(ddof=1))
    half = float(scipy.stats.t.ppf(1 - ALPHA / 2, len(x) - 1)) * std / math.sqrt(len(x))
    return Summary(len(x), mean, std, mean - half, mean + half)


def welch_test(a: ArrayLike, b: ArrayLike) -> TTest:
    x, y = np.asarray(a, float), np.asarray(b, float)
    if reason := _why_untestable(x, y):
        return TTest(note=reason)
    variances = np.array([x.var(ddof=1) / len(x), y.var(ddof=1) / len(y)])
    df = variances.sum() ** 2 / (variances**2 / [len(x) - 1, len(y) - 1]).sum()
    return _t_test(x.mean() - y.mean(), math.sqrt(variances.sum()), df)


def paired_test(a: ArrayLike, b: ArrayLike) -> TTest:
    """`a[i]` and `b[i]` come from one seed."""
    x, y = np.asarray(a, float), np.asarray(b, float)
    if reason := _why_untestable(x, y):
        return TTest(note=reason)
    if np.ptp(x - y) <= _round_off(x, y):
        return TTest(note="same difference for every seed")
    return _t_test((x - y).mean(), (x - y).std(ddof=1) / math.sqrt(len(x)), len(x) - 1)


def effect_size(a: ArrayLike, b: ArrayLike) -> Effect:
    """Cohen's d on the pooled deviation, and Hedges' g, which removes its small-sample bias."""
    x, y = np.asarray(a, float), np.asarray(b, float)
    if _why_untestable(x, y):
        return Effect()
    df = len(x) + len(y) - 2
    d = float((x.mean() - y.mean()) / math.sqrt((len(x) * x.var() + len(y) * y.var()) / df))
    correction = float(scipy.special.poch((df - 1) / 2, 0.5)) / math.sqrt(df / 2)
    return Effect(d, d * correction, seeds_needed(d))


def seeds_needed(cohens_d: float) -> int | None:
    """Seeds per model for 80 % power in a two-sided t-test at 5 %; None if over `MAX_SEEDS`."""

    def is_enough(seeds: int) -> bool:
        df, shift = 2 * seeds - 2, min(abs(cohens_d) * math.sqrt(seeds / 2), 30)
        critical = scipy.stats.t.isf(ALPHA / 2, df)
        return scipy.stats.nct.sf(critical, df, [shift, -shift]).sum() >= POWER

    seeds = bisect_left(range(MAX_SEEDS + 1), True, lo=2, key=is_enough)
    return seeds if seeds <= MAX_SEEDS else None


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's correction over the tests that were made."""
    # Not statsmodels', which runs the garbage collector on every call.
    ranked = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    scaled = (min(1.0, p * (len(ranked) - rank)) for rank, (p, _) in enumerate(ranked))
    corrected = dict(zip((place for _, place in ranked), accumulate(scaled, max), strict=True))
    return [corrected.get(place) for place in range(len(p_values))]


def mcnemar_p(only_a_right: int, only_b_right: int) -> float | None:
    """The exact test on rows that just one of two models gets right; None if there are none."""
    rows = only_a_right + only_b_right
    return float(scipy.stats.binomtest(only_a_right, rows).pvalue) if rows else None


def exact_interval(hits: int, trials: int) -> tuple[float, float]:
    """The 95 % Clopper-Pearson interval of a share.

    >>> round(exact_interval(10, 10)[0], 3)
    0.692
    """
    low, high = scipy.stats.binomtest(hits, trials).proportion_ci(1 - ALPHA)
    return float(low), float(high)


def fit_line(x: ArrayLike, y: ArrayLike) -> Line:
    """Least squares, with 95 % t intervals; NaN with under three points, or if x does not vary."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    if len(x) < 3 or np.ptp(x) < 1e-6:
        return Line(*[math.nan] * len(Line._fields))
    fit, df = scipy.stats.linregress(x, y), len(x) - 2
    slope = _t_test(fit.slope, max(fit.stderr, ROUND_OFF), df)
    offset = _t_test(fit.intercept, max(fit.intercept_stderr, ROUND_OFF), df)
    return Line(fit.slope, *slope[:2], fit.intercept, *offset[:2], offset.p)


def _round_off(x: np.ndarray, y: np.ndarray) -> float:
    return ROUND_OFF * max(1, np.abs(x).max(), np.abs(y).max())


def _why_untestable(x: np.ndarray, y: np.ndarray) -> str:
    if min(len(x), len(y)) < 2:
        return "one seed"
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        return "a value is not finite"
    if np.ptp(np.concatenate([x, y])) <= _round_off(x, y):
        return "all values equal"
    return "no spread over seeds" if max(np.ptp(x), np.ptp(y)) <= _round_off(x, y) else ""


def _t_test(difference: float, standard_error: float, df: float) -> TTest:
    t, half = difference / standard_error, scipy.stats.t.ppf(1 - ALPHA / 2, df) * standard_error
    p = 2 * scipy.stats.t.sf(abs(t), df)
    low, high, t, df, p = map(float, (difference - half, difference + half, t, df, p))
    return TTest(low, high, t, df, p)
