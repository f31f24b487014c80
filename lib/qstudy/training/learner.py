"""What a model must be able to do, for the search to train and compare it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from qstudy.core.hdf5 import Arrays
from qstudy.tasks.task import Array, Task
from qstudy.training.rows import Inputs, Rows

Settings = dict[str, Any]


class Objective(NamedTuple):
    """What training aims at."""

    task: Task
    score: str  # chooses epochs and settings
    is_balanced: bool = False  # whether each class weighs the same in the loss

    @classmethod
    def of(cls, task: Task, score: str, class_weights: str | None) -> Objective:
        """By default, classes are balanced where the score weighs them equally."""
        if class_weights:
            return cls(task, score, class_weights == "balanced")
        return cls(task, score, task.scores[score].weighs_classes_equally)


class Member(NamedTuple):
    """One training: a setting, on the rows of one fold, with one seed."""

    tried: Settings  # its value of each setting that is searched
    seed: int
    train: Rows
    validation: Rows | None = None
    epochs: int | None = None  # without validation rows: those that the inner folds found best
    key: str = ""  # tells its rows from other members', in a checkpoint's name


class Predictor(Protocol):
    def __call__(self, inputs: Inputs) -> Array:
        """Outputs, of shape (rows, outputs)."""

    def arrays(self) -> Arrays:
        """All that `Learner.restore` needs."""


@dataclass
class Fit:
    """A trained member."""

    predictor: Predictor
    settings: Settings
    score: float  # on the validation rows; NaN without any
    loss: float | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    history: dict[str, list[float]] = field(default_factory=dict)
    has_failed: bool = False  # to converge, where that was asked for


class Learner(ABC):
    label: str  # in tables and figures
    description: str  # in the methods, after the label
    has_epochs = False
    shares_work = True  # between folds; if not, only one fold's rows are held at a time
    has_logits = False  # whether its outputs give a loss
    reads: tuple[str, ...] = ("features",)  # side by side: the angles, the components, or both

    @abstractmethod
    def candidates(self, rows: Rows) -> list[Settings]:
        """What to try on training rows such as these. It may use their number and width alone."""

    @abstractmethod
    def fit(self, members: Sequence[Member], objective: Objective) -> Iterator[tuple[int, Fit]]:
        """Each member's place and its fit, in any order. It is the fit that it would be alone."""

    @abstractmethod
    def restore(self, arrays: Arrays) -> Predictor:
        """The predictor that gave these arrays."""

    def diagnose(self, predictor: Predictor, train: Rows) -> dict[str, float | Array]:
        """Further metrics of the model that was chosen. An array is recorded as draws."""
        return {}
