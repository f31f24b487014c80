"""Feature maps for quantum kernels (Havlíček et al. 2019). They have no weights."""

import math
from collections.abc import Callable
from typing import Any

import pennylane as qml

from qstudy.circuits.builtin.readouts import Circuit, measure
from qstudy.circuits.builtin.wiring import entangled_pairs
from qstudy.config.circuits import Entanglement, Readout


def _phase_map(
    angles: Callable[[Any, Any, Any], tuple[Any, Any]],
    qubits: int,
    layers: int,
    input_scale: float,
    entanglement: Entanglement,
    readout: Readout,
) -> Circuit:
    """`angles` gives those of RZ and of RZZ, from the inputs and those of each pair's two ends."""
    pairs = entangled_pairs(qubits, entanglement)

    def circuit(inputs: Any) -> Any:
        x = inputs if input_scale == 1 else input_scale * inputs
        singles, doubles = angles(x, x[..., [a for a, _ in pairs]], x[..., [b for _, b in pairs]])
        for _ in range(layers):
            for wire in range(qubits):
                qml.Hadamard(wire)
                qml.RZ(singles[..., wire], wire)
            for place, pair in enumerate(pairs):
                qml.IsingZZ(doubles[..., place], pair)
        return measure(readout, range(qubits))

    return circuit, {}


def iqp(
    qubits: int,
    layers: int,
    input_scale: float = 1,
    entanglement: Entanglement = "full",
    readout: Readout = "xyz",
) -> Circuit:
    """PennyLane's `IQPEmbedding`: H and RZ(x_i) on each wire, then RZZ(x_i x_j) on each pair.

    Args:
        qubits: Wires, and features.
        layers: How many times the whole is repeated.
        input_scale: Multiplies every input first.
        entanglement: The pairs: `full` for all, `linear` for neighbours, `circular` for a ring.
        readout: What is measured; see `readouts.measure`.

    Returns:
        The function `circuit(inputs)`, and no weight shapes.

    Example:
        >>> circuit, weight_shapes = iqp(qubits=3, layers=2)
        >>> weight_shapes
        {}
    """
    return _phase_map(
        lambda x, a, b: (x, a * b), qubits, layers, input_scale, entanglement, readout
    )


def zz_feature_map(
    qubits: int,
    layers: int,
    input_scale: float = 1,
    entanglement: Entanglement = "full",
    readout: Readout = "xyz",
) -> Circuit:
    """Qiskit's: H and RZ(2 x_i) on each wire, then RZZ(2 (pi - x_i) (pi - x_j)) on each pair.

    Its state is that of `qiskit.circuit.library.zz_feature_map`, up to a global phase.

    Args:
        qubits: Wires, and features.
        layers: How many times the whole is repeated, which Qiskit calls `reps`.
        input_scale: Multiplies every input first.
        entanglement: The pairs: `full` for all, `linear` for neighbours, `circular` for a ring.
        readout: What is measured; see `readouts.measure`.

    Returns:
        The function `circuit(inputs)`, and no weight shapes.

    Example:
        >>> circuit, weight_shapes = zz_feature_map(qubits=3, layers=2, entanglement="linear")
        >>> weight_shapes
        {}
    """

    def angles(x: Any, a: Any, b: Any) -> tuple[Any, Any]:
        return 2 * x, 2 * (math.pi - a) * (math.pi - b)

    return _phase_map(angles, qubits, layers, input_scale, entanglement, readout)
