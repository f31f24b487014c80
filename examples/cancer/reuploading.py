"""A circuit of your own: the inputs enter again before every layer, each with a trained scale."""

from collections.abc import Callable
from typing import Any

import pennylane as qml


def build(qubits: int, layers: int) -> tuple[Callable[..., Any], dict[str, tuple[int, ...]]]:
    wires = range(qubits)

    def circuit(inputs: Any, scales: Any, turns: Any) -> Any:
        for layer in range(layers):
            qml.AngleEmbedding(scales[layer] * inputs, wires, rotation="Y")
            qml.StronglyEntanglingLayers(turns[layer : layer + 1], wires)
        return [qml.expval(pauli(wire)) for pauli in (qml.X, qml.Z) for wire in wires]

    return circuit, {"scales": (layers, qubits), "turns": (layers, qubits, 3)}
