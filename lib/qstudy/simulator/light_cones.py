"""Splits a circuit into light cones that are simulated one by one, merged where that is cheaper."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from qstudy.circuits.cones import measured_axes, seen_gates
from qstudy.circuits.gate_list import GateList, Measurement
from qstudy.circuits.gates import axes_of
from qstudy.core.limits import MAX_WIRES, too_wide
from qstudy.errors import TooLargeError
from qstudy.simulator.fusion import Trimmed, trim
from qstudy.simulator.schedule import schedule

# Costs count vectors passed through a block.
GATE_COST, CONE_COST = 8, 32


@dataclass(frozen=True)
class Cone:
    circuit: GateList  # with some of the gates, and some terms of the measurements
    columns: list[int]  # the first output that each of its measurements adds to

    @cached_property
    def trimmed(self) -> Trimmed:
        return trim(self.circuit)

    @property
    def wires(self) -> set[int]:
        parts = self.circuit.preparation, *self.circuit.gates, *self.circuit.measurements
        return {wire for part in parts for wire in part.wires}  # type: ignore[attr-defined]


class _Group(NamedTuple):
    parts: list[tuple[int, Measurement]]  # with their columns
    gates: frozenset[int]
    wires: frozenset[int]
    pairs: frozenset[int]  # its gates that may begin a block

    def __or__(self, other: _Group) -> _Group:
        return _Group(
            self.parts + other.parts,
            self.gates | other.gates,
            self.wires | other.wires,
            self.pairs | other.pairs,
        )

    @property
    def rough_cost(self) -> int:
        """The state grows wire by wire, so the first blocks cost little."""
        passes = 2 + max(0, len(self.pairs) - len(self.wires) + 1)
        return (passes << len(self.wires)) + GATE_COST * len(self.gates) + CONE_COST


def cones_of(circuit: GateList) -> list[Cone]:
    """Their outputs add up to the circuit's. Raises `TooLargeError` if one is too wide."""
    starts = [0, *accumulate(measurement.columns for measurement in circuit.measurements)]
    cones = [Cone(circuit, starts[:-1])]
    is_whole = circuit.preparation.wires or any(m.kind == "state" for m in circuit.measurements)
    if not is_whole and (groups := _merged(_single_cones(circuit, starts))):
        cones = [_cone(circuit, group) for group in groups]
        if len(cones) > 1 and len(set().union(*(group.wires for group in groups))) <= MAX_WIRES:
            together = groups[0]
            for group in groups[1:]:
                together |= group
            cones = min([_cone(circuit, together)], cones, key=lambda own: sum(map(_cost, own)))
    if (width := max(len(cone.wires) for cone in cones)) > MAX_WIRES:
        raise TooLargeError(too_wide(width))
    return cones


def _parts(circuit: GateList, starts: list[int]) -> Iterator[tuple[int, Measurement]]:
    for column, measurement in zip(starts, circuit.measurements, strict=False):
        if measurement.kind != "expval":
            yield column, measurement
        for term in measurement.terms:
            yield column, Measurement("expval", term.wires, (term,))


def _single_cones(circuit: GateList, starts: list[int]) -> list[_Group]:
    parts = list(_parts(circuit, starts))
    axes = [
        [] if name == "GPHASE" else list(zip(wires, axes_of(name), strict=True))
        for name, wires, _ in circuit.gates
    ]
    latest, pairs = dict[int, int](), set[int]()
    for number, (_, wires, _) in enumerate(circuit.gates):
        if len(wires) == 2 and latest.get(wires[0], -1) != latest.get(wires[1], -2):
            latest |= dict.fromkeys(wires, number)
            pairs.add(number)
    groups: dict[bytes, _Group] = {}
    flags = seen_gates(axes, [measured_axes(part) for _, part in parts])
    for part, row in zip(parts, flags, strict=True):
        # A wire that no gate touches is in |0>, but takes its room in the state.
        key = row.tobytes() if row.any() else str(part[1].wires).encode()
        if key not in groups:
            gates = frozenset(np.flatnonzero(row).tolist())
            touched = frozenset(wire for number in gates for wire in circuit.gates[number].wires)
            groups[key] = _Group([], gates, touched, gates & pairs)
        groups[key].parts.append(part)
        groups[key] = groups[key]._replace(wires=groups[key].wires.union(part[1].wires))
    return sorted(groups.values(), key=lambda group: sorted(group.wires))


def _merged(singles: list[_Group]) -> list[_Group]:
    groups = singles[:1]
    for single in singles[1:]:
        both = groups[-1] | single
        is_cheaper = both.rough_cost <= groups[-1].rough_cost + single.rough_cost
        if is_cheaper and len(both.wires) <= MAX_WIRES:
            groups[-1] = both
        else:
            groups.append(single)
    return groups


def _cone(circuit: GateList, group: _Group) -> Cone:
    columns, measurements = zip(*sorted(group.parts, key=lambda part: part[0]), strict=True)
    gates = tuple(circuit.gates[number] for number in sorted(group.gates))
    return Cone(replace(circuit, gates=gates, measurements=measurements), list(columns))


def _cost(cone: Cone) -> int:
    gates, _, needed = cone.trimmed
    order = schedule(gates, needed, (), 0)
    passes = sum(step.size for step in order.steps) + (1 << len(order.memory_wires))
    return passes + GATE_COST * len(gates) + CONE_COST
