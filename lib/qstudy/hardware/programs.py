"""A job's circuit as the device runs it."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from qiskit import QuantumCircuit, qasm3
from qiskit.providers import BackendV2
from qiskit.quantum_info import SparsePauliOp

from qstudy.circuits.gate_list import Gate, Measurement, Preparation
from qstudy.circuits.to_qiskit import transpiled
from qstudy.config.hardware import Execution
from qstudy.core.limits import MAX_WIRES
from qstudy.errors import QStudyError
from qstudy.hardware.translation import Translation
from qstudy.hardware.workload import Workload
from qstudy.metrics.light_cones import effective_volume


class Program(NamedTuple):
    circuit: QuantumCircuit
    values: NDArray[Any]  # (bases, rows, parameters) in the circuit's order; one basis if estimated
    places: list[int]  # the qubit on which each wire ends
    observables: list[SparsePauliOp] | None  # for the estimator

    @property
    def pub(self) -> tuple[Any, ...]:
        parameters = tuple(self.circuit.parameters)
        if self.observables is None:
            return self.circuit, {parameters: self.values}
        # A column, so that the results have the shape (observables, rows).
        return self.circuit, [[one] for one in self.observables], {parameters: self.values}

    @property
    def used_qubits(self) -> list[int]:
        touched = {qubit for step in self.circuit.data for qubit in step.qubits}
        used = sorted({self.circuit.find_bit(qubit).index for qubit in touched} | {*self.places})
        # A matrix product state is small only if neighbours in the circuit are neighbours in it.
        return list(dict.fromkeys([*self.places, *used])) if len(used) > MAX_WIRES else used

    @property
    def is_wide(self) -> bool:
        return len(self.used_qubits) > MAX_WIRES

    def on_used_qubits(self) -> Program:
        """The same without the device's idle qubits, so that it can be simulated."""
        used = self.used_qubits
        small = QuantumCircuit(len(used), self.circuit.num_clbits)
        for step in self.circuit.data:
            qubits = [used.index(self.circuit.find_bit(qubit).index) for qubit in step.qubits]
            small.append(
                step.operation, qubits, [self.circuit.find_bit(b).index for b in step.clbits]
            )
        observables = self.observables and [
            SparsePauliOp.from_sparse_list(
                [(word, [*map(used.index, on)], c) for word, on, c in one.to_sparse_list()],
                len(used),
            )
            for one in self.observables
        ]
        return Program(small, self.values, [*map(used.index, self.places)], observables)


def transpile(work: Workload, backend: BackendV2, execution: Execution) -> Program:
    wires = work.circuit.wire_count
    is_sampled = execution.primitive == "sampler"
    logical = Translation(work, is_sampled)
    circuit = transpiled(logical.circuit, backend, execution.optimization_level)
    for name, qubits in steps(circuit):  # the primitives do not check this
        if not backend.target.instruction_supported(name, qubits):
            raise QStudyError(f"{backend.name} has no {name} on the qubits {qubits}")
    if not circuit.num_parameters:
        raise QStudyError("no gate of the circuit depends on its inputs, so no row would differ")
    bases = len(work.readout.bases) if is_sampled else 1
    values = np.empty((bases, len(work.inputs), circuit.num_parameters))
    for column, parameter in enumerate(circuit.parameters):  # by name, since Qiskit sorts them
        values[..., column] = logical.values[parameter.name]
    places = circuit.layout.final_index_layout() if circuit.layout else [*range(wires)]
    observables = [] if is_sampled else [_observable(m, wires) for m in work.circuit.measurements]
    placed = [one.apply_layout(places, circuit.num_qubits) for one in observables]
    return Program(circuit, values, places, placed or None)


def steps(circuit: QuantumCircuit) -> list[tuple[str, tuple[int, ...]]]:
    return [
        (s.name, tuple(circuit.find_bit(qubit).index for qubit in s.qubits)) for s in circuit.data
    ]


def _observable(measurement: Measurement, wires: int) -> SparsePauliOp:
    if measurement.kind != "expval":
        raise QStudyError("the circuit returns probabilities, which need primitive: sampler")
    terms = [(word, on, coefficient) for coefficient, word, on in measurement.terms]
    return SparsePauliOp.from_sparse_list(terms, wires)


def describe(program: Program, work: Workload, backend: BackendV2) -> dict[str, Any]:
    """What is kept of a program, with the device's errors on the day."""

    def error(name: str, qubits: tuple[int, ...]) -> float:
        return getattr(backend.target[name].get(qubits), "error", None) or 0.0

    gates = [step for step in steps(program.circuit) if step[0] != "measure"]
    errors = [error(name, qubits) for name, qubits in gates if len(qubits) == 2]
    return {
        "backend": backend.name,
        "layout": program.places,
        "depth": program.circuit.depth(lambda step: step.name != "measure"),
        "two_qubit_gates": len(errors),
        "two_qubit_error": float(np.mean(errors or [0])),
        "readout_errors": [error("measure", (qubit,)) for qubit in program.places],
        "effective_volumes": _volumes(program, work, gates),
        "readout": work.readout._asdict(),
        "qasm": qasm3.dumps(program.circuit),
        "parameters": [parameter.name for parameter in program.circuit.parameters],
    }


def _volumes(
    program: Program, work: Workload, gates: list[tuple[str, tuple[int, ...]]]
) -> list[int]:
    """Of the transpiled circuit, in which an RZZ is two gates and a SWAP three."""

    def moved(part: Any) -> Any:
        return part._replace(wires=tuple(program.places[wire] for wire in part.wires))

    measurements = (
        moved(one)._replace(terms=tuple(map(moved, one.terms))) for one in work.circuit.measurements
    )
    return effective_volume(
        replace(
            work.circuit,
            preparation=Preparation(),
            gates=tuple(Gate(name.upper(), qubits) for name, qubits in gates),
            measurements=tuple(measurements),
        )
    )
