"""What all models with scikit-learn's interface have in common."""

import math
import warnings
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import skops.io
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter
from skops.io.exceptions import UnsupportedTypeException

from qstudy.core.hdf5 import Arrays
from qstudy.core.progress import Progress, log
from qstudy.core.user_files import PACKAGE_PREFIX
from qstudy.errors import QStudyError
from qstudy.models.blueprint import Blueprint, Setup
from qstudy.models.user_functions import USER_MODULE
from qstudy.tasks.task import Array
from qstudy.training.learner import Fit, Learner, Member, Objective, Settings
from qstudy.training.rows import Inputs, Rows

NEVER = -1e4  # the output for a class that has no training row
LEAST_PROBABILITY = 1e-15
ROWS_AT_ONCE = 8_192
_TRUSTED = ("sklearn.", "numpy.dtype", "scipy.sparse.", "qstudy.models.", USER_MODULE)


@dataclass
class FittedEstimator:
    estimator: Any
    classes: int  # 0 for regression
    has_own_rule: bool = False  # whether `predict` may choose another class than the highest

    def __call__(self, inputs: Inputs) -> Array:
        """Decision values or, where the estimator has none, logarithms of its probabilities."""
        starts = range(0, inputs.shape[0], ROWS_AT_ONCE)
        return np.concatenate([self._outputs(inputs[s : s + ROWS_AT_ONCE]) for s in starts])

    def _outputs(self, rows: Array) -> Array:
        estimator = self.estimator
        if not self.classes:
            return np.asarray(estimator.predict(rows), float).reshape(len(rows), 1)
        if hasattr(estimator, "decision_function"):
            seen = estimator.decision_function(rows)
            seen = np.column_stack([0 * seen, seen]) if seen.ndim == 1 else seen
        elif hasattr(estimator, "predict_proba"):
            seen = np.log(np.maximum(estimator.predict_proba(rows), LEAST_PROBABILITY))
        else:
            seen = estimator.predict(rows)[:, None] == estimator.classes_
        outputs = with_unseen_classes(seen, estimator.classes_, self.classes)
        return _led_by(estimator.predict(rows).ravel(), outputs) if self.has_own_rule else outputs

    def arrays(self) -> Arrays:
        """Its scores stand even if it cannot be stored."""
        try:
            return {"skops": np.frombuffer(skops.io.dumps(self.estimator, compression=8), np.uint8)}
        except (UnsupportedTypeException, TypeError) as error:
            log.warning("%s is tested, but not saved: %s", type(self.estimator).__name__, error)
            return {"unsaved": np.array(str(error))}


def _led_by(predictions: Array, outputs: Array) -> Array:
    """Lifts each row's predicted class just above the others, as under a threshold other than
    one half. Of two classes, the rows keep their order."""
    rows = np.flatnonzero(predictions != outputs.argmax(1))
    highest, own = outputs[rows].max(1), outputs[rows, predictions[rows]]
    outputs[rows, predictions[rows]] = highest + 1e-6 / (1 + highest - own)
    return outputs


def with_unseen_classes(outputs: Array, seen: Array, classes: int) -> Array:
    whole = np.full((len(outputs), classes), min(NEVER, 2 * outputs.min(initial=0)), float)
    whole[:, seen] = outputs
    return whole


