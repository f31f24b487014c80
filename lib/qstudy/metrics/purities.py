"""Compiled: the mean purity of all subsets of qubits, in O(n 3^n) steps and no partial trace.

Take the amplitudes as the coefficients of a polynomial of degree 1 in each of n variables. If its
square has coefficients c_k, the mean purity is the sum of |c_k|^2 / 2^(ones in k). Karatsuba's
method squares it: expand each variable to three values, square those, and interpolate.

The variables are in two halves, the rows and the columns of a table. One half is worked on while
the lanes of a vector hold values of the other, so that a strip of the table stays in cache.
"""

from functools import reduce

import numpy as np

from qstudy.core.numba_cache import compiled_on_call
from qstudy.metrics.states import FloatArray, States
from qstudy.simulator import evolution, lanes, workspace
from qstudy.simulator.evolution import swap_bits
from qstudy.simulator.lanes import (
    OPTIONS,
    VECTOR_BYTES,
    add_real_overlap,
    fma_real,
    kernel,
    load,
    splat,
    store,
)
from qstudy.simulator.workspace import aligned, from_vector

LANES = VECTOR_BYTES // 8
LANE_BITS = LANES.bit_length() - 1


def mean_purities(states: States, qubits: int) -> FloatArray:
    if not len(states):
        return np.empty(0)
    # More qubits in |0> change no purity, and let a row fill a vector.
    padded = max(qubits, 2 * LANE_BITS)
    states = np.pad(states, [(0, 0), (0, (1 << padded) - (1 << qubits))])
    column_bits = padded // 2
    row_bits = padded - column_bits
    rows, columns = (-(-(3**bits) // LANES) * LANES for bits in (row_bits, column_bits))
    weights = reduce(np.multiply.outer, [np.array([1, 0.5, 1])] * row_bits).ravel()
    vectors = states.reshape(len(states), -1, 1, LANES)
    parts = np.concatenate([vectors.real, vectors.imag], axis=2).reshape(len(states), -1)
    lengths = rows << column_bits - LANE_BITS, columns, rows * columns // LANES
    expanded, strip, table = (2 * LANES * (length + 1) for length in lengths)
    buffers = np.zeros(expanded), np.zeros(strip), np.empty(table)  # zeros, for their padding
    sums = np.empty((len(states), columns // LANES, 2, LANES))
    _column_sums(parts, row_bits, column_bits, weights, *buffers, sums.reshape(len(states), -1))
    return sums[:, :, 0].reshape(len(states), -1)[:, : 3**column_bits] @ weights[: 3**column_bits]


@kernel
def _expand(buffer: FloatArray, variables: int, width: int) -> None:
    """Each variable's (a, b) becomes (a, a + b, b), in place, so from the far end."""
    run = width
    for done in range(variables):
        for group in range((1 << variables - 1 - done) - 1, -1, -1):
            source, target = 2 * group * run, 3 * group * run
            for index in range(run):
                a, b = load(buffer, source + index), load(buffer, source + run + index)
                store(buffer, target + 2 * run + index, b)
                store(buffer, target + run + index, a + b)
                store(buffer, target + index, a)
        run *= 3


@kernel
def _interpolate(buffer: FloatArray, size: int) -> None:
    """The middle coefficient 2 a b is (a + b)^2 - a^2 - b^2."""
    run = 1
    while run < size:
        for start in range(run, size, 3 * run):
            for index in range(start, start + run):
                ends = load(buffer, index - run) + load(buffer, index + run)
                store(buffer, index, load(buffer, index) - ends)
        run *= 3


@kernel
def _transpose(buffer: FloatArray, size: int) -> None:
    """Each square of `LANES` vectors."""
    for bit in range(LANE_BITS):
        swap_bits(buffer, size, 1 << bit, 1 << bit)


@compiled_on_call(uses=(evolution, lanes, workspace), nogil=True, **OPTIONS)
def _column_sums(
    states: FloatArray,
    row_bits: int,
    column_bits: int,
    weights: FloatArray,
    expanded: FloatArray,
    strip: FloatArray,
    table: FloatArray,
    sums: FloatArray,
) -> None:
    expanded, strip, table = aligned(expanded), aligned(strip), aligned(table)
    rows, columns, width = 3**row_bits, 3**column_bits, 1 << column_bits - LANE_BITS
    row_strips, column_strips = -(-rows // LANES), -(-columns // LANES)
    for draw in range(len(states)):
        for index in range(width << row_bits):
            store(expanded, index, load(states[draw], index))
        _expand(expanded, row_bits, width)
        for first_row in range(0, rows, LANES):
            for index in range(width * LANES):
                row = first_row + index % LANES
                store(strip, index, load(expanded, row * width + index // LANES))
            _transpose(strip, width * LANES)
            _expand(strip, column_bits, 1)
            for index in range(columns):
                store(strip, index, load(strip, index) * load(strip, index))
            _interpolate(strip, columns)
            _transpose(strip, column_strips * LANES)
            for index in range(column_strips * LANES):
                place = index // LANES * row_strips * LANES + first_row + index % LANES
                store(table, place, load(strip, index))
        for number in range(column_strips):
            own = from_vector(table, number * row_strips * LANES)
            _interpolate(own, rows)
            total = zero = splat(own, 0, 0)
            for row in range(rows):
                square = add_real_overlap(load(own, row), load(own, row), zero)
                total = fma_real(splat(own, weights[row], 0), square, total)
            store(sums[draw], number, total)
