"""Support vector machines on a Gram matrix, as plain arrays."""

from itertools import pairwise

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC, SVR

from qstudy.core.hdf5 import Arrays
from qstudy.models.estimator_learner import with_unseen_classes
from qstudy.tasks.task import Array


def fit_machine(
    gram: Array, targets: Array, strength: float, row_weights: Array | None, is_regression: bool
) -> tuple[Array, dict[str, Array]]:
    """The places of the support vectors, and the machine. Regression standardises its targets."""
    with config_context(assume_finite=True, skip_parameter_validation=True):
        if not is_regression:
            svc = SVC(C=strength, kernel="precomputed").fit(gram, targets, row_weights)
            machine = {"coefficients": svc.dual_coef_, "intercepts": svc.intercept_}
            return svc.support_, machine | {"counts": svc.n_support_, "labels": svc.classes_}
        mean, deviation = targets.mean(), targets.std() or 1
        svr = SVR(C=strength, kernel="precomputed").fit(gram, (targets - mean) / deviation)
    coefficients, intercepts = deviation * svr.dual_coef_, deviation * svr.intercept_ + mean
    return svr.support_, {"coefficients": coefficients, "intercepts": intercepts}


def machine_outputs(gram: Array, machine: Arrays, outputs: int) -> Array:
    """`gram` has a column for each support vector."""
    coefficients, intercepts = machine["coefficients"], machine["intercepts"]
    if "labels" not in machine:
        return gram @ coefficients.T + intercepts
    seen = decision_values(gram, coefficients, intercepts, machine["counts"])
    seen = np.hstack([0 * seen, seen]) if seen.shape[1] == 1 else seen
    return with_unseen_classes(seen, machine["labels"], outputs)


def machine_loss(outputs: Array, targets: Array) -> float:
    """The squared error or, of classes, the hinge loss of the lead over the best wrong class. It
    breaks ties between settings, which few validation rows make common."""
    if outputs.shape[1] == 1:
        return float(np.mean((outputs[:, 0] - targets) ** 2))
    is_true = targets[:, None] == np.arange(outputs.shape[1])
    leads = outputs[is_true] - np.where(is_true, -np.inf, outputs).max(1)
    return float(np.maximum(1 - leads, 0).mean())


def decision_values(gram: Array, coefficients: Array, intercepts: Array, counts: Array) -> Array:
    """As scikit-learn's: the votes of each pair's machine, with ties broken by its margin."""
    if len(counts) == 2:
        return gram @ coefficients.T + intercepts
    sums = [gram[:, a:b] @ coefficients[:, a:b].T for a, b in pairwise(np.cumsum([0, *counts]))]
    votes, margins = np.zeros((2, len(gram), len(sums)))
    for first, own in enumerate(np.split(intercepts, np.cumsum(range(len(sums) - 1, 1, -1)))):
        later = slice(first + 1, None)
        margin = sums[first][:, first:] + np.column_stack([s[:, first] for s in sums[later]]) + own
        votes[:, first] += (margin > 0).sum(1)
        votes[:, later] += margin <= 0
        margins[:, first] += margin.sum(1)
        margins[:, later] -= margin
    return votes + margins / (3 * (abs(margins) + 1))
