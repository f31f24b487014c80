"""The circuits of the study `benchmark`, after Bowles, Ahmed and Schuld (arXiv:2403.07059).

Each function is given the number of features, and takes as many wires as it needs.
"""

import math
from collections.abc import Callable
from typing import Any

import pennylane as qml
import torch

Circuit = tuple[Callable[..., Any], dict[str, tuple[int, ...]]]


def _amplitudes(inputs: Any, size: int, copies: int = 1) -> None:
    """Each copy takes `size` wires, and is padded with 2^-size."""
    padded = torch.nn.functional.pad(inputs, (0, 2**size - inputs.shape[-1]), value=2.0**-size)
    state = one = padded / torch.linalg.vector_norm(padded, dim=-1, keepdim=True)
    for _ in range(copies - 1):
        state = (state[..., None] * one[..., None, :]).flatten(-2)
    qml.StatePrep(state, range(copies * size))


def circuit_centric(features: int, layers: int, copies: int) -> Circuit:
    """Copies of the input as amplitudes, then strongly entangling layers."""
    size = max(1, math.ceil(math.log2(features)))
    wires = range(copies * size)

    def circuit(inputs: Any, turns: Any) -> Any:
        _amplitudes(inputs, size, copies)
        qml.StronglyEntanglingLayers(turns, wires)
        return qml.expval(qml.Z(0))

    return circuit, {"turns": (layers, len(wires), 3)}


def data_reuploading(features: int, layers: int, read: str) -> Circuit:
    """Each wire takes three features as the angles of a rotation, again in every layer."""
    qubits = math.ceil(features / 3)
    measured = {"single": 1, "half": max(1, qubits // 2), "full": qubits}[read]

    def circuit(inputs: Any, scales: Any, turns: Any) -> Any:
        def angles(layer: int, wire: int) -> list[Any]:
            places = range(3 * wire, 3 * wire + 3)
            return [scales[layer, n] * inputs[..., n] if n < features else 0.0 for n in places]

        for layer in range(layers):
            for wire in range(qubits):
                qml.Rot(*angles(layer, wire), wire)
                qml.Rot(*turns[layer, wire], wire)
            for wire in range(layer % 2, qubits - 1, 2):
                qml.CZ([wire, wire + 1])
        for wire in range(qubits):
            pairs = zip(angles(layers, wire), turns[layers, wire], strict=True)
            qml.Rot(*(angle + turn for angle, turn in pairs), wire)
        return [qml.expval(qml.Z(wire)) for wire in range(measured)]

    return circuit, {"scales": (layers + 1, features), "turns": (layers + 1, qubits, 3)}


def dressed(features: int, layers: int) -> Circuit:
    """A dense layer with tanh gives the angles. The head is the second dense layer."""
    wires = range(features)

    def circuit(inputs: Any, dense: Any, turns: Any) -> Any:
        for wire in wires:
            qml.Hadamard(wire)
            qml.RY(math.pi / 2 * qml.math.tanh((dense[wire] * inputs).sum(-1)), wire)
        qml.BasicEntanglerLayers(turns, wires, rotation=qml.RY)
        return [qml.expval(qml.Z(wire)) for wire in wires]

    return circuit, {"dense": (features, features), "turns": (layers, features)}


def iqp_variational(features: int, layers: int, repeats: int) -> Circuit:
    """The IQP embedding, then strongly entangling layers of CZ."""
    wires = range(features)

    def circuit(inputs: Any, turns: Any) -> Any:
        qml.IQPEmbedding(inputs, wires, n_repeats=repeats)
        qml.StronglyEntanglingLayers(turns, wires, imprimitive=qml.CZ)
        return qml.expval(qml.Z(0) @ qml.Z(1))

    return circuit, {"turns": (layers, features, 3)}


def tree_tensor(features: int, layers: int) -> Circuit:
    """The input as amplitudes, merged into wire 0 by a binary tree. Its width fixes its depth."""
    levels = math.ceil(math.log2(max(1, math.ceil(math.log2(features)))))
    qubits = 2**levels

    def circuit(inputs: Any, turns: Any) -> Any:
        _amplitudes(inputs, qubits)
        angles = iter(turns)
        for step in (2**level for level in range(levels)):
            for wire in range(0, qubits, step):
                qml.RY(next(angles), wire)
            for wire in range(0, qubits, 2 * step):
                qml.CNOT([wire + step, wire])
        qml.RY(next(angles), 0)
        return qml.expval(qml.Z(0))

    return circuit, {"turns": (2 * qubits - 1,)}


def separable_variational(features: int, layers: int) -> Circuit:
    """A wire for each feature, and no gate between wires."""
    wires = range(features)

    def circuit(inputs: Any, turns: Any) -> Any:
        for wire in wires:
            for layer in range(layers):
                qml.Rot(*turns[layer, wire], wire)
                qml.RY(inputs[..., wire], wire)
            qml.Rot(*turns[layers, wire], wire)
        # The logits are minus and plus this, which gives sigmoid(6 mean Z).
        return qml.expval(qml.dot([3 / features] * features, [qml.Z(wire) for wire in wires]))

    return circuit, {"turns": (layers + 1, features, 3)}


def separable_embedding(features: int, layers: int) -> Circuit:
    """The same without weights, for a kernel."""

    def circuit(inputs: Any) -> Any:
        for wire in range(features):
            for _ in range(layers):
                qml.RX(-math.pi / 4, wire)
                qml.RY(-inputs[..., wire], wire)
        return [qml.expval(qml.Z(wire)) for wire in range(features)]

    return circuit, {}


def heisenberg_embedding(features: int, layers: int, time: float) -> Circuit:
    """Random states of single wires, evolved by a chain whose couplings are the features. Each
    layer is one Trotter step."""
    wires = range(features + 1)

    def circuit(inputs: Any, turns: Any) -> Any:
        for wire in wires:
            qml.Rot(*turns[wire], wire)
        angles = inputs * (time * features / layers)
        for _ in range(layers):
            for wire in range(features):
                for gate in (qml.IsingXX, qml.IsingYY, qml.IsingZZ):
                    gate(angles[..., wire], [wire, wire + 1])
        return [qml.expval(pauli(wire)) for wire in wires for pauli in (qml.X, qml.Y, qml.Z)]

    return circuit, {"turns": (features + 1, 3)}
