"""A gate list as Pauli transfer matrices, each a linear function of a few numbers."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from qstudy.circuits.channels import CHANNEL, transfer_matrix
from qstudy.circuits.gate_list import Gate, GateList
from qstudy.circuits.gates import FIXED, ROTATIONS, Matrix, matrix_parts

ONE, VALUE, TURN = range(3)
ROUND_OFF = 1e-13  # entries below this are zeros; PennyLane's channels leave 1e-14


class Source(NamedTuple):
    """One coefficient, which is 1 or a node's value; or two, the cosine and sine of an angle."""

    kind: int
    node: int = 0
    frequency: float = 0


@dataclass(eq=False)
class Transfer:
    """The matrix is the sum of `parts`, each times one coefficient from `sources`."""

    wires: tuple[int, ...]
    parts: Matrix
    sources: tuple[Source, ...] = (Source(ONE),)

    @property
    def is_constant(self) -> bool:
        return len(self.sources) == 1

    @cached_property
    def pattern(self) -> bytes:
        """Which entries can be other than zero."""
        return (np.abs(self.parts).max(0) > ROUND_OFF).tobytes()


def transfers_of(circuit: GateList) -> list[Transfer]:
    """In the order of the gates. A constant one-wire matrix joins the one before it."""
    transfers: list[Transfer] = []
    latest: dict[int, Transfer] = {}
    of_channel = cache(lambda node: _channel(circuit, node))
    for gate in circuit.gates:
        if gate.name == "GPHASE":
            continue
        parts, sources = of_channel(gate.angle) if gate.name == CHANNEL else _gate(circuit, gate)
        own = Transfer(gate.wires, parts, sources)
        before = latest.get(gate.wires[0])
        if own.is_constant and before and len(gate.wires) == 1:
            by_wire = before.parts.reshape(
                len(before.parts), 4 ** before.wires.index(*own.wires), 4, -1
            )
            before.parts = (parts[0] @ by_wire).reshape(before.parts.shape)
        elif (
            own.is_constant
            and before
            and before.wires == own.wires
            and latest[own.wires[1]] is before
        ):
            before.parts = parts[0] @ before.parts
        else:
            transfers.append(own)
            latest |= dict.fromkeys(gate.wires, own)
    return transfers


def _gate(circuit: GateList, gate: Gate) -> tuple[Matrix, tuple[Source, ...]]:
    if gate.angle is None:
        return _at_angle(gate.name, 0)[None], (Source(ONE),)
    if (node := circuit.nodes[gate.angle]).operation == "constant":
        return _at_angle(gate.name, node.value)[None], (Source(ONE),)
    parts, frequencies = _harmonics(gate.name)
    return parts, (Source(ONE), *(Source(TURN, gate.angle, own) for own in frequencies))


def _channel(circuit: GateList, node: int) -> tuple[Matrix, tuple[Source, ...]]:
    entries = np.array(circuit.nodes[node].operands)
    entries = entries.reshape(round(len(entries) ** 0.5), -1)
    parts, sources = [np.zeros(entries.shape)], [Source(ONE)]
    for entry in np.unique(entries).tolist():
        if circuit.nodes[entry].operation == "constant":
            parts[0][entries == entry] = circuit.nodes[entry].value
        else:
            parts.append(np.where(entries == entry, 1.0, 0.0))
            sources.append(Source(VALUE, entry))
    return np.array(parts), tuple(sources)


@cache
def _fixed(name: str) -> Matrix:
    return transfer_matrix([FIXED[name]])


def _at_angle(name: str, angle: float) -> Matrix:
    if name in FIXED:
        return _fixed(name)
    parts, frequencies = _harmonics(name)
    waves = [wave(own * angle) for own in frequencies for wave in (np.cos, np.sin)]
    return np.tensordot([1, *waves], parts, 1)


@cache
def _harmonics(name: str) -> tuple[Matrix, tuple[float, ...]]:
    """The constant part, then the cosine's and the sine's for each frequency that occurs.

    The matrix is quadratic in the gate's cosine and sine, so five angles determine it.
    """
    phases = 2 * np.pi * np.arange(5) / 5
    constant, with_cosine, with_sine = matrix_parts(name)
    samples = np.array(
        [
            transfer_matrix([constant + np.cos(p) * with_cosine + np.sin(p) * with_sine])
            for p in phases
        ]
    )
    parts, frequencies = [samples.mean(0)], []
    for multiple in (1, 2):
        pair = [
            0.4 * np.tensordot(wave(multiple * phases), samples, 1) for wave in (np.cos, np.sin)
        ]
        if np.abs(pair).max() > ROUND_OFF:
            parts += pair
            frequencies.append(multiple * ROTATIONS[name].frequency)
    return np.round(parts, 14), tuple(frequencies)  # all are multiples of 1/8
