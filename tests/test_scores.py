"""The scores, against scikit-learn's and SciPy's."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qstudy.errors import QStudyError
from qstudy.tasks import task_for
from qstudy.tasks.classify import log_odds
from scipy.special import logsumexp, softmax
from sklearn import metrics

OF_PREDICTIONS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "macro_f1": partial(metrics.f1_score, average="macro"),
    "f1": partial(metrics.f1_score, average="weighted"),
    "precision": partial(metrics.precision_score, average="weighted"),
    "recall": partial(metrics.recall_score, average="weighted"),
}
OF_EVIDENCE = {"roc_auc": metrics.roc_auc_score, "pr_auc": metrics.average_precision_score}


@pytest.mark.filterwarnings("ignore")  # of classes that are never predicted
@settings(max_examples=25)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=20), st.integers(2, 5), st.integers(0, 99))
def test_the_scores_of_classes_equal_scikit_learns(labels, classes, seed):
    labels, random = np.array(labels) % classes, np.random.default_rng(seed)
    outputs = random.normal(size=(6, classes))[random.integers(6, size=len(labels))]  # with ties
    expected = {name: own(labels, outputs.argmax(1)) for name, own in OF_PREDICTIONS.items()}
    present, chances = np.unique(labels), softmax(outputs, axis=1)
    by_class = metrics.f1_score(labels, outputs.argmax(1), labels=present, average=None)
    expected |= {f"f1_class_{own}": f1 for own, f1 in zip(present, by_class, strict=True)}
    if len(present) > 1:
        for name, area in OF_EVIDENCE.items():
            found = [area(labels == c, chances[:, c]) for c in ([1] if classes == 2 else present)]
            expected[name] = np.mean(found)
    task = task_for("classify").with_positive(1)
    assert task.test_scores(labels, outputs) == pytest.approx(expected)


def test_the_scores_of_numbers_equal_scikit_learns():
    targets, outputs = np.random.default_rng(0).normal(size=(2, 30))
    expected = {
        "r2": metrics.r2_score(targets, outputs),
        "rmse": metrics.root_mean_squared_error(targets, outputs),
        "mae": metrics.mean_absolute_error(targets, outputs),
    }
    assert task_for("regress").test_scores(targets, outputs[:, None]) == pytest.approx(expected)
    assert "r2" not in task_for("regress").test_scores(0 * targets, outputs[:, None])


@given(st.integers(2, 9), st.sampled_from([1e-3, 1, 30, 1e4]), st.integers(0, 99))
def test_log_odds_keep_their_digits_however_sure_the_model_is(classes, scale, seed):
    outputs = scale * np.random.default_rng(seed).integers(-3, 4, (20, classes))
    rest = [logsumexp(np.delete(outputs, own, axis=1), axis=1) for own in range(classes)]
    np.testing.assert_allclose(log_odds(outputs), outputs - np.transpose(rest), 1e-12, 1e-12)


@pytest.mark.parametrize("kind", ["classify", "regress"])
def test_outputs_that_are_not_finite_get_no_score(kind):
    with pytest.raises(QStudyError, match="not finite for 1 of 2 rows"):
        task_for(kind).test_scores(np.array([0, 1]), np.array([[0, 1], [np.nan, 0]]))
