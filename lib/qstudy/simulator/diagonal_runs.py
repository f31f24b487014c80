"""Finds runs of diagonal gates, such as those of an IQP layer, which one pass can apply."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from qstudy.circuits.gate_list import Gate
from qstudy.circuits.gates import DIAGONAL, FIXED, ROTATIONS

# Each term turns the amplitudes in which all its wires are 1, by its coefficient times its node.
DiagonalRun = list[tuple[tuple[int, ...], int | None, float]]
_Unit = Sequence[Gate]  # one gate, or a diagonal gate on the target between two equal CX


def split_at_diagonal_runs(
    gates: Sequence[Gate], least_pairs: int
) -> tuple[list[list[Gate]], list[DiagonalRun]]:
    """The runs that join at least so many pairs of wires, and the gates before, between and after.

    Each gate takes the earliest level that its wires allow: an odd one if it is diagonal, and an
    even one if not. The gates of an odd level therefore commute.
    """
    if sum(len(gate.wires) == 2 for gate in gates) < least_pairs:
        return [list(gates)], []
    reached, pairs = defaultdict[int, int](int), defaultdict[int, set[frozenset[int]]](set)
    levelled = []
    for unit in _units(gates):
        wires, is_diagonal = unit[0].wires, len(unit) > 1 or unit[0].name in DIAGONAL
        level = max(reached[wires[0]], reached[wires[-1]])
        if level % 2 != is_diagonal:
            level += 1
        reached[wires[0]] = reached[wires[-1]] = level
        levelled.append((level, unit))
        if is_diagonal and len(wires) == 2:
            pairs[level].add(frozenset(wires))
    levels = sorted(level for level, own in pairs.items() if len(own) >= least_pairs)
    if not levels:
        return [list(gates)], []
    runs: dict[int, DiagonalRun] = {level: [] for level in levels}
    segments: list[list[Gate]] = [[] for _ in range(len(levels) + 1)]
    for level, unit in levelled:
        if level in runs:
            runs[level] += _terms(unit)
        else:
            segments[bisect(levels, level)] += unit
    return segments, list(runs.values())


def _units(gates: Sequence[Gate]) -> Iterator[_Unit]:
    """Qiskit's feature maps write each coupling as CX, P, CX."""
    start = 0
    while start < len(gates):
        first, length = gates[start], 1
        if first.name == "CX" and start + 2 < len(gates) and gates[start + 2] == first:
            between = gates[start + 1]
            if between.name in DIAGONAL and between.wires == first.wires[1:]:
                length = 3
        yield gates[start : start + length]
        start += length


def _terms(unit: _Unit) -> DiagonalRun:
    wires, (name, _, angle) = unit[0].wires, unit[len(unit) // 2]
    subsets = [(), wires[-1:], wires[:1], wires]
    coefficients = _coefficients(name, is_of_parity=len(unit) > 1)
    return [(on, angle, value) for on, value in zip(subsets, coefficients, strict=False) if value]


@cache
def _coefficients(name: str, is_of_parity: bool) -> list[float]:
    """Of 1, the last wire's bit, the first wire's bit and their product, in a gate's phase."""
    if name in FIXED:
        phases = np.angle(FIXED[name].diagonal()).tolist()
    else:
        phases = (-ROTATIONS[name].frequency * ROTATIONS[name].generator.diagonal().real).tolist()
    if is_of_parity:
        phases += phases[::-1]
    if len(phases) == 2:
        return [phases[0], phases[1] - phases[0]]
    none, last, first, both = phases
    return [none, last - none, first - none, both - first - last + none]
