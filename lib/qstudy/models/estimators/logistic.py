"""Logistic regression or, for numbers, ridge regression."""

from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from qstudy.models.blueprint import Blueprint, Setup
from qstudy.models.estimator_learner import EstimatorLearner
from qstudy.training.learner import Settings
from qstudy.training.rows import Rows


def linear_model(strength: float, is_regression: bool, iterations: int = 2000) -> BaseEstimator:
    if is_regression:
        return Ridge(alpha=1 / strength)
    return LogisticRegression(alpha=1 / strength, max_iter=iterations)


class Logistic(EstimatorLearner):
    has_logits = True
    inputs = "the circuit's features"

    def __init__(self, blueprint: Blueprint, setup: Setup) -> None:
        super().__init__(blueprint, setup)
        self.label = "Ridge regression" if self.is_regression else "Logistic regression"
        self.description = f"{self.label.lower()} on {self.inputs}"

    def make(self, settings: Settings, rows: Rows) -> BaseEstimator:
        return make_pipeline(
            StandardScaler(), linear_model(settings.get("C", 1), self.is_regression)
        )


LEARNER = Logistic
