"""What classification and regression have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from qstudy.errors import QStudyError

Array = NDArray[Any]
# From outputs (..., rows, width) and targets (..., rows) to each row's loss. Their gradients are
# in training/compiled.py.
Loss = Callable[[Array, Array], Array]


def check_finite(outputs: Array) -> None:
    """A class or a rank would be made of NaN too, and give a score that looks sound."""
    if not (is_finite := np.isfinite(outputs).all(1)).all():
        count = f"{np.count_nonzero(~is_finite):,} of {len(outputs):,} rows"
        raise QStudyError(f"the model's outputs are not finite for {count}")


@dataclass(frozen=True)
class Score:
    """A function of targets, of shape (rows,), and a model's outputs, of shape (rows, width).

    The built-in ones equal scikit-learn's, whose checks take longer than a short epoch.
    """

    label: str
    function: Callable[[Array, Array], float]
    per_row: Callable[[Array, Array], Array] | None = None  # values whose mean is the score
    bounds: tuple[float, float] = (0, 1)
    higher_is_better: bool = True
    is_share: bool = True
    weighs_classes_equally: bool = False
    takes_positive: bool = False  # the class to find, of two, as the argument `positive`

    @classmethod
    def mean_of(cls, label: str, per_row: Callable[[Array, Array], Array], **facts: Any) -> Self:
        return cls(label, lambda *rows: per_row(*rows).mean(), per_row, **facts)

    def __call__(self, targets: Array, outputs: Array) -> float:
        """NaN where these rows do not define it."""
        return float(self.function(targets, outputs))

    def merit(self, value: float) -> float:
        """Higher is better, and an undefined score is the worst."""
        if math.isnan(value):
            return -math.inf
        return value if self.higher_is_better else -value


@dataclass(frozen=True)
class Task(ABC):
    scores: Mapping[str, Score]

    name: ClassVar[str]
    target: ClassVar[str]  # what files and tables call one
    basic_score: ClassVar[str]  # a mean over rows, which every history has
    losses: ClassVar[Mapping[str, Loss]]  # the first is the default

    @property
    def targets(self) -> str:
        return f"{self.target}s"

    @property
    def default_loss(self) -> str:
        return next(iter(self.losses))

    def loss(self, name: str | None = None) -> Loss:
        return self.losses[name or self.default_loss]

    def with_positive(self, positive: int | None) -> Self:
        """Fixes which of two classes is to be found, so that all parts and folds agree on it."""
        scores = dict(self.scores)
        for name, own in self.scores.items():
            if own.takes_positive:
                function: Callable[..., float] = own.function
                scores[name] = replace(own, function=partial(function, positive=positive))
        return replace(self, scores=scores)

    def positive_class(self, targets: Array) -> int | None:
        return None

    def test_scores(self, targets: Array, outputs: Array) -> dict[str, float]:
        """Every score that these rows define."""
        check_finite(outputs)
        found = {name: score(targets, outputs) for name, score in self.scores.items()}
        return {name: value for name, value in found.items() if np.isfinite(value)}

    @abstractmethod
    def default_score(self, targets: Array) -> str:
        """The score that chooses epochs and settings, unless the study names one."""

    @abstractmethod
    def predict(self, outputs: Array) -> Array:
        """The target that each row of outputs stands for."""

    @abstractmethod
    def row_weights(self, train: Array, targets: Array, is_balanced: bool) -> Array:
        """The factor of each row's loss, given the training rows' targets."""