class EstimatorLearner(Learner):
    """A model's file overrides `make`."""

    shares_work = False

    def __init__(self, blueprint: Blueprint, setup: Setup) -> None:
        self.blueprint, self.setup = blueprint, setup
        self.is_regression = blueprint.task == "regress"

    @abstractmethod
    def make(self, settings: Settings, rows: Rows) -> BaseEstimator:
        """The estimator for these training rows, not yet fitted."""

    def candidates(self, rows: Rows) -> list[Settings]:
        """One try takes C = 1. More spread C by half decades around that, within 1e-3 to 1e3."""
        if (budget := self.setup.budget) == 1:
            return [{}]
        reach = min(3, (budget - 1) / 4)
        return [{"C": strength} for strength in np.logspace(-reach, reach, budget).tolist()]

    def training_rows(self, member: Member) -> Rows:
        return member.train

    def fit(self, members: Sequence[Member], objective: Objective) -> Iterator[tuple[int, Fit]]:
        progress = Progress(self.setup.label, len(members))
        for place, member in enumerate(members):
            rows = self.training_rows(member)
            estimator = self.make(member.tried, rows)
            _prepare(estimator, member.seed)
            weights = objective.task.row_weights(rows.targets, rows.targets, objective.is_balanced)
            options = _weighting(estimator, weights) if objective.is_balanced else {}
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                estimator.fit(rows.inputs, rows.targets, **options)
            yield place, self._result(estimator, member, objective)
            progress.step(f"fit {place + 1} of {len(members)}")

    def restore(self, arrays: Arrays) -> FittedEstimator:
        if "unsaved" in arrays:
            raise QStudyError(f"this estimator could not be saved: {arrays['unsaved'].item()}")
        stored = arrays["skops"].tobytes()
        types = skops.io.get_untrusted_types(data=stored)
        if nameless := [name for name in types if name.startswith(PACKAGE_PREFIX)]:
            raise QStudyError(
                f"cannot load {nameless[0].partition('.')[2]}; define it with a name, at the top "
                "level of its file, and train again"
            )
        unknown = [name for name in types if not name.startswith(_TRUSTED)]
        if unknown and not self.setup.trusts_files:
            raise QStudyError(
                f"the model holds objects of the types {', '.join(unknown)}. If you trust its "
                "file, pass trust=True"
            )
        try:
            return self._predictor(skops.io.loads(stored, trusted=types))
        except (AttributeError, ImportError) as error:
            raise QStudyError(f"cannot load the estimator: {error}") from None

    def _predictor(self, estimator: Any) -> FittedEstimator:
        return FittedEstimator(estimator, len(self.blueprint.classes), bool(self.blueprint.own))

    def _result(self, estimator: Any, member: Member, objective: Objective) -> Fit:
        predictor = self._predictor(estimator)
        fit = Fit(predictor, dict(member.tried), math.nan, metrics={"circuit_weights": 0})
        if count := _weight_count(estimator):
            fit.metrics["weights"] = count
        if (rows := member.validation) is not None:
            task, outputs = objective.task, predictor(rows.inputs)
            for name in {task.basic_score, objective.score}:
                fit.metrics[f"validation_{name}"] = task.scores[name](rows.targets, outputs)
            fit.score = fit.metrics[f"validation_{objective.score}"]
            if self.has_logits:
                fit.loss = float(task.loss()(outputs, rows.targets).mean())
        return fit


def _last_step(estimator: Any) -> tuple[str, Any]:
    """The prefix that a pipeline's arguments for its last step take, and that step."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator


def _prepare(estimator: Any, seed: int) -> None:
    """Seeds it, and asks for a decision value for each class rather than for each pair."""
    given = estimator.get_params()
    unset = [key for key in given if key.endswith("random_state") and given[key] is None]
    shapes = [key for key in given if key.endswith("decision_function_shape")]
    estimator.set_params(**dict.fromkeys(unset, seed), **dict.fromkeys(shapes, "ovr"))


def _weighting(estimator: Any, weights: Array) -> dict[str, Array]:
    prefix, last = _last_step(estimator)
    if getattr(last, "class_weight", None) is not None:  # it weighs them itself
        return {}
    if not has_fit_parameter(last, "sample_weight"):
        log.warning("%s takes no weights, so its classes are not balanced", type(last).__name__)
        return {}
    return {f"{prefix}sample_weight": weights}


def _weight_count(estimator: Any) -> int:
    last = _last_step(getattr(estimator, "regressor_", estimator))[1]
    coefficients = getattr(last, "dual_coef_", None)
    if coefficients is None:
        coefficients = getattr(last, "coef_", None)
    return (
        0
        if coefficients is None
        else np.size(coefficients) + np.size(getattr(last, "intercept_", []))
    )
