"""A circuit as a fake IBM backend would run it: transpiled, and with the calibrated errors.

The errors are those of Qiskit Aer's `NoiseModel.from_backend`. Each gate is followed by joint
depolarising and then by each qubit's relaxation; a measured bit flips; idle qubits do not decay.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, reduce
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterExpression

from qstudy.circuits import channels
from qstudy.circuits.editing import Editor, prepared_by_gates
from qstudy.circuits.gate_list import Gate, GateList
from qstudy.circuits.gates import Matrix
from qstudy.circuits.readout import plan_readout
from qstudy.circuits.to_qiskit import append_gates, fake_backend, transpiled
from qstudy.config.hardware import Execution
from qstudy.errors import QStudyError

# Native gates that take angles, as gates of a gate list with the place of each one's angle.
_ROTATIONS: dict[str, list[tuple[str, int]]] = {
    **{name: [(name.upper(), 0)] for name in ("rz", "rx", "rzz")},
    "u1": [("P", 0)],
    "u2": [("P", 1), ("RY", 2), ("P", 0)],  # its third angle is always a right angle
    "u3": [("P", 2), ("RY", 0), ("P", 1)],
}
_backend = cache(fake_backend)


class OnDevice:
    """`native` is the transpiled Qiskit circuit, whose parameter `nN` is node N of `logical`.
    Wire q of the gate lists is the qubit `qubits[q]`, on which the circuit's wire q ends."""

    def __init__(self, circuit: GateList, device: str) -> None:
        if channels.has_channels(circuit):
            raise QStudyError(f"a circuit with channels of its own cannot be run on {device}")
        backend, self.logical = _backend(device), prepared_by_gates(circuit)
        self._target = backend.target
        measured = plan_readout(circuit).wires
        source = QuantumCircuit(circuit.wire_count, len(measured))
        nodes = {n: self.logical.nodes[n] for *_, n in self.logical.gates if n is not None}
        angles = {
            number: node.value if node.operation == "constant" else Parameter(f"n{number}")
            for number, node in nodes.items()
        }
        append_gates(source, self.logical.gates, angles)
        source.measure(measured, range(len(measured)))  # so that the layout heeds their errors
        self.native = transpiled(source, backend, Execution().optimization_level)
        self._steps = [
            (step.operation, tuple(self.native.find_bit(qubit).index for qubit in step.qubits))
            for step in self.native.data
            if step.name not in ("measure", "barrier")
        ]
        ends = (
            self.native.layout.final_index_layout()
            if self.native.layout
            else range(circuit.wire_count)
        )
        self.qubits = list(dict.fromkeys([*ends, *(q for _, on in self._steps for q in on)]))

    def with_gate_noise(self) -> GateList:
        editor, gates = Editor(self.logical), list[Gate]()
        wire_of, errors = {qubit: w for w, qubit in enumerate(self.qubits)}, cache(self._error)
        for operation, qubits in self._steps:
            wires = tuple(wire_of[qubit] for qubit in qubits)
            matrix = errors(operation.name, qubits)
            if operation.name in _ROTATIONS:
                angles = [*operation.params, math.pi / 2]
                for name, place in _ROTATIONS[operation.name]:
                    gates.append(Gate(name, wires, _node(editor, angles[place])))
            else:
                # Qiskit's first qubit is the least significant bit.
                size = 2 ** len(wires)
                unitary = operation.to_matrix().reshape([2] * 2 * len(wires))
                unitary = unitary.transpose(1, 0, 3, 2) if len(wires) == 2 else unitary
                matrix = matrix @ channels.transfer_matrix([unitary.reshape(size, size)])
            if not np.array_equal(matrix, np.eye(len(matrix))):
                gates.append(editor.channel(matrix, wires))
        spare = (f"qubit {qubit}" for qubit in self.qubits[self.logical.wire_count :])
        return replace(
            self.logical,
            wire_labels=(*self.logical.wire_labels, *spare),
            nodes=tuple(editor.nodes),
            gates=tuple(gates),
        )

    def readout_maps(self) -> list[Matrix]:
        """For each wire. To be read, X or Y is first turned into Z by one SX, with its error."""
        maps = []
        for qubit in self.qubits[: self.logical.wire_count]:
            properties = self._target["measure"].get((qubit,))
            error = getattr(properties, "error", None) or 0
            flips = (getattr(properties, f"prob_meas{b}_prep{1 - b}", None) for b in (1, 0))
            matrix = channels.misreading(*(error if own is None else own for own in flips))
            turn = self._error("sx" if "sx" in self._target else "u2", (qubit,))
            offset, _, _, scale = matrix[3] @ turn
            matrix[[1, 2], 0], matrix[[1, 2], [1, 2]] = offset, scale
            maps.append(matrix)
        return maps

    def _error(self, name: str, qubits: tuple[int, ...]) -> Matrix:
        properties = self._target[name].get(qubits)
        error, duration = (getattr(properties, key, None) or 0 for key in ("error", "duration"))
        of_qubits = self._target.qubit_properties or [None] * self._target.num_qubits
        return gate_error(error, [_relaxation(of_qubits[qubit], duration) for qubit in qubits])


def gate_error(error: float, relaxations: Sequence[Matrix]) -> Matrix:
    """Depolarising makes up whatever share of the gate's error relaxation does not explain."""
    relaxation, size = reduce(np.kron, relaxations), 2 ** len(relaxations)
    fidelity = (np.trace(relaxation) / size + 1) / (size + 1)
    if error <= 1 - fidelity:
        return relaxation
    strength = size * (min(error, size / (size + 1)) - 1 + fidelity) / (size * fidelity - 1)
    kept = 1 - min(strength, size**2 / (size**2 - 1))
    return relaxation @ np.diag([1, *[kept] * (size**2 - 1)])


def _relaxation(properties: Any, duration: float) -> Matrix:
    t1 = getattr(properties, "t1", None) or math.inf
    t2 = min(getattr(properties, "t2", None) or math.inf, 2 * t1)
    population, coherence = math.exp(-duration / t1), math.exp(-duration / t2)
    return np.array(channels.bloch_map(coherence, coherence, population, 1 - population))


def _node(editor: Editor, angle: float | ParameterExpression) -> int:
    """The transpiler only scales, adds and shifts angles."""
    if not isinstance(angle, ParameterExpression):
        return editor.constant(angle)
    total = editor.constant(angle.bind_all(dict.fromkeys(angle.parameters, 0.0)))
    for parameter in sorted(angle.parameters, key=str):
        slope = editor.constant(float(angle.gradient(parameter)))
        total = editor.apply("add", total, editor.apply("mul", slope, int(parameter.name[1:])))
    return total
