"""Which gates each observable can see: its light cone, found for all of them in one pass."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qstudy.circuits.gate_list import Measurement

# For each wire of an operator, a Pauli that it commutes with there, or "" if there is none.
Axes = Sequence[tuple[Hashable, str]]


def seen_gates(gates: Sequence[Axes], observables: Sequence[Axes]) -> NDArray[Any]:
    """Flags of shape (observables, gates). Leaving out any unflagged gates changes no expectation.

    Going backward, a gate passes through an observable if they have one axis on every shared wire.

    >>> cz = [(0, "Z"), (1, "Z")]
    >>> seen_gates([cz, [(0, "Y")]], [[(0, "Z")], [(1, "Z")]]).tolist()
    [[True, True], [False, False]]
    """
    # By wire and axis, a bit for each observable that a gate of that axis would change.
    changed = defaultdict[Hashable, dict[str, int]](lambda: dict.fromkeys(("", *"XYZ"), 0))

    def spread(axes: Axes, bits: int) -> None:
        for wire, axis in axes:
            masks = changed[wire]
            for other in masks:
                if not axis or other != axis:
                    masks[other] |= bits

    for number, axes in enumerate(observables):
        spread(axes, 1 << number)
    length, rows = -(-len(observables) // 8), []
    for axes in reversed(gates):
        bits = 0
        for wire, axis in axes:
            bits |= changed[wire][axis]
        if bits:
            spread(axes, bits)
        rows.append(bits.to_bytes(length, "little"))
    packed = np.frombuffer(b"".join(reversed(rows)), np.uint8).reshape(len(gates), length)
    return np.unpackbits(packed, 1, len(observables), "little").T.astype(bool, order="C")


def measured_axes(measurement: Measurement) -> list[tuple[Hashable, str]]:
    if measurement.kind != "expval":
        return [(wire, "Z" * (measurement.kind == "probs")) for wire in measurement.wires]
    return [pair for _, word, wires in measurement.terms for pair in zip(wires, word, strict=True)]


def in_z_alone(axes: Iterable[tuple[Hashable, str]]) -> Axes:
    return [(wire, axis * (axis == "Z")) for wire, axis in axes]
