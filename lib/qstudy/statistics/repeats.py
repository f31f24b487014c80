"""Means over repeats (seeds, or seeds and folds) that need not be independent.

Every function takes many series at once: `values` has a row for each series and a column for each
repeat, with NaN where a repeat has no value.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special, stats

from qstudy.core.limits import MAX_SEEDS
from qstudy.core.wording import ALPHA

POWER = 0.8
ROUND_OFF = 1e-12
Floats = NDArray[np.float64]


class Moments(NamedTuple):
    n: Floats
    mean: Floats
    variance: Floats  # the sample variance; 0 for one repeat, or if it is only round-off


def moments(values: Floats, size: Floats | None = None) -> Moments:
    """`size` is that of the numbers whose differences `values` are, which sets their round-off."""
    table = pd.DataFrame(values)
    mean, variance = table.mean(axis=1).to_numpy(), table.var(axis=1).to_numpy()
    noise = ROUND_OFF * np.fmax(1, np.abs(mean if size is None else size))
    return Moments(table.count(axis=1).to_numpy(), mean, np.where(variance > noise**2, variance, 0))


class Dependence(NamedTuple):
    """What ties the repeats of each series together. With the defaults they are independent."""

    test_share: ArrayLike = 0  # n_test / (N - n_test), where each repeat splits the N rows anew
    shared: ArrayLike = 0  # the covariance of two repeats that their shared test rows cause
    sampling: ArrayLike = np.nan  # the variance of the mean that the choice of test rows causes
    sampling_df: ArrayLike = np.nan
    most_df: ArrayLike = np.inf


def variance_of_mean(
    variance: Floats, repeats: Floats, dependence: Dependence
) -> tuple[Floats, Floats]:
    """s^2 / k + C, and its degrees of freedom. Without spread over repeats, the rows alone count.

    New splits follow Nadeau and Bengio (2003); shared rows, Obuchowski and Rockette (1995) with
    the degrees of freedom of Hillis (2007).

    >>> variance_of_mean(np.array([0.01]), np.array([3]), Dependence(shared=0.02))[1].round()
    array([98.])
    """
    test_share, shared, sampling, sampling_df, most_df = map(np.asarray, dependence)
    spread = np.where(variance > 0, variance, np.nan)
    total = spread / repeats + spread * test_share + shared
    df = np.minimum((repeats - 1) * (1 + repeats * shared / spread) ** 2, most_df)
    total, df = np.where(variance > 0, total, sampling), np.where(variance > 0, df, sampling_df)
    return np.where(total > 0, total, np.nan), np.where(total > 0, df, np.nan)


def half_width(variance: ArrayLike, df: ArrayLike, level: ArrayLike = ALPHA) -> Floats:
    return stats.t.isf(np.asarray(level) / 2, df) * np.sqrt(variance)


def p_value(estimate: Floats, variance: Floats, df: Floats) -> Floats:
    return 2 * stats.t.sf(np.abs(estimate) / np.sqrt(variance), df)


def seeds_needed(
    difference: Floats, with_seeds: Callable[[Floats], tuple[Floats, Floats]], fewest: int = 2
) -> Floats:
    """The seeds that give a two-sided t-test 80 % power; NaN if `MAX_SEEDS` do not.

    `with_seeds` gives the variance of the difference, and its degrees of freedom.

    >>> seeds_needed(np.array([0.2, 1, 0]), lambda seeds: (2 / seeds, 2 * seeds - 2))
    array([394.,  17.,  nan])
    """
    low, high = np.full(len(difference), fewest - 1.0), np.full(len(difference), MAX_SEEDS + 1.0)
    for _ in range(MAX_SEEDS.bit_length()):
        middle = np.maximum((low + high) // 2, fewest)
        variance, df = with_seeds(middle)
        df, shift = np.minimum(df, 1e6), np.minimum(np.abs(difference) / np.sqrt(variance), 30)
        is_enough = stats.nct.sf(stats.t.isf(ALPHA / 2, df), df, shift) >= POWER
        low, high = np.where(is_enough, low, middle), np.where(is_enough, middle, high)
    return np.where(high <= MAX_SEEDS, high, np.nan)


def why_untestable(a: Floats, b: Floats) -> NDArray[np.str_]:
    """Why a test of independent seeds cannot be made; empty where it can."""
    x, y = moments(a), moments(b)
    reasons = {
        "one seed": np.minimum(x.n, y.n) < 2,
        "all values equal": moments(np.hstack([a, b])).variance == 0,
        "no spread over seeds": x.variance + y.variance == 0,
    }
    return np.select(list(reasons.values()), list(reasons), "")


def plain_test(a: Floats, b: Floats, is_paired: bool) -> pd.DataFrame:
    """SciPy's paired or Welch's t-test, which take the repeats for independent."""
    note = why_untestable(a, b)
    if is_paired:
        is_constant = (note == "") & (moments(a - b, moments(a).mean).variance == 0)
        note = np.where(is_constant, "same difference for every seed", note)
    test = stats.ttest_rel if is_paired else partial(stats.ttest_ind, equal_var=False)
    table = pd.DataFrame(np.nan, range(len(a)), ["ci_low", "ci_high", "t", "df", "p"])
    if (made := note == "").any():
        with warnings.catch_warnings(action="ignore"):  # of one side that does not vary
            found = test(a[made], b[made], axis=1, nan_policy="omit")
        columns = *found.confidence_interval(1 - ALPHA), found.statistic, found.df, found.pvalue
        table.loc[made] = np.column_stack(columns)
    return table.assign(note=note)


def effect_sizes(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Cohen's d on the pooled deviation, and Hedges' g, which removes its small-sample bias."""
    x, y = moments(a), moments(b)
    df = np.where(why_untestable(a, b) == "", x.n + y.n - 2, np.nan)
    d = (x.mean - y.mean) / np.sqrt(((x.n - 1) * x.variance + (y.n - 1) * y.variance) / df)
    return d, d * special.poch((df - 1) / 2, 0.5) / np.sqrt(df / 2)


def holm_factors(p: pd.Series, families: list[pd.Series] | None = None) -> pd.Series:
    """What Holm's correction multiplies each p by, over the tests that were made in its family.

    >>> holm_factors(pd.Series([0.01, None, 0.04, 0.03])).tolist()
    [3.0, nan, 1.5, 2.0]
    """
    # statsmodels' version runs the garbage collector for each family.
    ranked = p.astype(float).dropna().sort_values().clip(lower=1e-300)
    groups = families or [pd.Series(0, p.index)]
    scaled = ranked * (ranked.groupby(groups).cumcount(ascending=False) + 1)
    return (scaled.groupby(groups).cummax() / ranked).reindex(p.index)


def holm(p: pd.Series, families: list[pd.Series] | None = None) -> pd.Series:
    return (p.astype(float) * holm_factors(p, families)).clip(upper=1)
