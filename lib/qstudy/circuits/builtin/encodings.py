"""Four encodings on one ansatz (K. G. Gündüz 2026, doi:10.13140/RG.2.2.32211.13607).

The ansatz is RY, then RZ, on each wire. It comes `layers + 1` times, with a CZ on each pair
(q, q + 1) in between. Every wire's <Z> is measured.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import pennylane as qml

from qstudy.circuits.builtin.readouts import Circuit, measure

Encode = Callable[[Any, range], None]


def _on_ansatz(
    encode: Encode, wire_count: int, layers: int, input_scale: float, reuploads: bool = False
) -> Circuit:
    wires = range(wire_count)

    def circuit(inputs: Any, weights: Any) -> Any:
        angles = inputs if input_scale == 1 else input_scale * inputs
        encode(angles, wires)
        for layer in range(layers + 1):
            if layer:
                for pair in pairwise(wires):
                    qml.CZ(pair)
                if reuploads:
                    encode(angles, wires)
            for wire in wires:
                qml.RY(weights[layer, 0, wire], wire)
                qml.RZ(weights[layer, 1, wire], wire)
        return measure("z", wires)

    return circuit, {"weights": (layers + 1, 2, wire_count)}


def _angle(angles: Any, wires: range) -> None:
    qml.AngleEmbedding(angles, wires, rotation="Y")


def _dense(angles: Any, wires: range) -> None:
    for feature in range(angles.shape[-1]):
        (qml.RY, qml.RZ)[feature % 2](angles[..., feature], wires[feature // 2])


def _iqp(angles: Any, wires: range) -> None:
    for wire in wires:
        qml.Hadamard(wire)
        qml.RZ(angles[..., wire], wire)
    for a, b in pairwise(wires):
        qml.IsingZZ(angles[..., a] * angles[..., b], [a, b])


def enc_angle(qubits: int, layers: int, input_scale: float = 1) -> Circuit:
    """Angle encoding, RY(a_q) on wire q, then RY and RZ between chains of CZ.

    Args:
        qubits: Wires, and features.
        layers: Chains of CZ. There is one more layer of rotations.
        input_scale: Multiplies every input first.

    Returns:
        The function `circuit(inputs, weights)`, and the shape (layers + 1, 2, wires).

    Example:
        >>> enc_angle(qubits=4, layers=2)[1]
        {'weights': (3, 2, 4)}
    """
    return _on_ansatz(_angle, qubits, layers, input_scale)


def enc_dense(qubits: int, layers: int, input_scale: float = 1) -> Circuit:
    """Dense encoding, RY(a_2q) and RZ(a_2q+1) on wire q, then as `enc_angle`.

    Args:
        qubits: Features, as for the other encodings. It has half as many wires, rounded up.
        layers: Chains of CZ. There is one more layer of rotations.
        input_scale: Multiplies every input first.

    Returns:
        The function `circuit(inputs, weights)`, and the shape (layers + 1, 2, wires).

    Example:
        >>> enc_dense(qubits=4, layers=2)[1]
        {'weights': (3, 2, 2)}
    """
    return _on_ansatz(_dense, (qubits + 1) // 2, layers, input_scale)


def enc_iqp(qubits: int, layers: int, input_scale: float = 1) -> Circuit:
    """H and RZ(a_q) on wire q and RZZ(a_q a_q+1) on neighbours, then as `enc_angle`.

    Args:
        qubits: Wires, and features.
        layers: Chains of CZ. There is one more layer of rotations.
        input_scale: Multiplies every input first.

    Returns:
        The function `circuit(inputs, weights)`, and the shape (layers + 1, 2, wires).

    Example:
        >>> enc_iqp(qubits=4, layers=2)[1]
        {'weights': (3, 2, 4)}
    """
    return _on_ansatz(_iqp, qubits, layers, input_scale)


def enc_reupload(qubits: int, layers: int, input_scale: float = 1) -> Circuit:
    """Data re-uploading: `enc_angle`, with the encoding again after each chain of CZ.

    Args:
        qubits: Wires, and features.
        layers: Chains of CZ. There is one more layer of rotations.
        input_scale: Multiplies every input first.

    Returns:
        The function `circuit(inputs, weights)`, and the shape (layers + 1, 2, wires).

    Example:
        >>> enc_reupload(qubits=4, layers=2)[1]
        {'weights': (3, 2, 4)}
    """
    return _on_ansatz(_angle, qubits, layers, input_scale, reuploads=True)
