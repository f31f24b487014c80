"""All that a hardware study knows of a trained model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qstudy.circuits.gate_list import GateList
from qstudy.core.files import StrPath
from qstudy.core.hdf5 import load_arrays
from qstudy.models.network_learner import TrainedNetwork
from qstudy.models.stored import StoredModel

MODEL_FILES = ("model.h5", "test.h5")  # all that `load_trained` reads
SAMPLE_SEED = 42


@dataclass(frozen=True)
class Trained:
    """A trained model, on a sample of its test rows."""

    circuit: GateList
    weights: NDArray[np.float64]  # the circuit's
    angles: NDArray[np.float64]  # the circuit's inputs: (rows, inputs)
    rows: NDArray[np.int64]  # of the data set
    labels: NDArray[np.int64]
    classes: list[str]
    _model: TrainedNetwork
    _layer_inputs: NDArray[Any]

    def scores(self, outputs: NDArray[np.float64]) -> NDArray[Any]:
        """Each row's class scores, had the circuit given these outputs: (rows, classes)."""
        return self._model.given_measurements(self._layer_inputs, outputs)


def load_trained(folder: StrPath, rows_per_class: int) -> Trained:
    model, test = (load_arrays(Path(folder, name)) for name in MODEL_FILES)
    chosen = balanced_sample(test["labels"], rows_per_class)
    saved = StoredModel(model)
    blueprint, weights, inputs = saved.blueprint, saved.weights, test["circuit_inputs"][chosen]
    assert blueprint.circuit and isinstance(saved.predictor, TrainedNetwork)
    return Trained(
        circuit=blueprint.circuit,
        weights=weights["circuit.weights"].astype(float),
        angles=inputs[:, : blueprint.circuit.input_count].astype(float),
        rows=test["rows"][chosen],
        labels=test["labels"][chosen],
        classes=blueprint.classes,
        _model=saved.predictor,
        _layer_inputs=inputs,
    )


def balanced_sample(labels: NDArray[Any], per_class: int) -> NDArray[np.int64]:
    """Positions, class by class; a class with too few rows gives all it has."""
    generator = np.random.RandomState(SAMPLE_SEED)
    pools = (np.flatnonzero(labels == label) for label in np.unique(labels))
    return np.concatenate(
        [generator.choice(p, min(per_class, len(p)), replace=False) for p in pools]
    )
