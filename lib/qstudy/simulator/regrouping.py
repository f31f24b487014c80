"""Moves one-wire gates to the neighbouring block in which they cost less."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

from qstudy.circuits.gate_list import Gate
from qstudy.simulator.forms import products_of
from qstudy.simulator.fusion import Block
from qstudy.simulator.schedule import APPLY, DIAGONAL, Step


def regroup(steps: Sequence[Step], depends_on_input: Sequence[bool]) -> None:
    """Hand each block's closing gates to the next block on their wire, if this block becomes
    cheaper and that one no dearer. Gates with inputs stay, or that block would be built per sample.
    """
    following: dict[int, Block] = {}
    for step in reversed(steps):
        if step.kind == DIAGONAL:
            following.clear()
        elif step.kind == APPLY and step.block:
            _hand_on(step.block, following, depends_on_input)
            following |= dict.fromkeys(step.block.wires, step.block)


def _hand_on(
    block: Block, following: Mapping[int, Block], depends_on_input: Sequence[bool]
) -> None:
    closing = [*takewhile(lambda gate: len(gate.wires) == 1, reversed(block.gates))][::-1]
    moving: dict[int, list[Gate]] = {}
    for wire in following.keys() & {gate.wires[0] for gate in closing}:
        own, later = [gate for gate in closing if gate.wires == (wire,)], following[wire]
        if any(gate.angle is not None and depends_on_input[gate.angle] for gate in own):
            continue
        if products_of(Block(later.wires, own + later.gates)) <= products_of(later):
            moving[wire] = own
    if not moving:
        return
    staying = block.gates[: -len(closing)] + [own for own in closing if own.wires[0] not in moving]
    if products_of(Block(block.wires, staying)) < products_of(block):
        block.gates = staying
        for wire, own in moving.items():
            following[wire].gates[:0] = own
