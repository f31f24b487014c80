"""The control of regression that knows nothing of a row."""

from sklearn.base import BaseEstimator
from sklearn.dummy import DummyRegressor

from qstudy.models.estimator_learner import EstimatorLearner
from qstudy.training.learner import Settings
from qstudy.training.rows import Rows


class Mean(EstimatorLearner):
    label, description = "Training mean", "the mean of the training targets"

    def candidates(self, rows: Rows) -> list[Settings]:
        return [{}]

    def make(self, settings: Settings, rows: Rows) -> BaseEstimator:
        return DummyRegressor()


LEARNER = Mean
