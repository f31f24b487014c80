from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qstudy import statistics
from qstudy.report.comparisons import comparison_table, mcnemar_table, summary_table
from qstudy.report.results import Pair
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests


@given(st.integers(0, 999), st.integers(2, 12), st.integers(2, 12))
def test_tests_and_intervals_match_scipy(seed, size_a, size_b):
    generator = np.random.default_rng(seed)
    a, b, c = (
        generator.normal(size=size_a),
        generator.normal(1, 3, size_b),
        generator.random(size_a),
    )
    for ours, theirs in [
        (statistics.welch_test(a, b), stats.ttest_ind(a, b, equal_var=False)),
        (statistics.paired_test(a, c), stats.ttest_rel(a, c)),
    ]:
        expected = (*theirs.confidence_interval(), theirs.statistic, theirs.df, theirs.pvalue)
        assert ours[:5] == pytest.approx(expected)
    interval = stats.ttest_1samp(a, 0).confidence_interval()
    assert statistics.summarise(a) == pytest.approx((size_a, a.mean(), stats.tstd(a), *interval))


def test_effect_sizes():
    # The pooled deviation is 2, and Hedges' factor at 4 degrees of freedom is sqrt(2 / pi).
    effect = statistics.effect_size([2, 4, 6], [1, 3, 5])
    assert effect == pytest.approx((0.5, 0.5 * np.sqrt(2 / np.pi), 64))


@pytest.mark.parametrize(("d", "seeds"), [(0.2, 394), (-0.8, 26), (1, 17), (1e6, 2), (0, None)])
def test_seeds_needed(d, seeds):
    assert statistics.seeds_needed(d) == seeds


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_matches_statsmodels(p_values):
    with patch("gc.collect"):  # statsmodels calls it each time, for a second
        expected = multipletests(p_values, method="holm")[1]
    assert statistics.holm(p_values) == pytest.approx(expected)


def test_holm_skips_tests_that_were_not_made():
    assert statistics.holm([0.01, None, 0.04, 0.03]) == pytest.approx([0.03, None, 0.06, 0.06])
    assert statistics.holm([None]) == [None]


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        ([0.9], [0.8], "one seed"),
        ([1, 1], [1, 1], "all values equal"),
        ([1e-17, 2e-17, 1.5e-17], [0, 0, 0], "all values equal"),
        ([0.1 + 0.2, 0.3], [0.5, 0.5], "no spread over seeds"),
        ([np.nan, 1], [1, 2], "a value is not finite"),
    ],
)
def test_a_reason_stands_in_for_a_meaningless_p_value(a, b, reason):
    assert statistics.welch_test(a, b) == statistics.paired_test(a, b) == (None,) * 5 + (reason,)
    assert statistics.effect_size(a, b) == (None, None, None)


def test_a_constant_difference_gets_no_false_star():
    right = np.array([331, 340, 325])
    assert (
        statistics.paired_test(right / 360, (right - 1) / 360).note
        == "same difference for every seed"
    )


PAIRS = [Pair("a", "b"), Pair("a", "c"), Pair("b", "c")]


def long_table(values):
    rows = [
        (model, seed, 4, 1, "test_accuracy", value)
        for model, by_seed in values.items()
        for seed, value in by_seed.items()
    ]
    return pd.DataFrame(rows, columns=["model", "seed", "qubits", "layers", "metric", "value"])


def test_tables_pair_by_seed_and_correct_over_the_table():
    runs = long_table(
        {
            "a": {1: 0.5, 2: 0.7, 3: 0.9},
            "b": {3: 0.8, 1: 0.41, 2: 0.58},
            "c": {1: 0.5, 2: 0.9, 3: 0.7},
        }
    )
    first = comparison_table(runs, PAIRS).iloc[0]
    p = stats.ttest_rel([0.5, 0.7, 0.9], [0.41, 0.58, 0.8]).pvalue
    assert (first.model_a, first.model_b) == ("a", "b")
    assert (first.paired_p, first.paired_p_holm) == pytest.approx((p, 3 * p))
    assert summary_table(runs)["mean"].tolist() == pytest.approx([0.7, 1.79 / 3, 0.7])


def test_mcnemar_matches_statsmodels():
    guesses = {"a": [0] * 9 + [1] * 3, "b": [1] * 8 + [0, 0, 1, 1], "c": [0] * 9 + [2] * 3}
    rows = [(m, 1, 4, 1, row, 0, p) for m in guesses for row, p in enumerate(guesses[m])]
    columns = ["model", "seed", "qubits", "layers", "row", "label", "prediction"]
    table = mcnemar_table(pd.DataFrame(rows, columns=columns), PAIRS)
    assert table["p"][0] == pytest.approx(mcnemar([[1, 8], [1, 2]]).pvalue)
    assert table["note"].tolist() == ["", "right on the same rows", ""]
