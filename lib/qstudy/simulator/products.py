"""Compiled: the inner loops over quartets of amplitudes, for each form of block.

A quartet is the four amplitudes that differ in a block's two wires, whose masks are `high` and
`low`. Each loop takes `count` quartets from `index` on.
"""

from typing import Any

from qstudy.simulator.forms import CONTROLLED, DENSE, MONOMIAL, REAL
from qstudy.simulator.lanes import (
    add_real_overlap,
    conj,
    fma,
    fma_real,
    inlined,
    kernel,
    load,
    splat,
    store,
)
from qstudy.simulator.plan import Array


@inlined
def next_index(index: int, held_clear: int) -> int:
    return (index | held_clear) + 1 & ~held_clear


@inlined
def _offset(place: int, high: int, low: int) -> int:
    return (place >> 1) * high + (place & 1) * low


@inlined
def _offsets(places: Any, high: int, low: int) -> tuple[int, ...]:
    return (
        _offset(places[0], high, low),
        _offset(places[1], high, low),
        _offset(places[2], high, low),
        _offset(places[3], high, low),
    )


@inlined
def _gather(buffer: Array, index: int, offsets: tuple[int, ...]) -> tuple[Any, ...]:
    return (
        load(buffer, index + offsets[0]),
        load(buffer, index + offsets[1]),
        load(buffer, index + offsets[2]),
        load(buffer, index + offsets[3]),
    )


@inlined
def _scatter(buffer: Array, index: int, offsets: tuple[int, ...], values: tuple[Any, ...]) -> None:
    for place in range(4):
        store(buffer, index + offsets[place], values[place])


@inlined
def _corners(rows: Any, columns: Any, row: int, column: int) -> tuple[int, ...]:
    """Where the 2 x 2 matrix lies that starts at these places of `rows` and `columns`."""
    top, bottom, left, right = rows[row], rows[row + 1], columns[column], columns[column + 1]
    return 4 * top + left, 4 * top + right, 4 * bottom + left, 4 * bottom + right


@inlined
def _times(matrix: tuple[Any, ...], top: Any, bottom: Any) -> tuple[Any, Any]:
    return fma(matrix[1], bottom, matrix[0] * top), fma(matrix[3], bottom, matrix[2] * top)


@inlined
def _dot(matrix: Array, at: int, x: Any, is_real: bool) -> Any:
    a, b, c, d = _gather(matrix, at, (0, 1, 2, 3))
    if is_real:
        total = fma_real(b, x[1], fma_real(a, x[0], splat(matrix, 0, 0)))
        return fma_real(d, x[3], fma_real(c, x[2], total))
    return fma(d, x[3], fma(c, x[2], fma(b, x[1], a * x[0])))


@inlined
def _apply_full(
    matrix: Array, base: int, state: Array, index: int, count: int, step: Any, is_real: bool
) -> int:
    high, low = step.first_mask, step.second_mask
    offsets = 0, low, high, high + low
    for _ in range(count):
        x = _gather(state, index, offsets)
        y0, y1 = _dot(matrix, base, x, is_real), _dot(matrix, base + 4, x, is_real)
        y2, y3 = _dot(matrix, base + 8, x, is_real), _dot(matrix, base + 12, x, is_real)
        _scatter(state, index, offsets, (y0, y1, y2, y3))
        index = next_index(index, high | low)
    return index


