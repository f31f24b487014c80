"""Groups the steps on a large state into sweeps, each of which touches few bits of the index.

A sweep takes the state in pieces that fit the cache: the amplitudes that differ in those bits
alone. Pieces are independent, so threads can share them.
"""

from collections.abc import Sequence
from typing import NamedTuple

from qstudy.simulator.schedule import APPLY, DIAGONAL, GROW, SWAP, Step

CONTIGUOUS_BITS = 3  # the lowest bits are in every sweep, so that memory is read in runs
LOOKAHEAD = 64  # steps that a sweep may pass over
_LANE_SHIFT = 32


class Sweep(NamedTuple):
    first_step: int
    last_step: int
    inner_mask: int  # the bits that vary within a piece
    size_before: int  # vectors in the whole state


def into_sweeps(steps: Sequence[Step], inner_bits: int) -> tuple[list[Step], list[Sweep]]:
    """The steps in a new order and with the masks and sizes of a piece, and the sweeps.

    The state starts as one vector.
    """
    pending, size = list(steps), 1
    ordered, sweeps = list[Step](), list[Sweep]()
    while pending:
        taken, pending, mask = _take(pending, inner_bits)
        size_after = size << sum(step.kind == GROW for step in taken)
        while mask.bit_count() < inner_bits:
            mask |= mask + 1
        mask &= size_after - 1
        sweeps.append(Sweep(len(ordered), len(ordered) + len(taken), mask, size))
        for step in taken:
            ordered.append(_in_piece(step, mask, 1 << (mask & size - 1).bit_count()))
            if step.kind == GROW:
                size *= 2
    return ordered, sweeps


def _take(steps: list[Step], inner_bits: int) -> tuple[list[Step], list[Step], int]:
    """The steps of the next sweep, the others, and the bits that the sweep needs."""
    taken, passed = list[Step](), list[Step]()
    mask, waiting = (1 << CONTIGUOUS_BITS) - 1, 0
    for number, step in enumerate(steps):
        bits = touched = step.size if step.kind == GROW else step.first_mask
        if step.kind == APPLY:
            bits = touched = bits | step.second_mask
        elif step.kind == SWAP:
            touched |= step.second_mask << _LANE_SHIFT
        fits = (mask | bits).bit_count() <= inner_bits and not touched & waiting
        is_barrier = step.kind in (GROW, DIAGONAL)
        if len(passed) == LOOKAHEAD or (is_barrier and (passed or not fits)):
            return taken, passed + steps[number:], mask
        if fits:
            taken.append(step)
            mask |= bits
        else:
            passed.append(step)
            waiting |= touched
    return taken, passed, mask


def _in_piece(step: Step, inner_mask: int, size: int) -> Step:
    def inner(mask: int) -> int:
        bits = (1 << bit for bit in range(mask.bit_length()) if (mask & inner_mask) >> bit & 1)
        return sum(1 << (inner_mask & bit - 1).bit_count() for bit in bits)

    phases = (
        own._replace(memory_mask=inner(own.memory_mask), outer_mask=own.memory_mask & ~inner_mask)
        for own in step.phases
    )
    second = inner(step.second_mask) if step.kind == APPLY else step.second_mask
    return Step(step.kind, size, inner(step.first_mask), second, step.block, tuple(phases))
