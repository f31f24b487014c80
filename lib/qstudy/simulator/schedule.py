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
from qstudy.simulator.diagonal_runs import DiagonalRun, split_at_diagonal_runs
from qstudy.simulator.forms import products_of
from qstudy.simulator.fusion import Block, fuse

GROW, APPLY, SWAP, DIAGONAL = range(4)
BLOCK_COST, PHASOR_COST = 24, 4  # in vectors passed through a paired block


class Phase(NamedTuple):
    """Turns the amplitudes whose position has all these bits set, by coefficient times angle."""

    memory_mask: int  # at most two bits
    lane_mask: int
    outer_mask: int  # the bits that a sweep holds fixed
    angle: int | None  # a node; without one the angle is 1
    coefficient: float


class Step(NamedTuple):
    kind: int
    size: int  # vectors in the state before the step
    first_mask: int = 0  # APPLY: memory bits of the two wires. SWAP: a memory bit and a lane bit
    second_mask: int = 0
    block: Block | None = None
    phases: tuple[Phase, ...] = ()  # of a DIAGONAL step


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
    with_diagonals: bool = True,
) -> Schedule:
    """Runs of diagonal gates become steps of their own, if that is cheaper."""
    entangled = [wire for gate in gates if len(gate.wires) == 2 for wire in gate.wires]
    spare = range(len(needed) - least, 0)  # idle wires, since a block needs two beside the lanes
    wires = list(dict.fromkeys([*prepared, *entangled, *sorted(needed), *spare]))
    lanes = wires[max(len(wires) - wires_in_lanes, len(prepared), 2) :]
    in_blocks = _schedule([gates], [], wires, prepared, lanes)
    if not with_diagonals:
        return in_blocks
    segments, runs = split_at_diagonal_runs(gates, least_pairs=len(needed) + 1)
    if not runs:
        return in_blocks
    return min(in_blocks, _schedule(segments, runs, wires, prepared, lanes), key=_cost)


def _cost(order: Schedule) -> int:
    cost = 0
    for step in order.steps:
        if step.kind == DIAGONAL:
            cost += 2 * step.size + PHASOR_COST * step.size.bit_length() ** 2 // 2
        elif step.block:
            cost += products_of(step.block) * step.size // 2 + BLOCK_COST
        else:
            cost += step.size // 2
    return cost


def _schedule(
    segments: Sequence[Sequence[Gate]],
    runs: Sequence[DiagonalRun],
    wires: Sequence[int],
    prepared: Sequence[int],
    first_lanes: Sequence[int],
) -> Schedule:
    """There is a run between each segment and the next."""
    memory, lanes = list(reversed(prepared)), list(first_lanes)
    openings, pairs = fuse(segments[0], wires, present=[*prepared, *lanes])
    work: list[Block | DiagonalRun] = [*_narrow_first(pairs, prepared)]
    for run, segment in zip(runs, segments[1:], strict=True):
        work += [run, *fuse(segment, wires, present=wires)[1]]
    uses = _queues([block for block in work if isinstance(block, Block)])
    steps = []

    def grow(joining: Sequence[int]) -> None:
        for wire in joining:
            if wire in openings:
                steps.append(Step(GROW, 1 << len(memory), block=openings.pop(wire)))
                memory.append(wire)

    def mask(place: list[int], chosen: Sequence[int]) -> int:
        return sum(1 << place.index(wire) for wire in chosen if wire in place)

    for block in work:
        if not isinstance(block, Block):
            grow(wires)
            phases = (
                Phase(mask(memory, on), mask(lanes, on), 0, angle, coefficient)
                for on, angle, coefficient in block
            )
            steps.append(Step(DIAGONAL, 1 << len(memory), phases=tuple(phases)))
            continue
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
