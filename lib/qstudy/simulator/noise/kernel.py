"""The compiled interpreter of a program's steps. It is the same for every circuit.

Steps reach into flat arrays, the spaces, through tables of offsets. That is how one product serves
for every contraction of two tensors, and for both its gradients.
"""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numba import typeof, types

from qstudy.core.numba_cache import compile_once
from qstudy.simulator.lanes import OPTIONS, inlined, kernel, lane_count
from qstudy.simulator.noise.vectors import add, fma, item, load, set_item, splat, store, sum_lanes
from qstudy.simulator.phasors import REDUCTION_LIMIT, cos_sin
from qstudy.simulator.plan import Array

CONSTANTS, SHARED, SEAM, SCRATCH, OUTPUTS = range(5)
# fmt: off
(
    PRODUCT, SCALED_PRODUCT, SUMMED_PRODUCT,  # of vectors; with scalars in x; with scalars in z
    COPY, COPY_ROWS, CLEAR, SET_ONE, SET_VALUE, SET_TURN, VALUE_GRADIENT, TURN_GRADIENT,
) = range(11)
# fmt: on
# A product fills this many i and j at a time. Their tables repeat the last entry to a multiple.
BLOCK_I, BLOCK_J = 4, 2
CACHED_TERMS = 64  # of a sum, so that their operands stay in cache for every block

# z[z_i[i] + z_j[j]] is the sum over k of x[x_i[i] + x_k[k]] y[y_k[k] + y_j[j]].
# A copy reads x[x_i[i] + x_k[j]], and moves on by `z_lane` and `x_lane` for each row of the tile.
# A coefficient comes from column i of the angles, and a sine lies j after its cosine.
STEP = np.dtype(
    [(name, "i8") for name in ("z", "x", "y")]
    + [(name, "i4") for name in ("z_space", "x_space", "y_space", "kind", "adds", "i", "j", "k")]
    + [(name, "i4") for name in ("z_i", "z_j", "x_i", "x_k", "y_k", "y_j", "z_lane", "x_lane")]
    + [("frequency", "f8")]
)


@inlined
def _four(table: Array, start: int, first: int, base: int) -> tuple[int, int, int, int]:
    at = start + first
    return (
        base + item(table, at, 0),
        base + item(table, at, 1),
        base + item(table, at, 2),
        base + item(table, at, 3),
    )


@inlined
def _column(x: Any, y: Any, totals: Any) -> Any:
    return (
        fma(x[0], y, totals[0]),
        fma(x[1], y, totals[1]),
        fma(x[2], y, totals[2]),
        fma(x[3], y, totals[3]),
    )


@inlined
def _put(z: Array, at: int, offset: int, value: Any, is_summed: bool, adds: bool) -> None:
    if is_summed:
        before = item(z, at, offset) if adds else 0
        set_item(z, at, offset, before + sum_lanes(value))
    else:
        store(z, at, offset, add(value, load(z, at, offset)) if adds else value)


@inlined
def _put_column(
    z: Array, at: Any, offset: int, totals: Any, count: int, is_summed: bool, adds: bool
) -> None:
    _put(z, at[0], offset, totals[0], is_summed, adds)
    if count > 1:
        _put(z, at[1], offset, totals[1], is_summed, adds)
    if count > 2:
        _put(z, at[2], offset, totals[2], is_summed, adds)
    if count > 3:
        _put(z, at[3], offset, totals[3], is_summed, adds)


@kernel
def _product(step: Any, tables: Array, z: Array, x: Array, y: Array) -> None:
    is_scaled, is_summed = step.kind == SCALED_PRODUCT, step.kind == SUMMED_PRODUCT
    i_count, j_count, k_count, x_k, y_k = step.i, step.j, step.k, step.x_k, step.y_k
    zero = splat(z, 0)
    for first in range(0, k_count, CACHED_TERMS):
        stop, adds = min(first + CACHED_TERMS, k_count), step.adds > 0 or first > 0
        for j in range(0, j_count, BLOCK_J):
            y_left, y_right = item(tables, step.y_j + j, 0), item(tables, step.y_j + j, 1)
            for i in range(0, i_count, BLOCK_I):
                a, b, c, d = _four(tables, step.x_i, i, 0)
                left = right = zero, zero, zero, zero
                if is_scaled:
                    for k in range(first, stop):
                        at, y_at = item(tables, x_k, k), item(tables, y_k, k)
                        own = (
                            splat(z, item(x, a, at)), splat(z, item(x, b, at)),
                            splat(z, item(x, c, at)), splat(z, item(x, d, at)),
                        )  # fmt: skip
                        left = _column(own, load(y, y_left, y_at), left)
                        right = _column(own, load(y, y_right, y_at), right)
                else:
                    for k in range(first, stop):
                        at, y_at = item(tables, x_k, k), item(tables, y_k, k)
                        own = load(x, a, at), load(x, b, at), load(x, c, at), load(x, d, at)
                        left = _column(own, load(y, y_left, y_at), left)
                        right = _column(own, load(y, y_right, y_at), right)
                places = _four(tables, step.z_i, i, 0)
                _put_column(
                    z, places, item(tables, step.z_j, j), left, i_count - i, is_summed, adds
                )
                if j + 1 < j_count:
                    offset = item(tables, step.z_j, j + 1)
                    _put_column(z, places, offset, right, i_count - i, is_summed, adds)


