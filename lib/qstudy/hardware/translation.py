"""From a gate list to a Qiskit circuit. Wire q is qubit q, and the weights are bound."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter

from qstudy.circuits.editing import prepared_by_gates
from qstudy.circuits.node_values import node_values
from qstudy.circuits.to_qiskit import TO_Z, append_gates
from qstudy.hardware.workload import Workload


class Translation:
    """`circuit` has a parameter for each angle that varies; `values` has each one's, by name, in
    an array that broadcasts to (bases, rows)."""

    def __init__(self, work: Workload, is_measured: bool) -> None:
        source = prepared_by_gates(work.circuit)
        self.circuit = QuantumCircuit(
            source.wire_count, len(work.readout.wires) if is_measured else 0
        )
        self.values: dict[str, NDArray[Any]] = {}
        nodes = node_values(source, torch.from_numpy(work.inputs), torch.from_numpy(work.weights))
        used = dict.fromkeys(gate.angle for gate in source.gates if gate.angle is not None)
        angles = {node: self._angle(nodes[node].numpy()) for node in used}
        append_gates(self.circuit, source.gates, angles)
        for bit, wire in enumerate(work.readout.wires if is_measured else ()):
            if any(basis[bit] != "Z" for basis in work.readout.bases):
                about_z, about_y = np.array([TO_Z[b[bit]] for b in work.readout.bases]).T
                self.circuit.rz(self._angle(about_z[:, None]), wire)
                self.circuit.ry(self._angle(about_y[:, None]), wire)
            self.circuit.measure(wire, bit)

    def _angle(self, value: NDArray[Any]) -> Any:
        if not value.ndim:
            return float(value)
        self.values[name := f"a{len(self.values)}"] = value
        return Parameter(name)
