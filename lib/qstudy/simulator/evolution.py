"""Compiled: takes a tile's state through the steps of a plan, and back with its costate."""

from qstudy.simulator.diagonals import differentiate_phases, turn_phases
from qstudy.simulator.lanes import (
    VECTOR_BYTES,
    conj,
    flip_lanes,
    fma,
    inlined,
    kernel,
    load,
    select_lanes,
    splat,
    store,
)
from qstudy.simulator.plan import Array
from qstudy.simulator.products import add_overlap, apply, next_index
from qstudy.simulator.reals import add_to_row, all_within, filled, load_row, real_part, to_complex
from qstudy.simulator.schedule import APPLY, GROW, SWAP
from qstudy.simulator.workspace import Workspace

# The backward pass reads each amplitude four times; this many quartets stay in the nearest cache.
STRIP = 1024 // VECTOR_BYTES


@kernel
def prepare(amplitudes: Array, values: Array, lane_bits: int, state: Array) -> bool:
    """Write the starting state, and say whether every sample's has length one."""
    wires_in_lanes, zero, length = (1 << lane_bits) - 1, splat(state, 0, 0), filled(values, 0.0)
    store(state, 0, select_lanes(wires_in_lanes, zero, splat(state, 1, 0)))
    for index in range(len(amplitudes)):
        amplitude = load_row(values, amplitudes[index])
        number = to_complex(state, amplitude, filled(values, 0.0))
        store(state, index, select_lanes(wires_in_lanes, zero, number))
        length = length + amplitude * amplitude
    return len(amplitudes) == 0 or all_within(length - 1.0, 1e-4)


@kernel
def unprepare(amplitudes: Array, costate: Array, lane_bits: int, adjoints: Array) -> None:
    for index in range(len(amplitudes)):
        slope = select_lanes((1 << lane_bits) - 1, splat(costate, 0, 0), load(costate, index))
        add_to_row(adjoints, amplitudes[index], real_part(slope))


@inlined
def _swap_lanes(state: Array, size: int, memory_mask: int, lane_mask: int) -> None:
    index = 0
    for _ in range(size // 2):
        a, b = load(state, index), load(state, index + memory_mask)
        crossing = flip_lanes(select_lanes(lane_mask, a, b), lane_mask)
        store(state, index, select_lanes(lane_mask, crossing, a))
        store(state, index + memory_mask, select_lanes(lane_mask, b, crossing))
        index = next_index(index, memory_mask)


@kernel
def swap_bits(state: Array, size: int, memory_mask: int, lane_mask: int) -> None:
    """With a constant mask, the selections and the flip become single shuffles."""
    if lane_mask == 1:
        _swap_lanes(state, size, memory_mask, 1)
    elif lane_mask == 2:
        _swap_lanes(state, size, memory_mask, 2)
    elif lane_mask == 4:
        _swap_lanes(state, size, memory_mask, 4)
    else:
        _swap_lanes(state, size, memory_mask, 8)


@kernel
def _shrink(
    matrices: Array, base: int, state: Array, costate: Array, size: int, overlaps: Array
) -> None:
    """Undo a GROW step, by projecting its wire onto the state that the wire joined in."""
    up, down = load(matrices, base), load(matrices, base + 4)
    with_up = with_down = splat(state, 0, 0)
    for index in range(size):
        rest = fma(conj(down), load(state, index + size), conj(up) * load(state, index))
        co_up, co_down = load(costate, index), load(costate, index + size)
        with_up, with_down = fma(conj(co_up), rest, with_up), fma(conj(co_down), rest, with_down)
        store(state, index, rest)
        store(costate, index, fma(conj(down), co_down, conj(up) * co_up))
    for at in (base, base + 4):
        store(overlaps, at, fma(load(matrices, at), with_up, load(overlaps, at)))
        store(overlaps, at + 1, fma(load(matrices, at), with_down, load(overlaps, at + 1)))


@kernel
def advance(
    steps: Array, blocks: Array, phases: Array, outer: int, memory: Workspace, state: Array
) -> None:
    """`outer` holds the bits of the position that a sweep keeps fixed."""
    matrices = memory.matrices
    for number in range(len(steps)):
        step = steps[number]
        base = 16 * step.block
        if step.kind == APPLY:
            block, count = blocks[step.block], step.size // 4
            apply(matrices, base, block, False, state, 0, count, step)
        elif step.kind == GROW:
            up, down = load(matrices, base), load(matrices, base + 4)
            for index in range(step.size):
                rest = load(state, index)
                store(state, index, up * rest)
                store(state, index + step.size, down * rest)
        elif step.kind == SWAP:
            swap_bits(state, step.size, step.first_mask, step.second_mask)
        else:
            turn_phases(phases, step, outer, memory.values, memory.scratch, state, state[:0])


@kernel
def retreat(
    steps: Array,
    blocks: Array,
    phases: Array,
    outer: int,
    memory: Workspace,
    state: Array,
    costate: Array,
) -> None:
    """Undo every step on state and costate, adding their overlap after each block."""
    matrices, overlaps, inverse = memory.matrices, memory.overlaps, memory.scratch
    for number in range(len(steps) - 1, -1, -1):
        step = steps[number]
        base, high, low = 16 * step.block, step.first_mask, step.second_mask
        if step.kind == APPLY:
            for entry in range(16):
                store(inverse, entry, conj(load(matrices, base + entry % 4 * 4 + entry // 4)))
            block, count, index = blocks[step.block], min(STRIP, step.size // 4), 0
            while index < step.size:
                if block.trainable:
                    add_overlap(block, state, costate, index, count, step, overlaps)
                apply(inverse, 0, block, True, state, index, count, step)
                index = apply(inverse, 0, block, True, costate, index, count, step)
        elif step.kind == GROW:
            _shrink(matrices, base, state, costate, step.size, overlaps)
        elif step.kind == SWAP:
            swap_bits(state, step.size, high, low)
            swap_bits(costate, step.size, high, low)
        else:
            differentiate_phases(
                phases, step, outer, memory.scratch, state, costate, memory.adjoints
            )
            turn_phases(phases, step, outer, memory.values, memory.scratch, state, costate)