@kernel
def apply(
    matrix: Array,
    base: int,
    block: Any,
    is_inverse: bool,
    state: Array,
    index: int,
    count: int,
    step: Any,
) -> int:
    """Multiply by the block's matrix, or by its inverse, at `base`; return the next index."""
    if block.form == REAL:
        return _apply_full(matrix, base, state, index, count, step, True)
    if block.form == DENSE:
        return _apply_full(matrix, base, state, index, count, step, False)
    high, low = step.first_mask, step.second_mask
    rows, columns = (block.columns, block.rows) if is_inverse else (block.rows, block.columns)
    a = _gather(matrix, base, _corners(rows, columns, 0, 0))
    b = _gather(matrix, base, _corners(rows, columns, 2, 2))
    sources, targets = _offsets(columns, high, low), _offsets(rows, high, low)
    if block.form == CONTROLLED:
        for _ in range(count):
            y0, y1 = _times(a, load(state, index + sources[0]), load(state, index + sources[1]))
            store(state, index + sources[0], y0)
            store(state, index + sources[1], y1)
            index = next_index(index, high | low)
    elif block.form == MONOMIAL:
        for _ in range(count):
            x = _gather(state, index, sources)
            _scatter(state, index, targets, (a[0] * x[0], a[3] * x[1], b[0] * x[2], b[3] * x[3]))
            index = next_index(index, high | low)
    else:
        for _ in range(count):
            x = _gather(state, index, sources)
            _scatter(state, index, targets, _times(a, x[0], x[1]) + _times(b, x[2], x[3]))
            index = next_index(index, high | low)
    return index


@inlined
def _add_one(x: Any, co: Any, total: Any, is_real: bool) -> Any:
    return add_real_overlap(x, co, total) if is_real else fma(conj(co), x, total)


@inlined
def _add_four(x: Any, co: Any, totals: Any, is_real: bool) -> tuple[Any, ...]:
    """The overlaps of two amplitudes with two of the costate, row by row."""
    return (
        _add_one(x[0], co[0], totals[0], is_real),
        _add_one(x[0], co[1], totals[1], is_real),
        _add_one(x[1], co[0], totals[2], is_real),
        _add_one(x[1], co[1], totals[3], is_real),
    )


@inlined
def _add_corners(overlaps: Array, base: int, corners: tuple[int, ...], totals: Any) -> None:
    for place in range(4):
        store(
            overlaps, base + corners[place], load(overlaps, base + corners[place]) + totals[place]
        )


@inlined
def _overlap_real(
    state: Array, costate: Array, first: int, count: int, step: Any, overlaps: Array
) -> None:
    """Two columns at a time, to fit the registers."""
    high, low, zero = step.first_mask, step.second_mask, splat(state, 0, 0)
    for half in range(2):
        top = bottom = (zero, zero, zero, zero)
        index = first
        for _ in range(count):
            x = _gather(state, index, (0, low, high, high + low))
            co = load(costate, index + half * high), load(costate, index + half * high + low)
            top, bottom = _add_four(x[:2], co, top, True), _add_four(x[2:], co, bottom, True)
            index = next_index(index, high | low)
        _add_corners(overlaps, 16 * step.block + 2 * half, (0, 1, 4, 5), top)
        _add_corners(overlaps, 16 * step.block + 2 * half, (8, 9, 12, 13), bottom)


@kernel
def add_overlap(
    block: Any, state: Array, costate: Array, first: int, count: int, step: Any, overlaps: Array
) -> None:
    """Add M = state costate^H. A gradient is Re Tr(dU U^H M), so a real block needs only the real
    part of M, and a paired one only the entries within each pair of rows.

    It goes a quarter of M at a time, since more sums would not fit 16 registers.
    """
    if block.form == REAL:
        return _overlap_real(state, costate, first, count, step, overlaps)
    zero, places = splat(state, 0, 0), block.rows
    high, low = step.first_mask, step.second_mask
    quarters = 4 if block.form == DENSE else 1 if block.form == CONTROLLED else 2
    for quarter in range(quarters):
        row = quarter % 2 * 2
        column = row if quarter < 2 else 2 - row  # the two on the diagonal come first
        top, bottom = _offset(places[row], high, low), _offset(places[row + 1], high, low)
        left, right = _offset(places[column], high, low), _offset(places[column + 1], high, low)
        totals, index = (zero, zero, zero, zero), first
        for _ in range(count):
            x = load(state, index + top), load(state, index + bottom)
            co = load(costate, index + left), load(costate, index + right)
            totals = _add_four(x, co, totals, False)
            index = next_index(index, high | low)
        _add_corners(overlaps, 16 * step.block, _corners(places, places, row, column), totals)
    return None
