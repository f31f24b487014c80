"""Rewrites of a gate list that save work and keep every result."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from qstudy.circuits.gate_list import Gate, GateList
from qstudy.circuits.gates import DIAGONAL


class Term(NamedTuple):
    """The operator coefficient X^flips Z^signs, with one bit per wire in each mask."""

    measurement: int
    coefficient: complex
    flips: int
    signs: int


class Trimmed(NamedTuple):
    gates: list[Gate]
    terms: list[Term]  # to measure after them
    wires: set[int]


@dataclass
class Block:
    """Gates that act as one matrix: 2 x 2 on one wire or 4 x 4 on two."""

    wires: tuple[int, ...]
    gates: list[Gate] = field(default_factory=list)


def pauli_terms(circuit: GateList) -> list[Term]:
    terms = []
    for index, measurement in enumerate(circuit.measurements):
        for coefficient, word, wires in measurement.terms:
            letters = list(zip(word, wires, strict=True))
            flips = sum(1 << wire for letter, wire in letters if letter in "XY")
            signs = sum(1 << wire for letter, wire in letters if letter in "YZ")
            terms.append(Term(index, coefficient * 1j ** word.count("Y"), flips, signs))
    return terms


def trim(circuit: GateList) -> Trimmed:
    """Drop gates that no measurement can see, and fold closing CX and CZ into the observables."""
    terms = pauli_terms(circuit)
    needed = {wire for measurement in circuit.measurements for wire in measurement.wires}
    # Wires on which a gate can no longer be moved to the end of the circuit.
    closed = {wire for m in circuit.measurements if m.kind != "expval" for wire in m.wires}
    kept = []
    for gate in reversed(circuit.gates):
        if needed.isdisjoint(gate.wires):
            continue
        is_closing = closed.isdisjoint(gate.wires)
        if is_closing and gate.name in DIAGONAL:
            mask = sum(1 << wire for wire in gate.wires)
            if not any(term.flips & mask for term in terms):
                continue
        needed.update(gate.wires)
        if is_closing and gate.name in ("CX", "CZ"):
            terms = [_conjugate(term, gate) for term in terms]
        else:
            closed.update(gate.wires)
            kept.append(gate)
    return Trimmed(kept[::-1], terms, needed | set(circuit.preparation.wires))


def _conjugate(term: Term, gate: Gate) -> Term:
    control, target = gate.wires
    flips_control, flips_target = term.flips >> control & 1, term.flips >> target & 1
    if gate.name == "CX":
        return term._replace(
            flips=term.flips ^ flips_control << target,
            signs=term.signs ^ (term.signs >> target & 1) << control,
        )
    return term._replace(
        coefficient=term.coefficient * (-1) ** (flips_control & flips_target),
        signs=term.signs ^ flips_control << target ^ flips_target << control,
    )


def fuse(
    gates: Sequence[Gate], wires: Sequence[int], present: Collection[int]
) -> tuple[dict[int, Block], list[Block]]:
    """Group gates into each wire's opening one-wire block and a sequence of two-wire blocks.

    Wires in `present` are in the state from the start, so their opening gates join a pair.
    """
    openings = {wire: Block((wire,)) for wire in wires}
    latest = dict(openings)
    pairs = []

    def begin_pair(pair: tuple[int, ...]) -> None:
        block = Block(pair)
        pairs.append(block)
        for wire in pair:
            latest[wire] = block
            if wire in present and wire in openings:
                block.gates += openings.pop(wire).gates

    for gate in gates:
        if latest[gate.wires[0]] is not latest[gate.wires[-1]]:
            begin_pair(gate.wires)
        latest[gate.wires[0]].gates.append(gate)

    loose = [wire for wire in present if wire in openings and openings[wire].gates]
    if len(loose) % 2:
        loose.append(next(wire for wire in wires if wire != loose[-1]))
    for pair in zip(loose[::2], loose[1::2], strict=True):
        begin_pair(pair)
    for block in pairs:  # each wire's gates side by side, between the gates on both
        stretches = groupby(block.gates, lambda gate: len(gate.wires))
        block.gates = [gate for _, own in stretches for gate in _by_wire(list(own))]
    return {wire: block for wire, block in openings.items() if wire not in present}, pairs


def _by_wire(gates: list[Gate]) -> list[Gate]:
    return sorted(gates, key=lambda gate: gate.wires) if len(gates[0].wires) == 1 else gates
