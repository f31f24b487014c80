"""A gate list's gates in a Qiskit circuit, where wire q is qubit q; and IBM's fake backends."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, groupby

import numpy as np
from qiskit import QuantumCircuit, generate_preset_pass_manager
from qiskit.circuit import Parameter
from qiskit.providers import BackendV2
from qiskit_ibm_runtime import fake_provider

from qstudy.circuits.gate_list import Gate
from qstudy.circuits.gates import DIAGONAL
from qstudy.config.base import nearest
from qstudy.errors import QStudyError

TRANSPILER_SEED = 42
# RZ and then RY by these angles turn each basis into that of Z.
TO_Z = {"X": (0, -np.pi / 2), "Y": (-np.pi / 2, -np.pi / 2), "Z": (0, 0)}


def fake_backend(name: str) -> BackendV2:
    offered = vars(fake_provider).values()
    fakes = {own.backend_name: own for own in offered if hasattr(own, "backend_name")}
    if name not in fakes:
        raise QStudyError(f"unknown fake backend {name!r}; {nearest(name, fakes)}")
    return fakes[name]()


def transpiled(
    circuit: QuantumCircuit, backend: BackendV2, optimization_level: int
) -> QuantumCircuit:
    if (wires := circuit.num_qubits) > backend.num_qubits:
        raise QStudyError(f"the circuit has {wires} wires, and {backend.name} {backend.num_qubits}")
    manager = generate_preset_pass_manager(
        optimization_level, target=backend.target, seed_transpiler=TRANSPILER_SEED
    )
    return manager.run(circuit)


def append_gates(
    circuit: QuantumCircuit, gates: Sequence[Gate], angles: Mapping[int, float | Parameter]
) -> None:
    """`angles` has a number or a parameter for each node that is a gate's angle."""
    for name, wires, node in in_fewest_layers(gates):
        angle = [] if node is None else [angles[node]]
        # The transpiler would sum these gates' global phases as symbols, which takes many minutes.
        if name == "P" and isinstance(angle[0], Parameter):
            circuit.rz(*angle, *wires)
        elif name == "CP" and isinstance(angle[0], Parameter):
            circuit.crz(*angle, *wires)
            circuit.rz(angle[0] / 2, wires[0])
        elif hasattr(circuit, name.lower()):
            getattr(circuit, name.lower())(*angle, *wires)
        elif name != "GPHASE":  # RXY and its like, as an RZZ in other bases
            turns = [(wire, *TO_Z[axis]) for wire, axis in zip(wires, name[1:], strict=True)]
            for wire, about_z, about_y in turns:
                circuit.rz(about_z, wire)
                circuit.ry(about_y, wire)
            circuit.rzz(*angle, *wires)
            for wire, about_z, about_y in turns:
                circuit.ry(-about_y, wire)
                circuit.rz(-about_z, wire)


def in_fewest_layers(gates: Sequence[Gate]) -> Iterator[Gate]:
    """Diagonal gates commute, so each in a run of them takes the first layer with room for it."""
    for is_diagonal, run in groupby(gates, lambda gate: gate.name in DIAGONAL):
        busy, placed = defaultdict[int, set[int]](set), []
        for gate in run:
            layer = -1
            if is_diagonal and len(gate.wires) == 2:
                layer = next(n for n in count() if busy[n].isdisjoint(gate.wires))
                busy[layer].update(gate.wires)
            placed.append((layer, gate))
        yield from (gate for _, gate in sorted(placed, key=lambda pair: pair[0]))
