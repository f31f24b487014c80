"""Cross-validation, and what may not leak through it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qstudy.config.splits import Features, Split
from qstudy.config.training import Training
from qstudy.data.features import stored_splits
from qstudy.data.splitting import split_dataset
from qstudy.errors import QStudyError
from qstudy.tasks import task_for
from qstudy.training.early_stopping import EarlyStopping
from qstudy.training.learner import Objective
from sklearn.metrics import average_precision_score
from tasks import features_of, trained


def noise(rows=120, columns=6, seed=0, **more):
    draw = np.random.default_rng(seed)
    labels, classes = draw.permutation(rows) % 2, np.array(["a", "b"], object)
    return {
        "inputs": draw.normal(size=(rows, columns)),
        "labels": labels,
        "classes": classes,
    } | more


def parts_of(split):
    return [split[key] for key in ("train_rows", "validation_rows", "test_rows") if key in split]


@settings(max_examples=12)
@given(st.integers(2, 4), st.sampled_from([None, 2, 3]), st.booleans(), st.integers(0, 99))
def test_each_row_is_tested_once_and_no_group_is_on_two_sides(folds, inner, is_own, seed):
    groups = np.random.default_rng(seed).integers(20, size=120)
    dataset = noise(groups=groups, **{"parts": np.zeros(120, int)} if is_own else {})
    tested = []
    for fold in range(1, folds + 1):
        outer, *inners = split_dataset(dataset, Split(folds=folds), seed, fold, inner)
        tested += outer["test_rows"].tolist()
        for split in [outer, *inners]:
            sides = [set(groups[rows]) for rows in parts_of(split)]
            assert sum(map(len, sides)) == len(set.union(*sides))
        assert all({*np.concatenate(parts_of(own))} == {*outer["train_rows"]} for own in inners)
    assert sorted(tested) == [*range(120)]


@settings(max_examples=12)
@given(st.sampled_from([None, 2, 3]), st.sampled_from([None, 2]), st.integers(0, 99))
def test_no_part_of_a_series_comes_before_one_that_it_judges(folds, inner, seed):
    time = np.random.default_rng(seed).permutation(120) // 2
    for fold in range(1, folds + 1) if folds else [None]:
        outer, *inners = split_dataset(noise(time=time), Split(folds=folds), seed, fold, inner)
        for parts in [parts_of(outer), *([*parts_of(own), outer["test_rows"]] for own in inners)]:
            assert all(
                time[a].max() < time[b].min() for a, b in zip(parts, parts[1:], strict=False)
            )


@pytest.mark.parametrize("fit_on", ["limited", "all"])
def test_an_inner_fold_fits_its_features_on_its_own_rows(fit_on):
    def first_inner(dataset):
        chosen = Features(standardise=True, fit_on=fit_on)
        return stored_splits(features_of(dataset, 3, Split(folds=3), chosen, 1, 2, 3))[1]

    clean = first_inner(dataset := noise(parts=np.zeros(120, int)))
    dataset["inputs"][np.setdiff1d(range(120), clean["train_rows"])] += 1000
    spoilt = first_inner(dataset)
    for name in ("fill", "projection", "offset", "train_features"):
        np.testing.assert_array_equal(clean[name], spoilt[name])


def test_labels_that_are_noise_score_at_chance_under_nested_tuning():
    """The inner score that makes the choice is above chance, so a leak would show."""
    options = {"split": {"folds": 2}, "protocol": {"tuning": {"folds": 3}}, "epochs": 8}
    options["learning_rate"] = [0.01, 0.05, 0.2, 0.5]
    metrics = [
        run.record["metrics"]
        for seed in range(6)
        for run in trained("circuit", noise(128, 40, seed), seed=seed, **options)
    ]
    inner, test = (
        np.mean([m[f"{own}_accuracy"] for m in metrics]) for own in ("validation", "test")
    )
    assert inner > 0.56 and abs(test - 0.5) < 0.04


def test_every_fold_takes_its_pr_auc_of_the_same_class():
    """Class 0 is the rare one, but not in the latest rows."""
    labels = np.r_[np.arange(100) % 4 > 0, np.arange(20) % 4 == 0].astype(int)
    run = trained("logistic", noise(labels=labels, time=np.arange(120)))
    scores, is_rare = run.test["scores"], run.test["labels"] == 0
    expected = average_precision_score(is_rare, scores[:, 0] - scores[:, 1])
    assert is_rare.mean() > 0.6 and run.record["metrics"]["test_pr_auc"] == pytest.approx(expected)


def test_a_perfect_first_epoch_does_not_end_the_training():
    stopping = EarlyStopping(Training(), Objective(task_for("classify"), "roc_auc"))
    for epoch, (area, loss) in enumerate([(1, 0.7), (1, 0.2), (1, 0.3), (0.9, 0.1)], 1):
        stopping.add({"epoch": epoch, "validation_roc_auc": area, "validation_loss": loss})
    assert stopping.best["epoch"] == 2


@pytest.mark.parametrize(
    ("more", "folds", "inner", "words"),
    [
        ({"labels": 1 * (np.arange(120) < 4)}, 5, None, "split.folds: .*'b' has 4"),
        ({"labels": 1 * (np.arange(120) < 4)}, 2, 3, "tuning.folds: .*'b' has 2"),
        ({"groups": np.arange(120) % 3}, 4, None, "split.folds: 4 folds need as many groups"),
        ({"time": np.arange(120), "labels": np.arange(120) // 30 % 2}, 2, 2, "tuning.folds: .*one"),
    ],
)
def test_impossible_folds_are_refused_with_their_key(more, folds, inner, words):
    with pytest.raises(QStudyError, match=words):
        split_dataset(noise(**more), Split(folds=folds), 1, 1, inner)
