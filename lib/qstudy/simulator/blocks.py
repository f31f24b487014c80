"""Compiled: multiplies gates into block matrices, and takes gradients back through them.

Entry (r, c) of block b is vector 16 b + 4 r + c of a buffer, for 2 x 2 blocks too.
"""

from typing import Any

from qstudy.simulator.forms import PHASE, X_AXIS, Y_AXIS, Z_AXIS
from qstudy.simulator.lanes import (
    clear,
    conj,
    fma,
    fma_real,
    inlined,
    kernel,
    load,
    splat,
    store,
    swap_parts,
)
from qstudy.simulator.plan import Array
from qstudy.simulator.reals import add_to_row, filled, imag_part, real_part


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


@inlined
def _run_matrix(factors: Array, start: int, stop: int, phasors: Array) -> tuple[Any, ...]:
    """The product of rotations on one wire, row by row."""
    a = d = splat(phasors, 1, 0)
    b = c = zero = splat(phasors, 0, 0)
    for index in range(start, stop):
        axis, phasor = factors[index].axis, load(phasors, index)
        if axis >= Z_AXIS:
            c, d = phasor * c, phasor * d
            if axis == Z_AXIS:
                a, b = conj(phasor) * a, conj(phasor) * b
        else:
            unit = splat(phasors, 0, -1) if axis == X_AXIS else splat(phasors, 1, 0)
            lower = fma_real(swap_parts(phasor), unit, zero)
            upper = zero - conj(lower)
            a, c = fma_real(phasor, a, upper * c), fma_real(phasor, c, lower * a)
            b, d = fma_real(phasor, b, upper * d), fma_real(phasor, d, lower * b)
    return a, b, c, d


@kernel
def _multiply(
    factors: Array,
    start: int,
    shapes: Array,
    phasors: Array,
    rank: int,
    out: Array,
    base: int,
    is_undoing: bool,
) -> None:
    """Replace M by U M, or by U^H M U, where U is the gate or the run that begins at `start`."""
    factor = factors[start]
    a, b, c, d = _run_matrix(factors, start, start + factor.run, phasors)
    phasor = load(phasors, start) if factor.angle >= 0 else a
    for row in range(rank):
        other = row ^ factor.partner
        if row > other:
            continue
        if not factor.run:
            a, b, c, d = _two_by_two(shapes, factor.shape, row, other, phasor)
        if is_undoing:
            _mix(out, base + row, base + other, 4, rank, (a, c, b, d))
        left = (conj(a), conj(c), conj(b), conj(d)) if is_undoing else (a, b, c, d)
        _mix(out, base + 4 * row, base + 4 * other, 1, rank, left)


@kernel
def build(block: Any, base: int, factors: Array, shapes: Array, phasors: Array, out: Array) -> None:
    for entry in range(4 * block.rank):
        store(out, base + entry, splat(out, entry % 5 == 0, 0))
    index = block.start
    while index < block.stop:
        _multiply(factors, index, shapes, phasors, block.rank, out, base, False)
        index += max(factors[index].run, 1)


@inlined
def _differentiate_run(
    factors: Array,
    start: int,
    phasors: Array,
    rank: int,
    overlaps: Array,
    base: int,
    adjoints: Array,
) -> None:
    """A rotation about a Pauli P has the gradient Im Tr(P M) / 2. Undoing it turns those three
    numbers as it turns a Bloch vector, so the rest of M can stay as it is."""
    identity = x = y = z = filled(adjoints, 0.0)
    for row in range(rank):
        other = row ^ factors[start].partner
        if row < other:
            up, down = load(overlaps, base + 5 * row), load(overlaps, base + 5 * other)
            upper = load(overlaps, base + 4 * row + other)
            lower = load(overlaps, base + 4 * other + row)
            identity, z = identity + imag_part(up + down), z + imag_part(up - down)
            x, y = x + imag_part(upper + lower), y + real_part(upper - lower)
    for index in range(start + factors[start].run - 1, start - 1, -1):
        axis, phasor = factors[index].axis, load(phasors, index)
        if axis != PHASE:
            phasor = phasor * phasor
        cosine, sine = real_part(phasor), imag_part(phasor)
        if axis == X_AXIS:
            slope, y, z = x, cosine * y + sine * z, cosine * z - sine * y
        elif axis == Y_AXIS:
            slope, z, x = y, cosine * z + sine * x, cosine * x - sine * z
        else:
            slope, x, y = z, cosine * x + sine * y, cosine * y - sine * x
        if axis == PHASE:
            slope = slope - identity
        add_to_row(adjoints, factors[index].angle, slope * 0.5)


@kernel
def differentiate(
    block: Any,
    base: int,
    factors: Array,
    shapes: Array,
    phasors: Array,
    overlaps: Array,
    adjoints: Array,
) -> None:
    """Add each angle's gradient to `adjoints`, from M = state costate^H just after the block.

    A gate U = C + cos(f t) A + sin(f t) B has dU/dt = f B U, so its gradient is f Re Tr(B M).
    U^H M U then is the same overlap one gate earlier. M is left at zero.
    """
    index = block.stop
    while index > block.start:
        index -= max(factors[index - 1].run, 1)
        factor = factors[index]
        if factor.run:
            _differentiate_run(factors, index, phasors, block.rank, overlaps, base, adjoints)
        elif factor.angle >= 0:
            own = across = splat(overlaps, 0, 0)
            for row in range(block.rank):
                diagonal, partner = base + 5 * row, base + 4 * (row ^ factor.partner) + row
                own = fma(_part(shapes, factor.shape, row, 0, 2), load(overlaps, diagonal), own)
                across = fma(
                    _part(shapes, factor.shape, row, 1, 2), load(overlaps, partner), across
                )
            add_to_row(adjoints, factor.angle, real_part(own + across) * factor.frequency)
        if factor.needs_undoing:
            _multiply(factors, index, shapes, phasors, block.rank, overlaps, base, True)
    clear(overlaps, base, base + 4 * block.rank)
