"""Compiled: a run of diagonal gates as one pass over the state, and its gradient.

The run's phase is a quadratic form in the bits of the index. Its coefficients lie in a triangle:
row k has one for bit k with each lower bit, then one for bit k alone. The constant follows.

The indices form a tree, in which a parent is its child without the lowest set bit. A second
triangle holds the path from the root: row k belongs to the index whose lowest set bit is k, with
an entry for each lower bit and then one for that index itself.
"""

from typing import Any

from qstudy.simulator.lanes import (
    add_to,
    clear,
    conj,
    inlined,
    kernel,
    load,
    lowest_bit,
    select_lanes,
    splat,
    store,
)
from qstudy.simulator.phasors import set_phasor
from qstudy.simulator.plan import Array
from qstudy.simulator.reals import (
    add_to_row,
    filled,
    imag_part,
    load_row,
    real_part,
)


def scratch_vectors(size: int) -> int:
    """Room for the coefficients, their phasors and the path."""
    return 3 * _row(size.bit_length())


@inlined
def _row(bit: int) -> int:
    return bit * (bit + 1) >> 1


@inlined
def _lane_coefficients(phase: Any, outer: int, like: Array) -> Any:
    """The phase's coefficient, or 0 where one of its wires outside the memory index is 0."""
    if outer & phase.outer_mask != phase.outer_mask:
        return filled(like, 0.0)
    if not phase.lane_mask:
        return filled(like, phase.coefficient)
    zero, lowest = splat(like, 0, 0), phase.lane_mask & -phase.lane_mask
    is_set = select_lanes(lowest, splat(like, 1, 0), zero)
    if phase.lane_mask != lowest:
        is_set = select_lanes(phase.lane_mask - lowest, is_set, zero)
    return real_part(is_set) * phase.coefficient


@inlined
def _turn_quartet(state: Array, index: int, phasors: tuple[Any, ...]) -> None:
    for place in range(4):
        store(state, index + place, phasors[place] * load(state, index + place))


@kernel
def turn_phases(
    phases: Array,
    step: Any,
    outer: int,
    values: Array,
    scratch: Array,
    state: Array,
    costate: Array,
) -> None:
    """Apply the run to the state or, given a costate, undo it on both."""
    bits = lowest_bit(step.size)
    slots, table, path = _row(bits) + 1, _row(bits + 1), 2 * _row(bits + 1)
    clear(scratch, 0, slots)
    for number in range(step.first_mask, step.second_mask):
        phase = phases[number]
        angle = load_row(values, phase.angle) if phase.angle >= 0 else filled(values, 1.0)
        add_to_row(scratch, phase.slot, _lane_coefficients(phase, outer, values) * angle)
    for slot in range(slots):
        set_phasor(scratch, slot, -1.0 if len(costate) else 1.0, scratch, table + slot)

    own, level = path + _row(bits), bits
    for bit in range(bits):
        store(scratch, own + bit, load(scratch, table + _row(bit) + bit))
    store(scratch, own + bits, load(scratch, table + slots - 1))
    for index in range(0, step.size, 4):
        if index:
            level, above = lowest_bit(index), lowest_bit(index & index - 1 | step.size)
            own, parent = path + _row(level), path + _row(above)
            for bit in range(level):
                coupling = load(scratch, table + _row(level) + bit)
                store(scratch, own + bit, load(scratch, parent + bit) * coupling)
            phasor = load(scratch, parent + above) * load(scratch, parent + level)
            store(scratch, own + level, phasor)
        none, second = load(scratch, own + level), load(scratch, own + 1)
        low = none * load(scratch, own)
        quartet = none, low, none * second, low * (second * load(scratch, table + 1))
        _turn_quartet(state, index, quartet)
        if len(costate):
            _turn_quartet(costate, index, quartet)


@inlined
def _overlap(state: Array, costate: Array, index: int) -> Any:
    return load(costate, index) * conj(load(state, index))


@kernel
def differentiate_phases(
    phases: Array,
    step: Any,
    outer: int,
    scratch: Array,
    state: Array,
    costate: Array,
    adjoints: Array,
) -> None:
    """A coefficient's gradient is the sum of Im(costate conj(state)) where its bits are set.

    Going down the indices, each comes after all its children, and hands its sums to its parent.
    """
    bits = lowest_bit(step.size)
    path = _row(bits + 1)
    clear(scratch, 0, 2 * path)
    for index in range(step.size - 4, -1, -4):
        level = lowest_bit(index | step.size)
        own, both = path + _row(level), _overlap(state, costate, index + 3)
        low, high = _overlap(state, costate, index + 1) + both, _overlap(state, costate, index + 2)
        total = load(scratch, own + level) + (_overlap(state, costate, index) + high + low)
        add_to(scratch, 1, both)
        add_to(scratch, own, low)
        add_to(scratch, own + 1, high + both)
        if index == 0:
            for bit in range(bits):
                store(scratch, _row(bit) + bit, load(scratch, own + bit))
            store(scratch, _row(bits), total)
            break
        above = lowest_bit(index & index - 1 | step.size)
        parent = path + _row(above)
        for bit in range(level):
            add_to(scratch, _row(level) + bit, load(scratch, own + bit))
            add_to(scratch, parent + bit, load(scratch, own + bit))
        add_to(scratch, parent + level, total)
        add_to(scratch, parent + above, total)
        clear(scratch, own, own + level + 1)
    for number in range(step.first_mask, step.second_mask):
        phase = phases[number]
        if phase.angle >= 0:
            slope = imag_part(load(scratch, phase.slot))
            add_to_row(adjoints, phase.angle, _lane_coefficients(phase, outer, adjoints) * slope)
