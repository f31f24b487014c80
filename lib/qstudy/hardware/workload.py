"""What a device is asked to do: a trained circuit on some test rows."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from qstudy.circuits.gate_list import GateList
from qstudy.circuits.readout import Readout, plan_readout
from qstudy.config.hardware import Hardware
from qstudy.core.files import fingerprint
from qstudy.core.limits import MAX_EXECUTIONS
from qstudy.hardware.trained import Trained


class Workload(NamedTuple):
    """What one job evaluates: a circuit with its weights, on some rows of inputs."""

    circuit: GateList
    weights: NDArray[Any]
    inputs: NDArray[Any]
    readout: Readout

    def key(self, study: Hardware) -> str:
        """The same for the same work, whatever the study's name and the version of this code."""
        numbers = self.weights.tolist(), self.inputs.tolist()
        return fingerprint(vars(self.circuit), numbers, study.execution)


def repeats(study: Hardware) -> int:
    """How often the estimator runs each circuit: once for each noise factor."""
    return 3 if study.primitive == "estimator" and study.resilience_level == 2 else 1


def split_into_jobs(trained: Trained, study: Hardware) -> list[Workload]:
    readout = plan_readout(trained.circuit)
    per_row = len(readout.bases) * study.shots * repeats(study)
    step = max(1, min(study.rows_per_job, (MAX_EXECUTIONS - study.shots) // per_row))
    return [
        Workload(trained.circuit, trained.weights, trained.angles[start : start + step], readout)
        for start in range(0, len(trained.angles), step)
    ]
