"""Compiled: measures a tile's final state, and turns the outputs' gradient into a costate.

The costate is defined by d loss = Re <costate | d state>.
"""

from typing import Any

import numpy as np

from qstudy.simulator.lanes import (
    bit_count,
    clear,
    conj,
    flip_lanes,
    fma,
    fma_real,
    inlined,
    kernel,
    lane_count,
    load,
    lowest_bit,
    real_at,
    splat,
    store,
)
from qstudy.simulator.plan import Array

# Terms that flip the same wires share one pass over the state, this many vectors at a time.
STRIP = 16


@inlined
def _walsh(strip: Array) -> None:
    """Replace entry z of a strip by the sum over i of (-1)^(z.i) entry i."""
    for stride in (1, 4):
        for group in range(4):
            at = group * 4 // stride
            a, b = load(strip, at), load(strip, at + stride)
            c, d = load(strip, at + 2 * stride), load(strip, at + 3 * stride)
            store(strip, at, (a + b) + (c + d))
            store(strip, at + stride, (a - b) + (c - d))
            store(strip, at + 2 * stride, (a + b) - (c + d))
            store(strip, at + 3 * stride, (a - b) - (c - d))


@inlined
def _sign(bits: int) -> int:
    return 1 - 2 * (bit_count(bits) & 1)


@kernel
def _group_end(terms: Array, start: int) -> int:
    stop = start + 1
    while stop < len(terms) and terms[stop].flips == terms[start].flips:
        stop += 1
    return stop


@inlined
def _flipped(value: Any, flips: int, lane_bits: int) -> Any:
    lane_flips = flips & (1 << lane_bits) - 1
    return flip_lanes(value, lane_flips) if lane_flips else value


@inlined
def _lane_coefficient(term: Any, lane: int, lane_bits: int) -> complex:
    return term.coefficient * _sign(term.signs & lane & (1 << lane_bits) - 1)


@kernel
def measure_terms(
    terms: Array,
    state: Array,
    offset: int,
    size: int,
    lane_bits: int,
    sums: Array,
    strip: Array,
    out: Array,
) -> None:
    """Add <X^x Z^z> = sum over i of (-1)^(z.i) conj(state[i XOR x]) state[i] to `out`, for `size`
    vectors from `offset` on."""
    length = min(STRIP, size)
    clear(sums, 0, len(terms))
    start = 0
    while start < len(terms):
        stop, flips = _group_end(terms, start), terms[start].flips
        for first in range(offset, offset + size, length):
            for place in range(length):
                index = first + place
                partner = _flipped(load(state, index ^ flips >> lane_bits), flips, lane_bits)
                store(strip, place, conj(partner) * load(state, index))
            clear(strip, length, STRIP)
            _walsh(strip)
            for term in range(start, stop):
                signs = terms[term].signs >> lane_bits
                sign, total = splat(state, _sign(signs & first), 0), load(strip, signs & STRIP - 1)
                store(sums, term, fma_real(sign, total, load(sums, term)))
        start = stop
    for term in range(len(terms)):
        for lane in range(len(out) << lane_bits):
            at = real_at(sums, term, lane)
            value = complex(sums[at], sums[at + lane_count(sums)])
            value *= _lane_coefficient(terms[term], lane, lane_bits)
            out[lane >> lane_bits, terms[term].column] += value.real


@kernel
def seed_terms(
    terms: Array,
    state: Array,
    offset: int,
    size: int,
    lane_bits: int,
    scales: Array,
    strip: Array,
    output_gradient: Array,
    costate: Array,
) -> None:
    """Add 2 gradient observable |state> to these vectors of the costate, for each observable."""
    length = min(STRIP, size)
    clear(scales, 0, len(terms))
    for term in range(len(terms)):
        for lane in range(len(output_gradient) << lane_bits):
            scale = 2 * _lane_coefficient(terms[term], lane, lane_bits)
            scale *= output_gradient[lane >> lane_bits, terms[term].column]
            at = real_at(scales, term, lane)
            scales[at], scales[at + lane_count(scales)] = scale.real, scale.imag
    start = 0
    while start < len(terms):
        stop, flips = _group_end(terms, start), terms[start].flips
        for first_target in range(offset, offset + size, length):
            first = first_target ^ flips >> lane_bits & -length
            clear(strip, 0, STRIP)
            for term in range(start, stop):
                signs = terms[term].signs >> lane_bits
                sign, at = splat(state, _sign(signs & first), 0), signs & STRIP - 1
                store(strip, at, fma_real(sign, load(scales, term), load(strip, at)))
            _walsh(strip)
            for place in range(length):
                index = first + place
                factor = _flipped(load(strip, place), flips, lane_bits)
                amplitude = _flipped(load(state, index), flips, lane_bits)
                target = index ^ flips >> lane_bits
                store(costate, target, fma(factor, amplitude, load(costate, target)))
        start = stop


@inlined
def _place(state: Array, position: int, lane_bits: int) -> int:
    return real_at(state, position >> lane_bits, position & (1 << lane_bits) - 1)


@inlined
def _write_state(basis: Any, state: Array, lane_bits: int, table: Array) -> None:
    """Four amplitudes of each sample at a time, which fill a line of the cache."""
    low, high = _place(state, basis.masks[0], lane_bits), _place(state, basis.masks[1], lane_bits)
    position = 0
    for count in range(0, basis.outcomes, 4):
        if count:
            position ^= basis.carries[lowest_bit(count)] ^ basis.carries[1]
        first, column = _place(state, position, lane_bits), basis.column + 2 * count
        for sample in range(len(table)):
            for place in range(4):
                real = first + (sample << lane_bits) + (place & 1) * low + (place >> 1) * high
                at = np.uint64(column + 2 * place)  # unsigned, to spare the test for negatives
                table[sample, at] = state[np.uint64(real)]
                table[sample, at + np.uint64(1)] = state[np.uint64(real + lane_count(state))]


@kernel
def visit_basis(
    basis: Any, state: Array, size: int, lane_bits: int, table: Array, costate: Array, seeding: bool
) -> None:
    """Add probabilities or amplitudes to `table`, or its gradients to the costate if `seeding`."""
    lanes, position = lane_count(state), 0
    if basis.is_state and not seeding and basis.outcomes >= 4:
        return _write_state(basis, state, lane_bits, table)
    # In the order of the table, which unlike the state is not in cache.
    for count in range(size << lane_bits):
        if count:
            position ^= basis.carries[lowest_bit(count)]
        column = basis.column + ((count & basis.outcomes - 1) << basis.is_state)
        first = _place(state, position, lane_bits)
        for sample in range(len(table)):
            real = first + (sample << lane_bits)
            imag = real + lanes
            if seeding and basis.is_state:
                costate[real] += table[sample, column]
                costate[imag] += table[sample, column + 1]
            elif seeding:
                costate[real] += 2 * table[sample, column] * state[real]
                costate[imag] += 2 * table[sample, column] * state[imag]
            elif basis.is_state:
                table[sample, column] += state[real]
                table[sample, column + 1] += state[imag]
            else:
                table[sample, column] += state[real] ** 2 + state[imag] ** 2
    return None
