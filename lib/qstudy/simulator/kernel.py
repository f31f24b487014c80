"""The compiled entry point. It is the same for every circuit, so it compiles once.

A tile is the samples that share a vector register; it goes through the whole circuit while it is
in cache. A chunk is a run of one member's tiles: a thread's unit of work, and one term of the
weight gradient.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numba import typeof, types

from qstudy.core.numba_cache import compile_once
from qstudy.simulator.arithmetic import evaluate, propagate
from qstudy.simulator.blocks import build, differentiate
from qstudy.simulator.evolution import advance, prepare, retreat, unprepare
from qstudy.simulator.lanes import OPTIONS, clear, lane_count
from qstudy.simulator.phasors import set_phasors
from qstudy.simulator.plan import Array, Plan, empty_plan
from qstudy.simulator.readout import measure_terms, seed_terms, visit_basis
from qstudy.simulator.workspace import aligned, divide, from_vector

# The modules whose code or constants end up in a kernel. A change to one compiles it anew.
_COMPILED_FROM = (
    *("arithmetic", "blocks", "diagonals", "evolution", "forms", "kernel", "lanes", "phasors"),
    *("plan", "products", "readout", "reals", "schedule", "workspace"),
)


def _run(
    tables: Any,
    sections: Array,
    inputs: Array,  # the rows of one member after another
    weights: Array,  # a row for each member, or for each sample
    outputs: Array,  # going backward, their gradient
    kept: Array,  # final states, written forward and used up backward; empty to recompute them
    input_gradient: Array,  # no rows when going forward
    weight_gradient: Array,  # a row for each sample if the weights have one, else for each chunk
    workspace: Array,  # ends in the costate if going backward, and the state unless that is kept
    is_warm: int,  # the workspace is as the forward pass of this one chunk left it
    rows: int,  # of one member
    chunk_rows: int,
    first_chunk: int,
    last_chunk: int,
) -> bool:
    plan = Plan(*tables)
    nodes, factors, blocks, lane_bits = plan.nodes, plan.factors, plan.blocks, plan.lane_bits
    shared_nodes, shared_blocks, cones = plan.shared_nodes, plan.shared_blocks, plan.cones
    backward, tile_rows = len(input_gradient) > 0, lane_count(kept) >> lane_bits
    chunks, tiles = max(1, -(-rows // chunk_rows)), -(-rows // tile_rows)
    first_varying = blocks[shared_blocks - 1].stop if shared_blocks else 0
    memory = divide(workspace, sections, backward)
    values, adjoints, phasors = memory.values, memory.adjoints, memory.phasors
    costate, state = memory.states, from_vector(memory.states, plan.size if backward else 0)
    is_normalised = True

    def build_blocks(start: int, stop: int) -> None:
        for block in range(start, stop):
            build(blocks[block], 16 * block, factors, plan.shapes, phasors, memory.matrices)

    def differentiate_blocks(start: int, stop: int) -> None:
        for block in range(start, stop):
            if blocks[block].trainable:
                differentiate(
                    blocks[block], 16 * block, factors, plan.shapes,
                    phasors, memory.overlaps, adjoints,
                )  # fmt: skip

    for chunk in range(first_chunk, last_chunk):
        member, chunk_start = chunk // chunks, chunk % chunks * chunk_rows
        if not is_warm and (chunk == first_chunk or chunk_start == 0):
            evaluate(nodes, 0, shared_nodes, inputs, weights, member, 1, 0, values)
            set_phasors(factors, 0, len(factors), 0, shared_nodes, values, phasors)
            build_blocks(0, shared_blocks)

        for own_row in range(chunk_start, min(chunk_start + chunk_rows, rows), tile_rows):
            row, samples = member * rows + own_row, min(tile_rows, rows - own_row)
            table, tile = outputs[row : row + samples], member * tiles + own_row // tile_rows
            varying = shared_nodes, len(nodes)
            if not is_warm or tiles > 1:
                evaluate(nodes, *varying, inputs, weights, row, samples, lane_bits, values)
                set_phasors(factors, first_varying, len(factors), *varying, values, phasors)
                build_blocks(shared_blocks, len(blocks))

            for cone in range(len(cones) - 1):
                first, last = cones[cone], cones[cone + 1]
                steps, size = plan.steps[first.steps : last.steps], last.start - first.start
                terms = plan.terms[first.terms : last.terms]
                if len(kept):
                    state = from_vector(aligned(kept), tile * cones[-1].start + first.start)
                if not (backward and len(kept)):
                    is_normalised &= prepare(plan.amplitudes, values, lane_bits, state)
                    advance(steps, blocks, plan.phases, 0, memory, state)
                sums, strip = memory.sums, memory.scratch
                if backward:
                    clear(costate, 0, size)
                    seed_terms(terms, state, 0, size, lane_bits, sums, strip, table, costate)
                elif len(terms):
                    measure_terms(terms, state, 0, size, lane_bits, sums, strip, table)
                for basis in range(first.bases, last.bases):
                    visit_basis(plan.bases[basis], state, size, lane_bits, table, costate, backward)
                if backward:
                    retreat(steps, blocks, plan.phases, 0, memory, state, costate)
                    unprepare(plan.amplitudes, costate, lane_bits, adjoints)
            if backward:
                differentiate_blocks(shared_blocks, len(blocks))
                propagate(
                    nodes, *varying, input_gradient, weight_gradient,
                    row, samples, lane_bits, values, adjoints,
                )  # fmt: skip
        if backward:
            differentiate_blocks(0, shared_blocks)
            propagate(
                nodes, 0, shared_nodes, input_gradient, weight_gradient,
                chunk, 1, 0, values, adjoints,
            )  # fmt: skip
    return is_normalised


@cache
def compiled(dtype: np.dtype[Any]) -> Callable[..., bool]:
    """The kernel for one precision. It returns whether every prepared state had length one."""
    return entry_point(_run, dtype, dimensions=(2, 2, 2, 1, 2, 2, 1), integers=5)


def entry_point(
    function: Callable[..., bool], dtype: np.dtype[Any], dimensions: tuple[int, ...], integers: int
) -> Callable[..., bool]:
    """Compiled, or from Numba's cache on disk, for a plan, its sections, arrays and integers.

    It skips Numba's dispatch on types, so callers must pass exactly these.
    """
    package = Path(__file__).parent
    sources = [package / f"{name}.py" for name in _COMPILED_FROM]
    sources.append(package.parent / "circuits" / "gate_list.py")
    tables = typeof(tuple(empty_plan(dtype))), typeof(np.empty(0, np.int64))
    arrays = (typeof(np.empty((0,) * count, dtype)) for count in dimensions)
    code = b"".join(path.read_bytes() for path in sources)  # Numba watches one file alone
    signature = *tables, *arrays, *[types.int64] * integers
    return compile_once(function, signature, code, nogil=True, **OPTIONS)