@kernel
def _copy(step: Any, tables: Array, z: Array, x: Array, rows: int) -> None:
    z_j, x_j, j_count, adds = step.z_j, step.x_k, step.j, step.adds > 0
    for row in range(rows):
        for i in range(step.i):
            z_at = item(tables, step.z_i, i) + row * step.z_lane
            x_at = item(tables, step.x_i, i) + row * step.x_lane
            for j in range(j_count):
                offset, value = item(tables, z_j, j), item(x, x_at, item(tables, x_j, j))
                set_item(z, z_at, offset, value + item(z, z_at, offset) if adds else value)


@kernel
def _set_turn(step: Any, z: Array, angles: Array, lanes: int) -> None:
    """Lanes past the last row repeat it."""
    column, sine, frequency, is_large = step.i, step.j, step.frequency, False
    for lane in range(lanes):
        angle = frequency * angles[min(lane, len(angles) - 1), column]
        cosine_value, sine_value = cos_sin(angle)
        set_item(z, 0, lane, cosine_value)
        set_item(z, sine, lane, sine_value)
        is_large |= abs(angle) > REDUCTION_LIMIT
    if is_large:
        for lane in range(len(angles)):
            angle = frequency * angles[lane, column]
            set_item(z, 0, lane, math.cos(angle))
            set_item(z, sine, lane, math.sin(angle))


def _run(
    steps: Array,
    tables: Array,
    constants: Array,
    shared: Array,  # tensors that are the same for every row
    seam: Array,  # the gradients of those that the rows use
    scratch: Array,
    outputs: Array,  # flat; going backward, their gradient
    width: int,
    angles: Array,
    angle_gradient: Array,
    first_row: int,
    stop_row: int,
    tile_rows: int,  # one for each lane of a vector, or one in all
) -> None:
    for row in range(first_row, stop_row, tile_rows):
        rows = min(tile_rows, stop_row - row)
        spaces = constants, shared, seam, scratch, outputs[row * width :]
        for number in range(len(steps)):
            step = steps[number]
            z, x = spaces[step.z_space][step.z :], spaces[step.x_space][step.x :]
            if step.kind <= SUMMED_PRODUCT:
                _product(step, tables, z, x, spaces[step.y_space][step.y :])
            elif step.kind <= COPY_ROWS:
                _copy(step, tables, z, x, rows if step.kind == COPY_ROWS else 1)
            elif step.kind == CLEAR:
                for at in range(0, step.i, lane_count(z)):
                    store(z, 0, at, splat(z, 0))
            elif step.kind == SET_TURN:
                _set_turn(step, z, angles[row : row + rows], tile_rows)
            elif step.kind <= SET_VALUE:
                for lane in range(tile_rows):
                    is_one = step.kind == SET_ONE
                    set_item(z, 0, lane, 1 if is_one else angles[row + min(lane, rows - 1), step.i])
            else:
                y = spaces[step.y_space][step.y :]  # the coefficients, whose gradient is x
                for lane in range(rows):
                    slope = np.float64(item(x, 0, lane))
                    if step.kind == TURN_GRADIENT:
                        slope = (
                            item(y, 0, lane) * item(x, step.j, lane) - item(y, step.j, lane) * slope
                        )
                        slope *= step.frequency
                    angle_gradient[row + lane, step.i] += slope


@cache
def compiled(dtype: np.dtype[Any]) -> Callable[..., None]:
    """The kernel for one precision, from Numba's cache on disk if it is there."""
    here = Path(__file__)
    used = (
        here.with_name("vectors.py"),
        *(here.parents[1] / n for n in ("lanes.py", "phasors.py", "reals.py")),
    )
    space, table, whole = typeof(np.empty(0, dtype)), typeof(np.empty((0, 0))), types.int64
    program = typeof(np.empty(0, STEP)), typeof(np.empty(0, np.int32))
    signature = (*program, *[space] * 5, whole, table, table, *[whole] * 3)
    return compile_once(
        _run, signature, b"".join(map(Path.read_bytes, used)), nogil=True, **OPTIONS
    )
