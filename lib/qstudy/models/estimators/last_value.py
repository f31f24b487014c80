"""The control of a time series that repeats the last value."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from qstudy.models.estimators.mean import Mean
from qstudy.tasks.task import Array
from qstudy.training.learner import Settings
from qstudy.training.rows import Rows


class Repeater(RegressorMixin, BaseEstimator):
    """Gives its one column back, or the training mean where a series has no earlier value."""

    def fit(self, previous: Array, targets: Array) -> Self:
        self.mean_ = float(targets.mean())
        return self

    def predict(self, previous: Array) -> Array:
        return np.nan_to_num(previous[:, 0], nan=self.mean_)


class LastValue(Mean):
    label, description = "Last value", "the target of the row before"
    reads = ("previous",)

    def make(self, settings: Settings, rows: Rows) -> BaseEstimator:
        return Repeater()


LEARNER = LastValue
