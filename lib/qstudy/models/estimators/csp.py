"""The standard classifier of motor imagery: common spatial patterns, then LDA."""

from typing import Self

import mne
import numpy as np
from mne.decoding import CSP
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

from qstudy.models.estimator_learner import EstimatorLearner
from qstudy.tasks.task import Array
from qstudy.training.learner import Member, Settings
from qstudy.training.rows import Rows

PATTERNS = 4  # MNE's default


class PatternPowers(TransformerMixin, BaseEstimator):
    """The log power behind each of MNE's spatial filters, of (trials, electrodes, samples, 1).

    It keeps the filters alone, since MNE's own object holds functions, which cannot be stored.
    """

    def fit(self, trials: Array, labels: Array) -> Self:
        with mne.use_log_level("error"):
            self.filters_ = CSP(PATTERNS).fit(trials[..., 0].astype(float), labels).filters_
        return self

    def transform(self, trials: Array) -> Array:
        powers = np.mean((self.filters_[:PATTERNS] @ trials[..., 0]) ** 2, axis=-1)
        return np.asarray(np.log(np.maximum(powers, np.finfo(float).tiny)))


class Csp(EstimatorLearner):
    label = "CSP and LDA"
    description = (
        f"linear discriminant analysis of the log power in {PATTERNS} common spatial patterns of "
        "the trials, as MNE finds them (Gramfort et al. 2013)"
    )

    def training_rows(self, member: Member) -> Rows:
        return Rows(member.train.inputs[:], member.train.targets)  # many trials are still on disk

    def make(self, settings: Settings, rows: Rows) -> BaseEstimator:
        return make_pipeline(PatternPowers(), LinearDiscriminantAnalysis())


LEARNER = Csp
