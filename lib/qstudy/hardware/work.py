"""What a device is asked to do: a trained circuit on some test rows."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qstudy.circuits.gate_list import GateList
from qstudy.config.hardware import Hardware
from qstudy.core.files import StrPath, fingerprint
from qstudy.core.hdf5 import Arrays, load_arrays, under
from qstudy.core.limits import MAX_EXECUTIONS
from qstudy.hardware.readout import Readout, plan_readout
from qstudy.training.blueprint import Blueprint

SAMPLE_SEED = 42


class Trained(NamedTuple):
    blueprint: Blueprint
    weights: Arrays
    test: Arrays  # the sampled rows of its test.h5

    @property
    def circuit(self) -> GateList:
        assert self.blueprint.circuit
        return self.blueprint.circuit

    @property
    def angles(self) -> NDArray[Any]:
        return self.test["circuit_inputs"][:, : self.circuit.input_count].astype(float)


class Work(NamedTuple):
    """That of one job."""

    circuit: GateList
    weights: NDArray[Any]
    inputs: NDArray[Any]
    readout: Readout

    def key(self, study: Hardware) -> str:
        """The same for the same work, whatever the study's name and the version of this code."""
        numbers = self.weights.tolist(), self.inputs.tolist()
        return fingerprint(vars(self.circuit), numbers, study.execution)


def balanced_sample(labels: NDArray[Any], per_class: int) -> NDArray[Any]:
    """Positions, class by class; a class with too few rows gives all it has."""
    generator = np.random.RandomState(SAMPLE_SEED)
    pools = (np.flatnonzero(labels == label) for label in np.unique(labels))
    return np.concatenate(
        [generator.choice(p, min(per_class, len(p)), replace=False) for p in pools]
    )


def load_trained(folder: StrPath, rows_per_class: int) -> Trained:
    model, test = (load_arrays(Path(folder, name)) for name in ("model.h5", "test.h5"))
    chosen = balanced_sample(test["labels"], rows_per_class)
    blueprint = Blueprint.model_validate_json(model["blueprint"].item())
    return Trained(blueprint, under("weights", model), {n: a[chosen] for n, a in test.items()})


def repeats(study: Hardware) -> int:
    """How often the estimator runs each circuit: once for each noise factor."""
    return 3 if study.primitive == "estimator" and study.resilience_level == 2 else 1


def split_into_jobs(trained: Trained, study: Hardware) -> Iterator[Work]:
    readout, weights = plan_readout(trained.circuit), trained.weights["circuit.weights"]
    per_row = len(readout.bases) * study.shots * repeats(study)
    step = max(1, min(study.rows_per_job, (MAX_EXECUTIONS - study.shots) // per_row))
    for start in range(0, len(trained.angles), step):
        inputs = trained.angles[start : start + step]
        yield Work(trained.circuit, weights.astype(float), inputs, readout)
