"""Reads the models that versions 0.2 and 0.3 stored."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from qstudy.core.hdf5 import Arrays
from qstudy.models.blueprint import Blueprint
from qstudy.models.estimator_learner import with_unseen_classes
from qstudy.models.kernels.machine import decision_values
from qstudy.tasks.task import Array
from qstudy.training.rows import Inputs


def blueprint_of(stored: dict[str, Any], arrays: Arrays) -> Blueprint:
    model, shape = stored["model"], stored["input_shape"]
    new_rows = {key: stored.get(key) for key in ("has_pixels", "columns", "encoder")}
    if "encoder_identity" in arrays:
        new_rows["encoder_identity"] = arrays["encoder_identity"].item()
    return Blueprint.model_validate(
        {key: stored[key] for key in ("classes", "width", "circuit", "front_end", "precision")}
        | {"kind": "linear" if model["kind"] == "no_circuit" else model["kind"]}
        | {"head": model["head"], "raw_shape": shape, "version": 1}
        | {"new_rows": new_rows | {"input_shape": shape, "allows_gaps": "map.fill" in arrays}}
    )


@dataclass
class StoredEstimator:
    """Logistic regression or an SVM, as plain arrays."""

    blueprint: Blueprint
    weights: Arrays

    def __call__(self, inputs: Inputs) -> Array:
        weights, angles = self.weights, inputs[:]
        columns = np.cos(angles) if self.blueprint.kind == "logistic_cos" else angles
        columns = (columns - weights["mean"]) / weights["deviation"]
        if self.blueprint.kind == "svm":
            seen = self._decision_values(columns)
        else:
            seen = columns @ weights["coefficients"].T + weights["intercepts"]
        seen = np.hstack([0 * seen, seen]) if seen.shape[1] == 1 else seen
        return with_unseen_classes(seen, weights["seen"], self.blueprint.outputs)

    def arrays(self) -> Arrays:
        return self.weights

    def _decision_values(self, rows: Array) -> Array:
        weights, support = self.weights, self.weights["support"]
        squares = (rows**2).sum(1)[:, None] - 2 * rows @ support.T + (support**2).sum(1)
        coefficients, intercepts = weights["coefficients"], weights["intercepts"]
        if len(intercepts) == 1:  # stored with the sign of the first class
            coefficients, intercepts = -coefficients, -intercepts
        gram = np.exp(-squares / rows.shape[1])
        return decision_values(gram, coefficients, intercepts, weights["support_counts"])
