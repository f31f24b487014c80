"""Compiled: multiplies gates into block matrices, and takes gradients back through them.

Entry (r, c) of block b is vector 16 b + 4 r + c of a buffer, for 2 x 2 blocks too.
"""

from typing import Any

from qstudy.simulator.lanes import (
    conj,
    fma,
    fma_real,
    inlined,
    kernel,
    lane_count,
    load,
    splat,
    store,
    swap_parts,
)
from qstudy.simulator.plan import Array


@inlined
def _part(shapes: Array, shape: int, row: int, side: int, part: int) -> Any:
    return splat(shapes, shapes[shape, row, side, part, 0], shapes[shape, row, side, part, 1])


@inlined
def _entry(shapes: Array, shape: int, row: int, side: int, phasor: Any) -> Any:
    total = fma_real(phasor, _part(shapes, shape, row, side, 1), _part(shapes, shape, row, side, 0))
    return fma_real(swap_parts(phasor), _part(shapes, shape, row, side, 2), total)


@inlined
def _two_by_two(shapes: Array, shape: int, row: int, other: int, phasor: Any) -> tuple[Any, ...]:
    return (
        _entry(shapes, shape, row, 0, phasor),
        _entry(shapes, shape, row, 1, phasor),
        _entry(shapes, shape, other, 1, phasor),
        _entry(shapes, shape, other, 0, phasor),
    )


@inlined
def _mix(buffer: Array, first: int, second: int, stride: int, count: int, matrix: Any) -> None:
    """Apply a 2 x 2 matrix to two rows, or two columns, of a block."""
    for step in range(count):
        x, y = load(buffer, first + step * stride), load(buffer, second + step * stride)
        store(buffer, first + step * stride, fma(matrix[1], y, matrix[0] * x))
        store(buffer, second + step * stride, fma(matrix[3], y, matrix[2] * x))


@kernel
def build(block: Any, base: int, factors: Array, shapes: Array, phasors: Array, out: Array) -> None:
    for entry in range(16):
        store(out, base + entry, splat(out, entry % 5 == 0, 0))
    for index in range(block.start, block.stop):
        factor = factors[index]
        for row in range(block.rank):
            other = row ^ factor.partner
            if row < other:
                gate = _two_by_two(shapes, factor.shape, row, other, load(phasors, index))
                _mix(out, base + 4 * row, base + 4 * other, 1, block.rank, gate)


@kernel
def differentiate(
    block: Any,
    base: int,
    factors: Array,
    shapes: Array,
    phasors: Array,
    overlaps: Array,
    scratch: Array,
    lane_bits: int,
    adjoints: Array,
) -> None:
    """Add each angle's gradient to `adjoints`, from M = state costate^H just after the block.

    A gate U = C + cos(f t) A + sin(f t) B has dU/dt = f B U, so its gradient is f Re Tr(B M).
    U^H M U then is the same overlap one gate earlier.
    """
    for index in range(block.stop - 1, block.start - 1, -1):
        factor = factors[index]
        if factor.angle >= 0:
            own = across = splat(overlaps, 0, 0)
            for row in range(block.rank):
                diagonal, partner = base + 5 * row, base + 4 * (row ^ factor.partner) + row
                own = fma(_part(shapes, factor.shape, row, 0, 2), load(overlaps, diagonal), own)
                across = fma(
                    _part(shapes, factor.shape, row, 1, 2), load(overlaps, partner), across
                )
            store(scratch, 0, own + across)
            if lane_bits:
                for lane in range(lane_count(scratch)):
                    adjoints[factor.angle, lane >> lane_bits] += factor.frequency * scratch[lane]
            else:  # the same loop, in the form that vectorises
                for lane in range(lane_count(scratch)):
                    adjoints[factor.angle, lane] += factor.frequency * scratch[lane]
        for row in range(block.rank if index > block.start else 0):
            other = row ^ factor.partner
            if row < other:
                a, b, c, d = _two_by_two(shapes, factor.shape, row, other, load(phasors, index))
                inverse = conj(a), conj(c), conj(b), conj(d)
                _mix(overlaps, base + 4 * row, base + 4 * other, 1, block.rank, inverse)
                _mix(overlaps, base + row, base + other, 4, block.rank, (a, c, b, d))
