"""What it takes to train a model, and what one try at it gives."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from qstudy.config.training import Backend, Device
from qstudy.core.hdf5 import Arrays
from qstudy.training.blueprint import Blueprint
from qstudy.training.checkpoints import Checkpoints


class Task(NamedTuple):
    blueprint: Blueprint
    parts: Arrays  # each part's rows and labels and, without a CNN to train, features
    seed: int
    label: str = "model"
    dataset: Arrays | None = None  # for a CNN to read its images from
    simulator: Backend = "qstudy"
    device: Device = "auto"
    budget: int = 1  # how many settings a model that scikit-learn fits may try
    checkpoints: Checkpoints | None = None


class Trial(NamedTuple):
    """A model trained with one setting."""

    tried: dict[str, Any]  # its value of each setting that is a list
    validation_accuracy: float
    validation_loss: float | None
    metrics: dict[str, float]
    sections: dict[str, Any]  # of its record
    weights: Arrays
    on_test_rows: Callable[[], dict[str, NDArray[Any]]]  # `scores` for each class, and more
