"""The steps of a metrics study."""

import math
from typing import Any

from qstudy.config.circuits import Qcnn
from qstudy.config.metrics import Sampling, check_measurable
from qstudy.studies import costs, paths
from qstudy.studies.checks import check_circuits
from qstudy.studies.metrics.settings import Metrics
from qstudy.studies.run_key import RunKey
from qstudy.studies.step import Step
from qstudy.studies.study import Study, sweep_axes


class MetricsStudy(Study[Metrics]):
    settings_class, record_file = Metrics, "metrics.json"

    def check(self) -> None:
        check_circuits(self.catalog, self.given, self.models, "circuits", needs_inputs=False)
        check_measurable(max(self.given.qubits), self.given.on_states)

    @property
    def models(self) -> list[str]:
        return self.given.circuits

    @property
    def axes(self) -> dict[str, list[Any]]:
        return sweep_axes(self.models, self.given)

    def measure_circuit(self, key: str) -> Step:
        run = RunKey.parse(key)
        sampling = self.settings.model_dump(mode="json", include=set(Sampling.model_fields))
        return Step(
            "measure_circuit",
            self.run_file(run, self.record_file),
            {"circuit": paths.circuit_file(run.circuit), "kernels": paths.DOUBLE_KERNELS},
            {"run": run.columns, "sampling": sampling},
            costs.metrics(self.settings, run.qubits, run.layers, self._outputs(run)),
            stage="metrics",
        )

    def _outputs(self, run: RunKey) -> int:
        """About how many its circuit has, before that is traced."""
        circuit, wires = self.catalog.all_circuits.get(run.model), run.qubits
        if isinstance(circuit, Qcnn) and circuit.pooling:
            wires = math.ceil(wires / 2**run.layers)
        counts = {"first_z": 1, "xyz": 3 * wires, "pauli": 3 * wires + 9 * math.comb(wires, 2)}
        return counts.get(getattr(circuit, "readout", "z"), wires)


STUDY = MetricsStudy
