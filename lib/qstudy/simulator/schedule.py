"""Orders blocks into steps on the state, and decides where each wire's bit lives.

A wire joins the state only when a two-wire block first needs it, so early steps are small. With
few samples or a large state, the low bits of the lane number hold wires in place of samples. Such
a wire is swapped with a bit of the memory index before a block acts on it.
"""

import math
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from qstudy.circuits.gate_list import Gate
from qstudy.simulator.fusion import Block, fuse

GROW, APPLY, SWAP = range(3)


class Step(NamedTuple):
    kind: int
    size: int  # vectors in the state before the step
    first_mask: int = 0  # APPLY: memory bits of the two wires. SWAP: a memory bit and a lane bit
    second_mask: int = 0
    block: Block | None = None


class Schedule(NamedTuple):
    steps: list[Step]
    memory_wires: list[int]  # after the last step, least significant bit first
    lane_wires: list[int]


def _narrow_first(pairs: Sequence[Block], prepared: Sequence[int]) -> list[Block]:
    """Reorder blocks on different wires, to do all that can be done before a new wire joins."""
    queues = _queues(pairs)
    joined = set(prepared)
    ordered: list[Block] = []
    while len(ordered) < len(pairs):
        firsts = {queue[0] for queue in queues.values() if queue}
        ready = (n for n in sorted(firsts) if all(queues[w][0] == n for w in pairs[n].wires))
        block = min((pairs[n] for n in ready), key=lambda block: len({*block.wires} - joined))
        for wire in block.wires:
            queues[wire].popleft()
            joined.add(wire)
        ordered.append(block)
    return ordered


def _queues(pairs: Sequence[Block]) -> dict[int, deque[int]]:
    """For each wire, the numbers of the blocks on it."""
    queues = defaultdict[int, deque[int]](deque)
    for number, block in enumerate(pairs):
        for wire in block.wires:
            queues[wire].append(number)
    return queues


def schedule(
    gates: Sequence[Gate],
    needed: set[int],
    prepared: Sequence[int],
    wires_in_lanes: int,
    least: int = 2,
) -> Schedule:
    entangled = [wire for gate in gates if len(gate.wires) == 2 for wire in gate.wires]
    spare = range(len(needed) - least, 0)  # idle wires, since a block needs two beside the lanes
    wires = list(dict.fromkeys([*prepared, *entangled, *sorted(needed), *spare]))
    lanes = wires[max(len(wires) - wires_in_lanes, len(prepared), 2) :]
    memory = list(reversed(prepared))
    openings, pairs = fuse(gates, wires, present=[*prepared, *lanes])
    pairs = _narrow_first(pairs, prepared)
    uses = _queues(pairs)
    steps = []

    def grow(joining: Sequence[int]) -> None:
        for wire in joining:
            if wire in openings:
                steps.append(Step(GROW, 1 << len(memory), block=openings.pop(wire)))
                memory.append(wire)

    for block in pairs:
        grow(block.wires)
        for wire in block.wires:
            if wire in lanes:
                grow(wires)
                idle = max(
                    (other for other in memory if other not in block.wires),
                    key=lambda other: uses[other][0] if uses[other] else math.inf,
                )
                memory_bit, lane_bit = memory.index(idle), lanes.index(wire)
                steps.append(Step(SWAP, 1 << len(memory), 1 << memory_bit, 1 << lane_bit))
                memory[memory_bit], lanes[lane_bit] = wire, idle
            uses[wire].popleft()
        first, second = (1 << memory.index(wire) for wire in block.wires)
        steps.append(Step(APPLY, 1 << len(memory), first, second, block))
    grow(wires)
    return Schedule(steps, memory, lanes)
