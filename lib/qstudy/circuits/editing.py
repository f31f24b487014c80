"""Builds one gate list from another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from qstudy.circuits.channels import CHANNEL, TRANSFER_MATRIX
from qstudy.circuits.expressions import Expressions
from qstudy.circuits.gate_list import Gate, GateList, Measurement, PauliTerm, Preparation

# Under each square root, so that amplitudes of zero have finite gradients.
_TINY = 1e-60


class Editor(Expressions):
    """A circuit's nodes, to which more can be added."""

    def __init__(self, circuit: GateList) -> None:
        super().__init__()
        self.nodes = list(circuit.nodes)
        self._numbers = {node: number for number, node in enumerate(self.nodes)}
        self._matrices: dict[bytes, int] = {}

    def channel(self, matrix: ArrayLike, wires: tuple[int, ...]) -> Gate:
        entries = np.asarray(matrix, float).ravel()
        if (key := entries.tobytes()) not in self._matrices:
            self._matrices[key] = self.apply(TRANSFER_MATRIX, *map(self.constant, entries))
        return Gate(CHANNEL, wires, self._matrices[key])


def measured_in_xyz(circuit: GateList) -> GateList:
    measurements = (
        Measurement("expval", (wire,), (PauliTerm(1, axis, (wire,)),))
        for wire in range(circuit.wire_count)
        for axis in "XYZ"
    )
    return replace(circuit, measurements=tuple(measurements))


def prepared_by_gates(circuit: GateList) -> GateList:
    """With uniformly controlled RY gates in place of its preparation (Möttönen et al. 2005)."""
    wires, level_amplitudes = circuit.preparation
    if not wires:
        return circuit
    editor, gates = Editor(circuit), list[Gate]()
    amplitudes = list(level_amplitudes)
    for level in reversed(range(len(wires))):
        pairs = list(zip(amplitudes[::2], amplitudes[1::2], strict=True))
        halves = _walsh(editor, [editor.apply("atan2", one, zero) for zero, one in pairs])
        codes = [step ^ step >> 1 for step in range(1 << level)]
        own = []
        for code, following in zip(codes, [*codes[1:], 0], strict=True):
            angle = editor.apply("mul", halves[code], editor.constant(2 / 2**level))
            own.append(Gate("RY", (wires[level],), angle))
            if level:
                control = wires[level - (code ^ following).bit_length()]
                own.append(Gate("CX", (control, wires[level])))
        gates = own + gates
        amplitudes = [_length(editor, pair) for pair in pairs]
    return replace(
        circuit,
        nodes=tuple(editor.nodes),
        preparation=Preparation(),
        gates=(*gates, *circuit.gates),
    )


def _length(editor: Editor, parts: Sequence[int]) -> int:
    total = editor.constant(_TINY)
    for part in parts:
        total = editor.apply("add", total, editor.apply("mul", part, part))
    return editor.apply("sqrt", total)


def _walsh(editor: Editor, nodes: list[int]) -> list[int]:
    if len(nodes) == 1:
        return nodes
    half = len(nodes) // 2
    pairs = list(zip(_walsh(editor, nodes[:half]), _walsh(editor, nodes[half:]), strict=True))
    return [editor.apply(operation, a, b) for operation in ("add", "sub") for a, b in pairs]
