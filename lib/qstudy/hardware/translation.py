"""From a gate list to a Qiskit circuit. Wire q is qubit q, and the weights are bound."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, groupby
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from scipy.linalg import hadamard

from qstudy.circuits.gate_list import Gate
from qstudy.circuits.gates import DIAGONAL
from qstudy.circuits.node_values import node_values
from qstudy.hardware.workload import Workload

# RZ and then RY by these angles turn each basis into that of Z.
_TO_Z = {"X": (0, -np.pi / 2), "Y": (-np.pi / 2, -np.pi / 2), "Z": (0, 0)}


class Translation:
    """`circuit` has a parameter for each angle that varies; `values` has each one's, by name, in
    an array that broadcasts to (bases, rows)."""

    def __init__(self, work: Workload, is_measured: bool) -> None:
        source = work.circuit
        self.circuit = QuantumCircuit(
            source.wire_count, len(work.readout.wires) if is_measured else 0
        )
        self.values: dict[str, NDArray[Any]] = {}
        nodes = node_values(source, torch.from_numpy(work.inputs), torch.from_numpy(work.weights))
        if source.preparation.wires:
            amplitudes = [
                nodes[node].expand(len(work.inputs)) for node in source.preparation.amplitudes
            ]
            self._prepare(source.preparation.wires, torch.stack(amplitudes, 1).numpy())
        used = dict.fromkeys(gate.angle for gate in source.gates if gate.angle is not None)
        angles = {node: self._angle(nodes[node].numpy()) for node in used}
        for name, wires, node in in_fewest_layers(source.gates):
            self._add(name, wires, *([] if node is None else [angles[node]]))
        for bit, wire in enumerate(work.readout.wires if is_measured else ()):
            if any(basis[bit] != "Z" for basis in work.readout.bases):
                about_z, about_y = np.array([_TO_Z[b[bit]] for b in work.readout.bases]).T
                self.circuit.rz(self._angle(about_z[:, None]), wire)
                self.circuit.ry(self._angle(about_y[:, None]), wire)
            self.circuit.measure(wire, bit)

    def _angle(self, value: NDArray[Any]) -> Any:
        if not value.ndim:
            return float(value)
        self.values[name := f"a{len(self.values)}"] = value
        return Parameter(name)

    def _add(self, name: str, wires: tuple[int, ...], *angle: Any) -> None:
        if hasattr(self.circuit, name.lower()):
            getattr(self.circuit, name.lower())(*angle, *wires)
        elif name != "GPHASE":  # RXY and its like, as an RZZ in other bases
            turns = [(wire, *_TO_Z[axis]) for wire, axis in zip(wires, name[1:], strict=True)]
            for wire, about_z, about_y in turns:
                self.circuit.rz(about_z, wire)
                self.circuit.ry(about_y, wire)
            self.circuit.rzz(*angle, *wires)
            for wire, about_z, about_y in turns:
                self.circuit.ry(-about_y, wire)
                self.circuit.rz(-about_z, wire)

    def _prepare(self, wires: tuple[int, ...], amplitudes: NDArray[Any]) -> None:
        """Uniformly controlled RY gates (Möttönen et al. 2005). Qiskit's own take no parameters."""
        for level, wire in enumerate(wires):
            halves = amplitudes.reshape(len(amplitudes), 1 << level, 2, -1)
            sides = np.linalg.norm(halves, axis=-1) if halves.shape[-1] > 1 else halves[..., 0]
            turns = 2 * np.arctan2(sides[..., 1], sides[..., 0]) @ hadamard(1 << level) / 2**level
            gray = [step ^ step >> 1 for step in range(1 << level)]
            for code, following in zip(gray, [*gray[1:], 0], strict=True):
                self.circuit.ry(self._angle(turns[:, code]), wire)
                if level:
                    self.circuit.cx(wires[level - (code ^ following).bit_length()], wire)


def in_fewest_layers(gates: Sequence[Gate]) -> Iterator[Gate]:
    """Diagonal gates commute, so each in a run of them takes the first layer with room for it."""
    for is_diagonal, run in groupby(gates, lambda gate: gate.name in DIAGONAL):
        busy, placed = defaultdict[int, set[int]](set), []
        for gate in run:
            layer = -1
            if is_diagonal and len(gate.wires) == 2:
                layer = next(n for n in count() if busy[n].isdisjoint(gate.wires))
                busy[layer].update(gate.wires)
            placed.append((layer, gate))
        yield from (gate for _, gate in sorted(placed, key=lambda pair: pair[0]))
