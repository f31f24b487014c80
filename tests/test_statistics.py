from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_studies import noisy_runs, settings_of, tabulate, write_run
from qstudy.statistics import repeats, rows, samples
from qstudy.studies import reporting
from qstudy.tasks import task_for
from qstudy.tasks.task import Score
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestIndPower, TTestPower


def study_of(folder, right, pool=None, controls=None):
    """`right` has, for each model and seed, whether each row is predicted rightly."""
    records = []
    for model, seeds in right.items():
        for seed, is_right in enumerate(seeds):
            labels = np.arange(len(is_right)) % 2
            outputs = np.eye(2)[np.where(is_right, labels, 1 - labels)]
            run, tested = {"model": model, "seed": seed}, np.arange(len(labels))
            records.append(write_run(folder, run, tested, labels, outputs, pool, "accuracy"))
    return tabulate(folder, settings_of([*(controls or right)], controls), records)


def with_scores(scores, count=200):
    return [np.arange(count) < round(score * count) for score in scores]


def accuracy(table):
    return table.query("metric == 'test_accuracy'")


def test_the_known_answer_for_new_splits(tmp_path):
    gaps = np.array([0.02, 0.035, 0.01, 0.03, 0.025])
    # 200 of 1,000 rows are the same share as 60 of 300, and can give these gaps.
    right = {"a": with_scores(0.5 + gaps), "b": with_scores([0.5] * 5)}
    test = accuracy(study_of(tmp_path, right, pool=1000).comparisons).iloc[0]
    assert (test.test, test.df) == ("corrected_resampled", 4)
    assert (test.t, test.p, test.paired_p) == pytest.approx((3.71992, 0.020476, 0.005058), rel=1e-4)
    half = stats.t.ppf(0.975, 4) * 0.024 / 3.71992
    assert (test.ci_low, test.ci_high) == pytest.approx((0.024 - half, 0.024 + half), rel=1e-4)


def test_the_known_answer_for_fixed_rows(tmp_path):
    gaps = np.array(
        [
            [1, 0, 0, 1, 0, -1, 1, 0, 0, 1],
            [1, 0, 1, 1, 0, 0, 1, 0, 0, 0],
            [0, 0, 0, 1, 0, -1, 1, 0, 1, 0],
        ]
    )
    test = accuracy(study_of(tmp_path, {"a": gaps >= 0, "b": gaps <= 0}).comparisons).iloc[0]
    assert test.test == "shared_rows"
    assert (test.df, test.p) == pytest.approx((98, 0.052368), rel=1e-4)
    assert pd.isna(test.seeds_needed)  # the rows alone leave t = 0.3 / sqrt(0.02), too little


@pytest.mark.parametrize(("seeds", "pool"), [(1, None), (1, 500), (4, None)])
def test_without_spread_over_seeds_the_rows_alone_are_tested(tmp_path, seeds, pool):
    a, b = np.random.default_rng(0).random((2, 100)) < [[0.9], [0.7]]
    results = study_of(tmp_path, {"a": [a] * seeds, "b": [b] * seeds}, pool)
    test = accuracy(results.comparisons).iloc[0]
    assert (test.test, test.p) == ("rows", pytest.approx(stats.ttest_rel(1.0 * a, 1.0 * b).pvalue))
    assert "the randomness of training is not covered" in results.finding
    interval = stats.ttest_1samp(1.0 * a, 0).confidence_interval()
    assert [*accuracy(results.summary).iloc[0][["ci_low", "ci_high"]]] == pytest.approx(interval)


def test_no_interval_leaves_its_range(tmp_path):
    right = {"a": with_scores([0.88, 0.93]), "b": with_scores([0.05, 0.6])}
    results = study_of(tmp_path, right, pool=1000)
    scores = results.summary.query("metric.str.startswith('test_')")
    assert (scores["ci_low"].min(), scores["ci_high"].max()) == (0, 1)
    assert results.comparisons[["ci_low", "ci_high"]].abs().max().tolist() == [1, 1]


def test_seeds_needed_describes_the_test_that_is_made(tmp_path):
    right = {"a": with_scores([0.6, 0.7, 0.68]), "b": with_scores([0.55, 0.55, 0.6])}
    right["c"] = with_scores([0.65, 0.6, 0.66])
    large, small, _ = accuracy(study_of(tmp_path, right, 1000).comparisons).itertuples()
    gaps = np.array([0.05, 0.15, 0.08])

    def power(seeds):
        effect = gaps.mean() / gaps.std(ddof=1) / np.sqrt(1 + seeds / 4)
        return TTestPower().power(effect, seeds, 0.05)

    assert power(large.seeds_needed - 1) < 0.8 <= power(large.seeds_needed)
    assert pd.isna(small.seeds_needed) and small.p > 0.05


def test_an_interval_and_its_corrected_p_agree(tmp_path):
    skills = {"a": 2, "b": 1.7, "c": 1.5, "d": 1.2, "e": 1}
    tests = tabulate(tmp_path, settings_of(skills), noisy_runs(tmp_path, skills, 4)).comparisons
    for suffix in ("", "_holm"):
        excludes = tests[f"ci_low{suffix}"] * tests[f"ci_high{suffix}"] > 0
        assert excludes.equals(tests[f"p{suffix}"] < 0.05)
    assert ((tests["p"] < 0.05) & (tests["p_holm"] > 0.05)).any()


