"""Compiled: measures a tile's final state, and turns the outputs' gradient into a costate.

The costate is defined by d loss = Re <costate | d state>.
"""

from typing import Any

from qstudy.simulator.lanes import (
    clear,
    conj,
    flip_lanes,
    fma,
    fma_real,
    inlined,
    kernel,
    lane_count,
    load,
    parity,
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
    return 1 - 2 * parity(bits)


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
    terms: Array, state: Array, size: int, lane_bits: int, sums: Array, strip: Array, out: Array
) -> None:
    """Add <X^x Z^z> = sum over i of (-1)^(z.i) conj(state[i XOR x]) state[i] to `out`."""
    length = min(STRIP, size)
    clear(sums, 0, len(terms))
    start = 0
    while start < len(terms):
        stop, flips = _group_end(terms, start), terms[start].flips
        for first in range(0, size, length):
            for offset in range(length):
                index = first + offset
                partner = _flipped(load(state, index ^ flips >> lane_bits), flips, lane_bits)
                store(strip, offset, conj(partner) * load(state, index))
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
    size: int,
    lane_bits: int,
    scales: Array,
    strip: Array,
    output_gradient: Array,
    costate: Array,
) -> None:
    """Add 2 gradient observable |state> to the costate, for every observable."""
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
        for first in range(0, size, length):
            clear(strip, 0, STRIP)
            for term in range(start, stop):
                signs = terms[term].signs >> lane_bits
                sign, at = splat(state, _sign(signs & first), 0), signs & STRIP - 1
                store(strip, at, fma_real(sign, load(scales, term), load(strip, at)))
            _walsh(strip)
            for offset in range(length):
                index = first + offset
                factor = _flipped(load(strip, offset), flips, lane_bits)
                amplitude = _flipped(load(state, index), flips, lane_bits)
                target = index ^ flips >> lane_bits
                store(costate, target, fma(factor, amplitude, load(costate, target)))
        start = stop


@kernel
def visit_basis(
    basis: Any, state: Array, size: int, lane_bits: int, table: Array, costate: Array, seeding: bool
) -> None:
    """Add probabilities or amplitudes to `table`, or its gradients to the costate if `seeding`."""
    lanes = lane_count(state)
    position = 0
    # In the order of the table, which unlike the state is not in cache.
    for count in range(size << lane_bits):
        changed, bit = count ^ max(count - 1, 0), 0
        while changed >> bit:
            position ^= basis.masks[bit]
            bit += 1
        column = basis.column + ((count & basis.outcomes - 1) << basis.is_state)
        first = real_at(state, position >> lane_bits, position & (1 << lane_bits) - 1)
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
