"""The hardware-efficient ansatz (Kandala et al. 2017), in the layout of Qiskit's `n_local`."""

from collections.abc import Sequence
from typing import Any, Literal

import pennylane as qml

from qstudy.circuits.builtin.readouts import Circuit, measure
from qstudy.circuits.builtin.wiring import entangled_pairs
from qstudy.config.circuits import Entanglement, Readout
from qstudy.tracing.lowering import PENNYLANE_GATES


def hardware_efficient(
    qubits: int,
    layers: int,
    rotations: Sequence[str] = ("Y", "Z"),
    entangler: Literal["CX", "CZ"] = "CX",
    entanglement: Entanglement = "linear",
    readout: Readout = "z",
) -> Circuit:
    """A hardware-efficient ansatz: RY encoding, then RY and RZ between chains of CX.

    After the encoding this is Qiskit's `efficient_su2` or, with `rotations=["Y"]`, its
    `real_amplitudes`, with the same `entanglement` and the same order of weights.

    Args:
        qubits: Wires, and features.
        layers: Layers of two-wire gates. There is one more layer of rotations.
        rotations: The axes of the rotations on each wire, in order.
        entangler: The two-wire gate.
        entanglement: Its pairs: `linear` for neighbours, `circular` for a ring, `full` for all.
        readout: What is measured; see `readouts.measure`.

    Returns:
        The function `circuit(inputs, weights)`, and the shape (layers + 1, rotations, qubits).

    Example:
        >>> hardware_efficient(qubits=4, layers=2)[1]
        {'weights': (3, 2, 4)}
    """
    wires, pairs = range(qubits), entangled_pairs(qubits, entanglement)

    def circuit(inputs: Any, weights: Any) -> Any:
        qml.AngleEmbedding(inputs, wires, rotation="Y")
        for layer, angles in enumerate(weights):
            for pair in pairs if layer else ():
                PENNYLANE_GATES[entangler](wires=pair)
            for wire in wires:
                for place, axis in enumerate(rotations):
                    PENNYLANE_GATES[f"R{axis}"](angles[place, wire], wires=wire)
        return measure(readout, wires)

    return circuit, {"weights": (layers + 1, len(rotations), qubits)}
