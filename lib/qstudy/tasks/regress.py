"""Regression. A row has one output, in the target's own units."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from qstudy.tasks.task import Array, Loss, Task


def spread_of(targets: Array) -> float:
    """Their standard deviation. That of equal targets would be 0, or round-off."""
    return float(targets.std() if np.ptp(targets) else 1e-9 * (abs(targets[0]) or 1))


def squared_error(outputs: Array, targets: Array) -> Array:
    return (outputs[..., 0] - targets) ** 2


class Regression(Task):
    name, target, basic_score = "regression", "target", "mae"
    losses: ClassVar[Mapping[str, Loss]] = {"squared_error": squared_error}

    def default_score(self, targets: Array) -> str:
        return "r2"

    def predict(self, outputs: Array) -> Array:
        return outputs[..., 0]

    def row_weights(self, train: Array, targets: Array, is_balanced: bool) -> Array:
        """The loss is that of standardised targets, so that rates do not depend on units."""
        return np.full(len(targets), spread_of(train) ** -2)


TASK = Regression
