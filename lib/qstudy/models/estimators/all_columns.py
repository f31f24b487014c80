"""The control that asks what standard models reach on the unreduced inputs."""

import numpy as np
from sklearn import ensemble
from sklearn.base import BaseEstimator

from qstudy.models.estimator_learner import EstimatorLearner
from qstudy.models.estimators.logistic import linear_model
from qstudy.models.estimators.svm import kernel_machine
from qstudy.training.learner import Member, Settings
from qstudy.training.rows import Rows

MOST_CELLS = 40_000_000  # of the rows that it learns from
FOREST_ROWS = 2_000  # for each tree; on more, boosting is both faster and better
MOST_BOOSTED_COLUMNS = 1_000  # times the classes, since each class has trees of its own
MOST_SLOW_CELLS = 10_000_000  # times the classes; past it, boosting takes fewer and larger steps
_QUICK_BOOSTING = {"learning_rate": 0.25, "max_iter": 40, "max_bins": 63, "l2_regularization": 1}
_DESCRIPTION = (
    "the best on validation of a linear model, an RBF kernel machine and a tree ensemble, on the "
    "unreduced inputs"
)


class AllColumns(EstimatorLearner):
    label, description = "Classical on all columns", _DESCRIPTION

    def candidates(self, rows: Rows) -> list[Settings]:
        columns = rows.inputs.shape[1] * self.blueprint.outputs
        is_boosted = len(rows) > FOREST_ROWS and columns <= MOST_BOOSTED_COLUMNS
        tries: list[Settings] = [{"estimator": "svm", "C": 10.0}, {"estimator": "linear", "C": 1.0}]
        if len(rows) <= FOREST_ROWS:  # few rows need more shrinkage, and cost little
            tries += [{"estimator": "svm", "C": 1.0}, {"estimator": "linear", "C": 0.03}]
        return [*tries, {"estimator": "boosting" if is_boosted else "forest"}]

    def training_rows(self, member: Member) -> Rows:
        rows = member.train
        if (most := MOST_CELLS // rows.inputs.shape[1]) >= len(rows):
            return rows
        self.description = f"{_DESCRIPTION}, from a random {most:,} of the training rows"
        chosen = np.sort(np.random.default_rng(member.seed).permutation(len(rows))[:most])
        return Rows(rows.inputs[chosen], rows.targets[chosen])

    def make(self, settings: Settings, rows: Rows) -> BaseEstimator:
        role = "Regressor" if self.is_regression else "Classifier"
        match settings["estimator"]:
            case "linear":
                return linear_model(settings["C"], self.is_regression, iterations=100)
            case "svm":
                return kernel_machine(settings["C"], rows, self.is_regression)
            case "boosting":
                cells = len(rows) * rows.inputs.shape[1] * self.blueprint.outputs
                options = _QUICK_BOOSTING if cells > MOST_SLOW_CELLS else {}
                return getattr(ensemble, f"HistGradientBoosting{role}")(**options)
        sample = FOREST_ROWS if len(rows) > FOREST_ROWS else None
        features = "sqrt" if rows.inputs.shape[1] > 32 or not self.is_regression else 1 / 3
        return getattr(ensemble, f"RandomForest{role}")(max_samples=sample, max_features=features)


LEARNER = AllColumns