def test_controls_are_a_family_of_their_own(tmp_path):
    scores = {"a": [0.7, 0.8, 0.9], "b": [0.6, 0.75, 0.7], "svm": [0.1, 0.2, 0.4]}
    right = {model: with_scores(own) for model, own in scores.items()}
    tests = accuracy(study_of(tmp_path, right, 1000, {"a": ["svm"], "b": ["svm"]}).comparisons)
    assert tests["control"].tolist() == [False, True, True]
    assert tests["p_holm"].iloc[0] == tests["p"].iloc[0]
    assert tests["p_holm"].iloc[1:].min() == pytest.approx(2 * tests["p"].iloc[1:].min())
    assert tests["paired_p"].iloc[0] == pytest.approx(stats.ttest_rel(scores["a"], scores["b"])[1])
    welch = stats.ttest_ind(scores["a"], scores["b"], equal_var=False)
    assert tests["welch_p"].iloc[0] == pytest.approx(welch.pvalue)


def test_a_change_of_features_takes_the_corrected_test(tmp_path):
    sweep = {"scaling": ["none", "sigmoid"], "whiten": [False, True]}
    records = [
        path
        for scaling in sweep["scaling"]
        for whiten in sweep["whiten"]
        for path in noisy_runs(tmp_path, {"a": 1}, run={"scaling": scaling, "whiten": whiten})
    ]
    results = tabulate(tmp_path, settings_of(["a"], features=sweep), records)
    reporting.compare_features(tmp_path)
    cells = accuracy(results.runs)["value"].to_numpy().reshape(4, 3)
    plain = [stats.ttest_rel(cells[a], cells[b])[0] for a, b in [(0, 1), (0, 2), (1, 3), (2, 3)]]
    expected = 2 * stats.t.sf(np.abs(plain) / np.sqrt(1 + 3 / 4), 2)
    assert results.table("changes")["p"].tolist() == pytest.approx(expected)


def test_mcnemar_matches_statsmodels(tmp_path):
    right = {"a": [[1] * 9 + [0] * 3], "b": [[0] * 8 + [1, 1, 0, 0]], "c": [[1] * 9 + [0] * 3]}
    results = study_of(tmp_path, right)
    reporting.compare_predictions(tmp_path)
    table = results.table("mcnemar")
    assert table["p"][0] == pytest.approx(mcnemar([[1, 8], [1, 2]]).pvalue)
    assert table["note"].fillna("").tolist() == ["", "right on the same rows", ""]


def sample(kind, width, count=150):
    draw = np.random.default_rng(0)
    if kind == "regress":
        targets = draw.normal(size=count)
        return targets, (targets + draw.normal(0, 0.5, count))[:, None]
    labels = draw.choice(width, count, p=np.arange(width, 0, -1) / sum(range(width + 1)))
    return labels, (np.eye(width)[labels] + draw.normal(size=(count, width))).round(1)


@pytest.mark.parametrize(("kind", "width"), [("classify", 2), ("classify", 3), ("regress", 1)])
def test_an_influence_is_how_far_scikit_learn_moves_with_a_row(kind, width):
    targets, outputs = sample(kind, width, 60)
    every, copies = np.arange(60), 30
    for name, score in task_for(kind).scores.items():
        found = rows.score_influence(name, score, targets, outputs, every, 60).values
        many = np.tile(every, copies)
        moved = [score(targets[[*many, row]], outputs[[*many, row]]) for row in range(4)]
        slopes = copies * (np.array(moved) - score(targets, outputs))
        assert found[:4] == pytest.approx(slopes, rel=0.05, abs=1e-5), name


def test_a_score_with_no_formula_takes_a_bootstrap():
    targets, outputs = sample("regress", 1, 400)
    own = Score("Bias", lambda targets, outputs: (outputs[:, 0] - targets).mean())
    found = rows.score_influence("bias", own, targets, outputs, np.arange(400), 400)
    variance = rows.row_dependence([found], has_groups=False).sampling
    assert variance == pytest.approx(stats.sem(outputs[:, 0] - targets) ** 2, rel=0.25)


def test_effect_sizes():
    # The pooled deviation is 2, and Hedges' factor at 4 degrees of freedom is sqrt(2 / pi).
    found = repeats.effect_sizes(np.array([[2.0, 4, 6]]), np.array([[1.0, 3, 5]]))
    assert np.ravel(found) == pytest.approx([0.5, 0.5 * np.sqrt(2 / np.pi)])


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.floats(0.1, 2))
def test_seeds_needed_matches_statsmodels(effect):
    (found,) = repeats.seeds_needed(np.array([effect]), lambda seeds: (2 / seeds, 2 * seeds - 2))
    assert found == np.ceil(TTestIndPower().solve_power(effect, alpha=0.05, power=0.8))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_matches_statsmodels(p_values):
    with patch("gc.collect"):  # statsmodels calls it each time, for a second
        expected = multipletests(p_values, method="holm")[1]
    assert repeats.holm(pd.Series(p_values)).tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        ([0.9], [0.8], "one seed"),
        ([1, 1], [1, 1], "all values equal"),
        ([1e-17, 2e-17, 1.5e-17], [0, 0, 0], "all values equal"),
        ([0.1 + 0.2, 0.3], [0.5, 0.5], "no spread over seeds"),
        (np.array([331, 340]) / 360, np.array([330, 339]) / 360, "same difference for every seed"),
    ],
)
def test_a_reason_stands_in_for_a_meaningless_p_value(a, b, reason):
    test = repeats.plain_test(np.array([a], float), np.array([b], float), is_paired=True).iloc[0]
    assert test["note"] == reason and test.drop("note").isna().all()


@pytest.mark.parametrize("hits", [0, 3, 10])
def test_the_exact_interval_matches_scipy(hits):
    expected = stats.binomtest(hits, 10).proportion_ci()
    assert samples.exact_interval(hits / 10, 10) == pytest.approx(expected)
