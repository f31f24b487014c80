"""Logistic regression on the cosines of the angles, as RY and a measurement of Z give them."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from qstudy.models.blueprint import Blueprint, Setup
from qstudy.models.estimators.logistic import Logistic
from qstudy.training.learner import Settings
from qstudy.training.rows import Rows


class LogisticOnCosines(Logistic):
    inputs = "the cosines of the circuit's features"

    def __init__(self, blueprint: Blueprint, setup: Setup) -> None:
        super().__init__(blueprint, setup)
        self.label += " on cosines"

    def make(self, settings: Settings, rows: Rows) -> BaseEstimator:
        return make_pipeline(FunctionTransformer(np.cos), super().make(settings, rows))


LEARNER = LogisticOnCosines
