"""The circuits that are timed."""

from typing import Any, NamedTuple

import pennylane as qml
from qstudy.circuits.builtin.encodings import enc_angle, enc_iqp
from qstudy.circuits.builtin.qcnn import qcnn
from qstudy.circuits.builtin.readouts import Circuit, measure
from qstudy.circuits.builtin.sim import sim
from qstudy.circuits.builtin.strongly_entangling import strongly_entangling


class Case(NamedTuple):
    circuit: Circuit
    qubits: int
    batch: int
    inputs: int = 0  # if not one for each qubit
    precision: str = "float32"
    has_gradients: bool = True


def basic_entangler(qubits: int, layers: int) -> Circuit:
    def circuit(inputs: Any, weights: Any) -> Any:
        qml.AngleEmbedding(inputs, range(qubits))
        qml.BasicEntanglerLayers(weights, range(qubits))
        return measure("z", range(qubits))

    return circuit, {"weights": (layers, qubits)}


def reuploading(qubits: int, layers: int) -> Circuit:
    def circuit(inputs: Any, scales: Any, angles: Any) -> Any:
        for layer in range(layers):
            qml.AngleEmbedding(scales[layer] * inputs, range(qubits), rotation="Y")
            qml.StronglyEntanglingLayers(angles[layer : layer + 1], range(qubits))
        return measure("z", range(qubits))

    return circuit, {"scales": (layers, qubits), "angles": (layers, qubits, 3)}


def amplitudes(qubits: int, layers: int) -> Circuit:
    def circuit(inputs: Any, weights: Any) -> Any:
        qml.AmplitudeEmbedding(inputs, range(qubits), normalize=True)
        qml.StronglyEntanglingLayers(weights, range(qubits))
        return measure("z", range(qubits))

    return circuit, {"weights": (layers, qubits, 3)}


def toffolis(qubits: int, layers: int) -> Circuit:
    def circuit(inputs: Any, weights: Any) -> Any:
        qml.AngleEmbedding(inputs, range(qubits), rotation="Y")
        for layer in range(layers):
            for wire in range(qubits):
                qml.Toffoli([(wire + step) % qubits for step in range(3)])
            qml.AngleEmbedding(weights[layer], range(qubits), rotation="Y")
        return measure("z", range(qubits))

    return circuit, {"weights": (layers, qubits)}


def two_design(qubits: int, layers: int) -> Circuit:
    def circuit(inputs: Any, first: Any, weights: Any) -> Any:
        qml.AngleEmbedding(inputs, range(qubits))
        qml.SimplifiedTwoDesign(first, weights, range(qubits))
        return measure("z", range(qubits))

    return circuit, {"first": (qubits,), "weights": (layers, qubits - 1, 2)}


def iqp_on_all_pairs(qubits: int, repeats: int) -> Circuit:
    def circuit(inputs: Any, weights: Any) -> Any:
        qml.IQPEmbedding(inputs, range(qubits), n_repeats=repeats)
        qml.StronglyEntanglingLayers(weights, range(qubits))
        return measure("z", range(qubits))

    return circuit, {"weights": (1, qubits, 3)}


def bricks(qubits: int, layers: int) -> Circuit:
    def circuit(inputs: Any, weights: Any) -> Any:
        qml.AngleEmbedding(inputs, range(qubits), rotation="Y")
        for layer in range(layers):
            qml.AngleEmbedding(weights[layer], range(qubits), rotation="Y")
            for wire in [*range(0, qubits - 1, 2), *range(1, qubits - 1, 2)]:
                qml.CZ([wire, wire + 1])
        return measure("z", range(qubits))

    return circuit, {"weights": (layers, qubits)}


CASES = {
    "basic entangler 2 x 2, 1": Case(basic_entangler(2, 2), 2, 1),
    "strongly entangling 4 x 4, 8": Case(strongly_entangling(4, 4), 4, 8),
    "strongly entangling 4 x 4, 4096": Case(strongly_entangling(4, 4), 4, 4096),
    "re-uploading 6 x 3, 7": Case(reuploading(6, 3), 6, 7),
    "angle encoding 8 x 1, 16": Case(enc_angle(8, 1), 8, 16),
    "QCNN 8 x 2, 32": Case(qcnn(8, 2, readout="first_z"), 8, 32),
    "Toffoli ring 8 x 2, 32": Case(toffolis(8, 2), 8, 32),
    "IQP 8 x 2, 4096, no gradients": Case(enc_iqp(8, 2), 8, 4096, has_gradients=False),
    "amplitude embedding 10 x 2, 32": Case(amplitudes(10, 2), 10, 32, inputs=1024),
    "two-design 10 x 4, 7, float64": Case(two_design(10, 4), 10, 7, precision="float64"),
    "IQP on all pairs 10 x 3, 32": Case(iqp_on_all_pairs(10, 3), 10, 32),
    "strongly entangling 12 x 4, 32": Case(strongly_entangling(12, 4), 12, 32),
    "strongly entangling 16 x 2, 16": Case(strongly_entangling(16, 2), 16, 16),
    "strongly entangling 20 x 6, 1": Case(strongly_entangling(20, 6), 20, 1),
    "Sim 19, 22 x 1, 1": Case(sim(22, 1, 19), 22, 1),
}
