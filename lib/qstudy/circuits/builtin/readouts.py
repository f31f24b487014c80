"""What a built-in circuit measures on the wires it has left."""

from collections.abc import Callable, Sequence
from itertools import combinations, product
from typing import Any

import pennylane as qml

from qstudy.config.circuits import Readout

Circuit = tuple[Callable[..., Any], dict[str, tuple[int, ...]]]


def measure(readout: Readout, wires: Sequence[int]) -> list[Any]:
    """`first_z` is <Z> on the first wire, `z` on each, and `xyz` is <X>, <Y> and <Z> on each.

    `pauli` is every Pauli product. Past three wires there are too many, so only those on one or
    two wires are taken.
    """
    if readout == "xyz":
        return [qml.expval(pauli(wire)) for wire in wires for pauli in (qml.X, qml.Y, qml.Z)]
    if readout != "pauli":
        return [qml.expval(qml.Z(wire)) for wire in (wires if readout == "z" else wires[:1])]
    return [
        qml.expval(qml.pauli.PauliWord(dict(zip(group, word, strict=True))).operation())
        for size in ((1, 2, 3) if len(wires) <= 3 else (1, 2))
        for group in combinations(wires, size)
        for word in product("XYZ", repeat=size)
    ]
