"""Runs a state that is too large for the cache: one row at a time, in sweeps, on all threads.

The work is cut into a fixed number of parts, each with sums of its own, so the thread count
changes no result. This has a kernel of its own, which compiles when it is first needed.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from qstudy.core.threads import on_threads
from qstudy.simulator.arithmetic import evaluate, propagate
from qstudy.simulator.blocks import build, differentiate
from qstudy.simulator.evolution import advance, retreat
from qstudy.simulator.kernel import entry_point
from qstudy.simulator.lanes import VECTOR_BYTES, bit_count, clear, inlined, load, store
from qstudy.simulator.light_cones import Cone
from qstudy.simulator.phasors import set_phasors
from qstudy.simulator.plan import Array, Plan, make_plan, schedule_cones
from qstudy.simulator.products import next_index
from qstudy.simulator.readout import measure_terms, seed_terms, visit_basis
from qstudy.simulator.sweeps import Sweep, into_sweeps
from qstudy.simulator.workspace import divide, from_vector, section_ends

PIECE_BYTES = 1 << 18  # a piece of the state and one of the costate then fit a core's L2 cache
PIECES_PER_PART, MAX_PARTS = 2, 32
SPARE_STATE_BYTES = 1 << 28


class LargeState:
    """One light cone with no prepared amplitudes. A circuit's cones share their `spare` states."""

    def __init__(
        self, cone: Cone, dtype: np.dtype[Any], threads: Callable[[], int], spare: list[Array]
    ) -> None:
        self._lanes, self._dtype, self._threads = VECTOR_BYTES // dtype.itemsize, dtype, threads
        (order,) = schedule_cones([cone], self._lanes.bit_length() - 1)
        piece = PIECE_BYTES // (2 * VECTOR_BYTES)
        steps, self._sweeps = into_sweeps(order.steps, piece.bit_length() - 1)
        plan = make_plan([cone], [order._replace(steps=steps)], dtype, False)
        sections = section_ends(plan, dtype.itemsize)
        self._tables, self._size = (tuple(plan), sections), plan.size
        self._workspace_length = 2 * self._lanes * (1 + int(sections[-1]) + 2 * piece)
        self._parts = min(max(1, plan.size // (PIECES_PER_PART * piece)), MAX_PARTS)
        # Probabilities and amplitudes are read in their own order, which parts cannot share.
        self._readout_parts = 1 if len(plan.bases) else self._parts
        self._readout = Sweep(0, 0, 0, plan.size)
        self._nothing, self._no_rows = np.empty(0, dtype), np.empty((0, 0), dtype)
        self._kernel, self._spare = _compiled(dtype), spare

    def final_state(self, inputs: Array, weights: Array) -> Array:
        """For arrays of one row."""
        state = self._new_state()
        state[: 2 * self._lanes] = 0
        state[0] = 1
        arrays = inputs, weights, self._no_rows, state, self._nothing, self._no_rows, self._no_rows
        self._run(self._sweeps, self._parts, arrays)
        return state

    def measure(self, inputs: Array, weights: Array, state: Array, outputs: Array) -> None:
        """Add to `outputs`, which is one row."""
        parts = self._readout_parts
        table = outputs if parts == 1 else np.zeros((parts, outputs.shape[1]), self._dtype)
        arrays = inputs, weights, table, state, self._nothing, self._no_rows, self._no_rows
        self._run([self._readout], parts, arrays)
        if parts > 1:
            outputs += table.sum(axis=0)

    def gradients(self, inputs: Array, weights: Array, state: Array, seed: Array) -> list[Array]:
        """For the inputs and for the weights. This uses up the state."""
        sums = [np.zeros((self._parts, own.shape[1]), self._dtype) for own in (inputs, weights)]
        costate = self._new_state()
        arrays = inputs, weights, seed, state, costate, *sums
        self._run([self._readout], self._readout_parts, arrays)
        self._run(self._sweeps[::-1], self._parts, arrays)
        self.give_back(state)
        self.give_back(costate)
        return [own.sum(axis=0) for own in sums]

    def give_back(self, state: Array) -> None:
        """Keep its memory for the next pass. Fresh pages can cost more than a shallow circuit."""
        if state.nbytes + sum(own.nbytes for own in self._spare) <= SPARE_STATE_BYTES:
            self._spare.append(state)

    def _new_state(self) -> Array:
        length = 2 * self._lanes * self._size
        with suppress(IndexError):
            if len(state := self._spare.pop()) >= length:
                return state
        buffer = np.empty(length + self._lanes, self._dtype)
        first = -buffer.ctypes.data % VECTOR_BYTES // buffer.itemsize
        return buffer[first : first + length]

    def _run(self, sweeps: Sequence[Sweep], parts: int, arrays: tuple[Array, ...]) -> None:
        most = max(1, min(parts, self._threads()))
        workspaces = np.empty((most, self._workspace_length), self._dtype)

        def run_sweep(sweep: Sweep, parts: int) -> None:
            threads = min(most, parts)

            def work(thread: int) -> bool:
                own = thread * parts // threads, (thread + 1) * parts // threads
                return self._kernel(*self._tables, *arrays, workspaces[thread], *sweep, parts, *own)

            on_threads(work, threads)

        for sweep in sweeps:
            pieces = 1 << (sweep.size_before - 1 & ~sweep.inner_mask).bit_count()
            run_sweep(sweep, min(parts, pieces))


@inlined
def _copy_piece(whole: Array, outer: int, mask: int, piece: Array, is_out: bool) -> None:
    index = place = 0
    while True:
        if is_out:
            store(whole, outer + index, load(piece, place))
        else:
            store(piece, place, load(whole, outer + index))
        if index == mask:
            return
        index, place = next_index(index, ~mask), place + 1


def _run_sweep(
    tables: Any,
    sections: Array,
    inputs: Array,
    weights: Array,
    outputs: Array,  # a row for each part; going backward, one row of their gradient
    state: Array,
    costate: Array,  # empty when going forward
    input_gradient: Array,  # a row for each part
    weight_gradient: Array,
    workspace: Array,
    first_step: int,
    last_step: int,  # a sweep without steps is the read-out
    inner_mask: int,
    size_before: int,
    parts: int,
    first_part: int,
    last_part: int,
) -> bool:
    plan, backward = Plan(*tables), len(costate) > 0
    nodes, factors, blocks, lane_bits = plan.nodes, plan.factors, plan.blocks, plan.lane_bits
    memory, steps = divide(workspace, sections, False), plan.steps[first_step:last_step]
    values, adjoints, phasors = memory.values, memory.adjoints, memory.phasors

    if len(steps) == 0:
        size, terms, sums, strip = plan.size // parts, plan.terms, memory.sums, memory.scratch
        for part in range(first_part, last_part):
            table, start = outputs if backward else outputs[part : part + 1], part * size
            if backward:
                clear(costate, start, start + size)
                seed_terms(terms, state, start, size, lane_bits, sums, strip, table, costate)
            else:
                measure_terms(terms, state, start, size, lane_bits, sums, strip, table)
            for basis in range(len(plan.bases)):
                visit_basis(plan.bases[basis], state, size, lane_bits, table, costate, backward)
        return True

    evaluate(nodes, 0, len(nodes), inputs, weights, 0, 1, 0, values)
    clear(values, sections[0], sections[1])  # the adjoints
    for number in range(len(steps)):
        own = steps[number].block
        if own >= 0:
            start, stop = blocks[own].start, blocks[own].stop
            set_phasors(factors, start, stop, 0, len(nodes), values, phasors)
            build(blocks[own], 16 * own, factors, plan.shapes, phasors, memory.matrices)
            clear(memory.overlaps, 16 * own, 16 * own + 16)

    before, after = inner_mask & size_before - 1, inner_mask
    outer_mask = size_before - 1 & ~inner_mask
    pieces = 1 << bit_count(outer_mask)
    piece, copiece = memory.states, from_vector(memory.states, 1 << bit_count(inner_mask))
    outer = 0
    for number in range(last_part * pieces // parts):
        part = number * parts // pieces
        if part >= first_part and backward:
            _copy_piece(state, outer, after, piece, False)
            _copy_piece(costate, outer, after, copiece, False)
            retreat(steps, blocks, plan.phases, outer, memory, piece, copiece)
            _copy_piece(state, outer, before, piece, True)
            _copy_piece(costate, outer, before, copiece, True)
        elif part >= first_part:
            _copy_piece(state, outer, before, piece, False)
            advance(steps, blocks, plan.phases, outer, memory, piece)
            _copy_piece(state, outer, after, piece, True)
        outer = next_index(outer, ~outer_mask)
        if backward and part >= first_part and (number + 1) * parts // pieces > part:
            for step in range(len(steps)):
                own = steps[step].block
                if own >= 0 and blocks[own].trainable:
                    differentiate(
                        blocks[own], 16 * own, factors, plan.shapes,
                        phasors, memory.overlaps, adjoints,
                    )  # fmt: skip
            propagate(
                nodes, 0, len(nodes), input_gradient, weight_gradient,
                part, 1, 0, values, adjoints,
            )  # fmt: skip
    return True


@cache
def _compiled(dtype: np.dtype[Any]) -> Callable[..., bool]:
    return entry_point(_run_sweep, dtype, dimensions=(2, 2, 2, 1, 1, 2, 2, 1), integers=7)
