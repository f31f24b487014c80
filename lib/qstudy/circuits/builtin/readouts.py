"""What a built-in circuit measures on the wires it has left."""

from collections.abc import Callable, Sequence
from itertools import combinations, product
from typing import Any

import pennylane as qml

from qstudy.config.circuits import Readout

Circuit = tuple[Callable[..., Any], dict[str, tuple[int, ...]]]


def measure(readout: Readout, wires: Sequence[int]) -> list[Any]:
    """<Z> on the first wire, <Z> on each wire, or every Pauli product.

    Past three wires there are too many products, so only those on one or two wires are taken.
    """
    if readout != "pauli":
        return [qml.expval(qml.Z(wire)) for wire in (wires if readout == "z" else wires[:1])]
    return [
        qml.expval(qml.pauli.PauliWord(dict(zip(group, word, strict=True))).operation())
        for size in ((1, 2, 3) if len(wires) <= 3 else (1, 2))
        for group in combinations(wires, size)
        for word in product("XYZ", repeat=size)
    ]
