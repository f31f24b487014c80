"""Logistic regression and the RBF SVM. scikit-learn fits them; plain arrays hold them."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qstudy.core.hdf5 import Arrays
from qstudy.core.limits import BATCH_BYTES
from qstudy.training.scores import cross_entropy
from qstudy.training.trials import Task, Trial

NEVER = -1e4  # the score of a class that has no training row


def fitted_trials(task: Task) -> Iterator[Trial]:
    """One try takes C = 1. More spread C by half decades around that, within 1e-3 to 1e3."""
    kind, parts, classes = task.blueprint.model.kind, task.parts, len(task.blueprint.classes)
    reach = min(3, (task.budget - 1) / 4)
    for strength in np.logspace(-reach, reach, task.budget).tolist():
        weights = _fit(kind, parts["train_features"], parts["train_labels"], strength)
        score = partial(fitted_scores, kind, weights, classes)
        scores, labels = score(parts["validation_features"]), parts["validation_labels"]
        yield Trial(
            {"C": strength} if task.budget > 1 else {},
            float(np.mean(scores.argmax(1) == labels)),
            None if kind == "svm" else cross_entropy(scores, labels),
            {
                "weights": weights["coefficients"].size + weights["intercepts"].size,
                "circuit_weights": 0,
            },
            {"settings": {"C": strength}},
            weights,
            partial(lambda score: {"scores": score(parts["test_features"])}, score),
        )


def _fit(kind: str, angles: NDArray[Any], labels: NDArray[Any], strength: float) -> Arrays:
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    columns = np.cos(angles) if kind == "logistic_cos" else angles
    scaler = StandardScaler().fit(columns)
    weights = {"mean": scaler.mean_, "deviation": scaler.scale_, "seen": np.unique(labels)}
    if kind != "svm":
        fit = LogisticRegression(C=strength, max_iter=2000).fit(scaler.transform(columns), labels)
        return weights | {"coefficients": fit.coef_, "intercepts": fit.intercept_}
    fit = SVC(C=strength, gamma="auto").fit(scaler.transform(columns), labels)
    sign = -1 if len(fit.classes_) == 2 else 1  # for two classes, scikit-learn flips LIBSVM's
    return weights | {
        "coefficients": sign * fit.dual_coef_,
        "intercepts": sign * fit.intercept_,
        "support": fit.support_vectors_,
        "support_counts": fit.n_support_,
    }


def fitted_scores(kind: str, weights: Arrays, classes: int, angles: NDArray[Any]) -> NDArray[Any]:
    """Logits or, for the SVM, the votes of its one-against-one machines."""
    columns = np.cos(angles) if kind == "logistic_cos" else angles
    columns = (columns - weights["mean"]) / weights["deviation"]
    if kind == "svm":
        pieces = -(-8 * len(columns) * len(weights["support"]) // BATCH_BYTES)
        seen = np.vstack([_votes(weights, piece) for piece in np.array_split(columns, pieces)])
    else:
        seen = columns @ weights["coefficients"].T + weights["intercepts"]
        seen = np.hstack([0 * seen, seen]) if seen.shape[1] == 1 else seen
    scores = np.full((len(columns), classes), NEVER)
    scores[:, weights["seen"]] = seen
    return scores


def _votes(weights: Arrays, rows: NDArray[Any]) -> NDArray[Any]:
    support, dual = weights["support"], weights["coefficients"]
    squares = (rows**2).sum(1)[:, None] - 2 * rows @ support.T + (support**2).sum(1)
    kernel, edges = np.exp(-squares / rows.shape[1]), np.cumsum([0, *weights["support_counts"]])
    sums = [kernel[:, a:b] @ dual[:, a:b].T for a, b in zip(edges, edges[1:], strict=False)]
    votes = np.zeros((len(rows), len(sums)))
    pairs = combinations(range(len(sums)), 2)
    for (first, second), intercept in zip(pairs, weights["intercepts"], strict=True):
        wins = sums[first][:, second - 1] + sums[second][:, first] + intercept > 0
        votes[:, first] += wins
        votes[:, second] += ~wins
    return votes
