"""Moves one-wire gates to the neighbouring block in which they cost less."""

from collections.abc import Sequence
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
        if step.kind != APPLY or not (block := step.block):
            continue
        closing = [*takewhile(lambda gate: len(gate.wires) == 1, reversed(block.gates))][::-1]
        moving: dict[int, list[Gate]] = {}
        for wire in following.keys() & block.wires:
            own, later = [gate for gate in closing if gate.wires == (wire,)], following[wire]
            has_inputs = any(g.angle is not None and depends_on_input[g.angle] for g in own)
            joined = Block(later.wires, own + later.gates)
            if not has_inputs and products_of(joined) <= products_of(later):
                moving[wire] = own
        staying = [gate for gate in closing if gate.wires[0] not in moving]
        rest = Block(block.wires, block.gates[: len(block.gates) - len(closing)] + staying)
        if products_of(rest) < products_of(block):
            block.gates = rest.gates
            for wire, own in moving.items():
                following[wire].gates[:0] = own
        following |= dict.fromkeys(block.wires, block)
