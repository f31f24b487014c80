"""Compiled: takes a tile's state through the steps of a plan, and back with its costate."""

from qstudy.simulator.lanes import (
    clear,
    conj,
    flip_lanes,
    fma,
    inlined,
    kernel,
    lane_count,
    load,
    real_at,
    select_lanes,
    splat,
    store,
)
from qstudy.simulator.plan import Array
from qstudy.simulator.products import add_overlap, apply, next_index
from qstudy.simulator.schedule import APPLY, GROW

# The backward pass reads each amplitude four times; this many quartets stay in the nearest cache.
STRIP = 16


@kernel
def prepare(amplitudes: Array, values: Array, lane_bits: int, state: Array) -> bool:
    """Write the starting state, and say whether every sample's has length one."""
    clear(state, 0, max(len(amplitudes), 1))
    is_normalised = True
    for sample in range(values.shape[1]):
        state[sample << lane_bits] = 1
        length = 0.0 if len(amplitudes) else 1.0
        for index in range(len(amplitudes)):
            amplitude = values[amplitudes[index], sample]
            state[real_at(state, index, sample << lane_bits)] = amplitude
            length += amplitude * amplitude
        is_normalised &= abs(length - 1) < 1e-4
    return is_normalised


@kernel
def unprepare(amplitudes: Array, costate: Array, lane_bits: int, adjoints: Array) -> None:
    for index in range(len(amplitudes)):
        for sample in range(lane_count(costate) >> lane_bits):
            slope = costate[real_at(costate, index, sample << lane_bits)]
            adjoints[amplitudes[index], sample] += slope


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
def _swap(state: Array, size: int, memory_mask: int, lane_mask: int) -> None:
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
def advance(steps: Array, blocks: Array, matrices: Array, state: Array) -> None:
    for step in steps:
        base = 16 * step.block
        if step.kind == APPLY:
            apply(matrices, base, blocks[step.block], False, state, 0, step.size // 4, step)
        elif step.kind == GROW:
            up, down = load(matrices, base), load(matrices, base + 4)
            for index in range(step.size):
                rest = load(state, index)
                store(state, index, up * rest)
                store(state, index + step.size, down * rest)
        else:
            _swap(state, step.size, step.first_mask, step.second_mask)


@kernel
def retreat(
    steps: Array,
    blocks: Array,
    matrices: Array,
    state: Array,
    costate: Array,
    overlaps: Array,
    inverse: Array,
) -> None:
    """Undo every step on state and costate, adding their overlap after each block."""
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
        else:
            _swap(state, step.size, high, low)
            _swap(costate, step.size, high, low)
