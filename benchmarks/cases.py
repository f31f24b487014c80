"""The circuits that are timed."""

from typing import Any, NamedTuple

import pennylane as qml
from qstudy.circuits.builtin.qcnn import qcnn
from qstudy.circuits.builtin.readouts import Circuit
from qstudy.circuits.builtin.strongly_entangling import strongly_entangling


class Case(NamedTuple):
    circuit: Circuit
    qubits: int
    batch: int


def angle_encoding(qubits: int, layers: int) -> Circuit:
    """RY encoding, then RY RZ layers with CZ chains between them."""

    def circuit(inputs: Any, weights: Any) -> Any:
        qml.AngleEmbedding(inputs, wires=range(qubits), rotation="Y")
        for layer in range(layers + 1):
            for wire in range(qubits - 1 if layer else 0):
                qml.CZ([wire, wire + 1])
            for wire in range(qubits):
                qml.RY(weights[layer, 0, wire], wire)
                qml.RZ(weights[layer, 1, wire], wire)
        return [qml.expval(qml.Z(wire)) for wire in range(qubits)]

    return circuit, {"weights": (layers + 1, 2, qubits)}


CASES = {
    "strongly entangling 4 x 4, 8": Case(strongly_entangling(4, 4), 4, 8),
    "angle encoding 8 x 1, 16": Case(angle_encoding(8, 1), 8, 16),
    "QCNN 8 x 2, 32": Case(qcnn(8, 2, readout="first_z"), 8, 32),
    "strongly entangling 12 x 4, 32": Case(strongly_entangling(12, 4), 12, 32),
    "strongly entangling 16 x 2, 16": Case(strongly_entangling(16, 2), 16, 16),
}
