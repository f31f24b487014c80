"""The strongly entangling classifier (Schuld, Bocharov, Svore and Wiebe 2020).

Each input turns one wire. In layer l, each wire q gets RZ RY RZ, then a CNOT to wire q + r
(mod qubits), where r = l mod (qubits - 1) + 1.
"""

from typing import Any

import pennylane as qml

from qstudy.circuits.builtin.readouts import Circuit, measure
from qstudy.config.circuits import Readout


def strongly_entangling(
    qubits: int, layers: int, rotation: str = "X", readout: Readout = "z"
) -> Circuit:
    """Angle encoding, then PennyLane's `StronglyEntanglingLayers`.

    Args:
        qubits: Wires, and features.
        layers: Layers of rotations and CNOTs.
        rotation: The axis that encodes each input, X or Y.
        readout: What is measured; see `readouts.measure`.

    Returns:
        The function `circuit(inputs, weights)`, and the shape (layers, qubits, 3).

    Example:
        >>> strongly_entangling(qubits=4, layers=2)[1]
        {'weights': (2, 4, 3)}
    """
    wires = range(qubits)

    def circuit(inputs: Any, weights: Any) -> Any:
        qml.AngleEmbedding(inputs, wires=wires, rotation=rotation)
        qml.StronglyEntanglingLayers(weights, wires=wires)
        return measure(readout, wires)

    return circuit, {"weights": (layers, qubits, 3)}
