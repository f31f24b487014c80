"""The 19 circuits of Sim, Johnson and Aspuru-Guzik (2019, doi:10.1002/qute.201900070).

The paper draws them on four wires; `_places` continues each pattern to any width. Each input turns
one wire by RY first, so inputs of zero leave the paper's circuit.
"""

from typing import Any

import pennylane as qml

from qstudy.circuits.builtin.readouts import Circuit, measure
from qstudy.circuits.gates import ROTATIONS
from qstudy.config.circuits import Readout
from qstudy.tracing.lowering import PENNYLANE_GATES

# A bare gate acts on every wire.
_LAYERS = {
    1: "RX RZ",
    2: "RX RZ CX:chain",
    3: "RX RZ CRZ:chain",
    4: "RX RZ CRX:chain",
    5: "RX RZ CRZ:all RX RZ",
    6: "RX RZ CRX:all RX RZ",
    7: "RX RZ CRZ:even RX RZ CRZ:odd",
    8: "RX RZ CRX:even RX RZ CRX:odd",
    9: "H CZ:chain RX",
    10: "CZ:chain CZ:ends RY",  # after one opening RY
    11: "RY RZ CX:even RY:inner RZ:inner CX:odd",
    12: "RY RZ CZ:even RY:inner RZ:inner CZ:odd",
    13: "RY CRZ:ring RY CRZ:back",
    14: "RY CRX:ring RY CRX:back",
    15: "RY CX:ring RY CX:back",
    16: "RX RZ CRZ:even CRZ:odd",
    17: "RX RZ CRX:even CRX:odd",
    18: "RX RZ CRZ:ring",
    19: "RX RZ CRX:ring",
}
_PATTERNS_IN_WORDS = {
    "": "",
    "inner": " on the inner wires",
    "chain": " along a chain",
    "ends": " on the two ends",
    "even": " on even pairs",
    "odd": " on odd pairs",
    "all": " on all pairs",
    "ring": " round a ring",
    "back": " round it backwards",
}


def layer_in_words(number: int) -> str:
    """The gates of one layer, in order.

    >>> layer_in_words(2)
    'RX, RZ, CX along a chain.'
    """
    parts = (step.partition(":") for step in _LAYERS[number].split())
    return ", ".join(name + _PATTERNS_IN_WORDS[pattern] for name, _, pattern in parts) + "."


def _places(pattern: str, n: int) -> list[tuple[int, ...]]:
    """Controls come first."""
    falling = range(n - 1, -1, -1)
    places: dict[str, Any] = {
        "": ((q,) for q in range(n)),
        "inner": ((q,) for q in range(1, n - 1 + n % 2)),
        "chain": ((q, q - 1) for q in falling if q),
        "ends": [(n - 1, 0)] if n > 2 else [],
        "even": ((q + 1, q) for q in range(0, n - 1, 2)),
        "odd": ((q + 1, q) for q in range(1, n - 1, 2)),
        "all": ((a, b) for a in falling for b in falling if a != b),
        "ring": ((q, (q + 1) % n) for q in falling if n > 1),
        "back": (((q - 1) % n, (q - 2) % n) for q in range(n) if n > 1),
    }
    return list(places[pattern])


def sim(qubits: int, layers: int, number: int, readout: Readout = "z") -> Circuit:
    """RY encoding, then layers of one of the paper's circuits.

    Args:
        qubits: Wires, and features.
        layers: How many times the paper's layer is repeated.
        number: The circuit's number in the paper, from 1 to 19.
        readout: What is measured; see `readouts.measure`.

    Returns:
        The function `circuit(inputs, weights)`, and the shape of its flat weights.

    Example:
        >>> sim(qubits=4, layers=2, number=19)[1]
        {'weights': (24,)}
    """
    opening = ["RY"] if number == 10 else []
    steps = opening + _LAYERS[number].split() * layers
    parts = (step.partition(":") for step in steps)
    gates = [(name, wires) for name, _, pattern in parts for wires in _places(pattern, qubits)]

    def circuit(inputs: Any, weights: Any) -> Any:
        qml.AngleEmbedding(inputs, range(qubits), rotation="Y")
        unused = iter(weights)
        for name, wires in gates:
            angles = [next(unused)] if name in ROTATIONS else []
            PENNYLANE_GATES[name](*angles, wires=wires)
        return measure(readout, range(qubits))

    return circuit, {"weights": (sum(name in ROTATIONS for name, _ in gates),)}
