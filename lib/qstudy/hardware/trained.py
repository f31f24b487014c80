"""All that a hardware study knows of a trained model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qstudy.circuits.channels import without_channels
from qstudy.circuits.gate_list import GateList
from qstudy.core.files import StrPath
from qstudy.core.hdf5 import load_arrays
from qstudy.models.network_learner import TrainedNetwork
from qstudy.models.stored import StoredModel
from qstudy.tasks import task_for

MODEL_FILES = ("model.h5", "test.h5")  # all that `load_trained` reads
SAMPLE_SEED = 42


@dataclass(frozen=True)
class Trained:
    """A trained model, on a sample of its test rows."""

    circuit: GateList
    weights: NDArray[np.float64]  # the circuit's
    angles: NDArray[np.float64]  # the circuit's inputs: (rows, inputs)
    rows: NDArray[np.int64]  # of the data set
    targets: NDArray[Any]  # positions among the classes, or numbers
    classes: list[str]  # none in a regression
    _model: TrainedNetwork
    _layer_inputs: NDArray[Any]

    def scores(self, outputs: NDArray[np.float64]) -> NDArray[Any]:
        """The model's outputs, had the circuit given these: (rows, classes), or (rows, 1)."""
        return self._model.given_measurements(self._layer_inputs, outputs)


def load_trained(folder: StrPath, rows_per_class: int) -> Trained:
    model, test = (load_arrays(Path(folder, name)) for name in MODEL_FILES)
    saved = StoredModel(model)
    targets = test[task_for(saved.blueprint.task).targets]
    chosen = balanced_sample(targets if "labels" in test else quarters(targets), rows_per_class)
    blueprint, weights, inputs = saved.blueprint, saved.weights, test["circuit_inputs"][chosen]
    assert blueprint.circuit and isinstance(saved.predictor, TrainedNetwork)
    return Trained(
        circuit=without_channels(blueprint.circuit),
        weights=weights["circuit.weights"].astype(float),
        angles=inputs[:, : blueprint.circuit.input_count].astype(float),
        rows=test["rows"][chosen],
        targets=targets[chosen],
        classes=blueprint.classes,
        _model=saved.predictor,
        _layer_inputs=inputs,
    )


def quarters(targets: NDArray[Any]) -> NDArray[np.int64]:
    """A regression's classes, for sampling: equally many rows each, from low targets to high."""
    return 4 * targets.argsort(kind="stable").argsort() // len(targets)


def balanced_sample(labels: NDArray[Any], per_class: int) -> NDArray[np.int64]:
    """Positions, class by class; a class with too few rows gives all it has."""
    generator = np.random.RandomState(SAMPLE_SEED)
    pools = (np.flatnonzero(labels == label) for label in np.unique(labels))
    return np.concatenate(
        [generator.choice(p, min(per_class, len(p)), replace=False) for p in pools]
    )
