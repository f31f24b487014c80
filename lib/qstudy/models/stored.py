"""The model in a model.h5, as a function of its features."""

import json
from functools import cached_property
from pathlib import Path

import numpy as np

from qstudy.config.conditions import Condition
from qstudy.core.hdf5 import Arrays, under
from qstudy.errors import QStudyError
from qstudy.models import version_1
from qstudy.models.blueprint import Blueprint, Setup
from qstudy.models.learners import learner_for
from qstudy.training.learner import Predictor


class StoredModel:
    def __init__(
        self,
        arrays: Arrays,
        trust: bool = False,
        condition: Condition | None = None,
        folder: Path = Path(),
    ) -> None:
        stored = json.loads(arrays["blueprint"].item())
        if "version" not in stored:
            self.blueprint = version_1.blueprint_of(stored, arrays)
        elif stored["version"] == Blueprint.model_fields["version"].default:
            self.blueprint = Blueprint.model_validate(stored)
        else:
            raise QStudyError(f"the model has version {stored['version']}; upgrade qstudy")
        self.weights, self._arrays = under("weights", arrays), arrays
        self.classes = np.array(self.blueprint.classes)
        condition = condition or Condition(**self.blueprint.condition)
        setup = Setup(trusts_files=trust, condition=condition, study_folder=folder)
        self._learner = learner_for(self.blueprint, setup)

    @cached_property
    def predictor(self) -> Predictor:
        """The model itself, which takes features."""
        if "seen" in self.weights:
            return version_1.StoredEstimator(self.blueprint, self.weights)
        return self._learner.restore(self.weights)
