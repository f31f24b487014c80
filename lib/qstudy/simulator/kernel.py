"""The one compiled entry point. It is the same for every circuit, so it compiles once.

A tile is the samples that share a vector register; it goes through the whole circuit while it is
in cache. A chunk is a run of tiles: one thread's unit of work, and one term of the weight gradient.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit, typeof, types

from qstudy.core.numba_cache import compile_once
from qstudy.simulator.arithmetic import evaluate, pool_samples, propagate
from qstudy.simulator.blocks import build, differentiate
from qstudy.simulator.evolution import advance, prepare, retreat, unprepare
from qstudy.simulator.lanes import OPTIONS, VECTOR_BYTES, clear, lane_count, load, store
from qstudy.simulator.phasors import set_shared_phasors, set_varying_phasors
from qstudy.simulator.plan import Array, Plan, empty_plan
from qstudy.simulator.readout import STRIP, measure_terms, seed_terms, visit_basis

# The modules whose code or constants end up in the kernel. A change to one compiles it anew.
_COMPILED_FROM = (
    *("arithmetic", "blocks", "evolution", "forms", "kernel", "lanes", "phasors", "plan"),
    *("products", "readout", "schedule"),
)


@njit(inline="always")
def _aligned(buffer: Array) -> Array:
    return buffer[-np.int64(buffer.ctypes.data) % VECTOR_BYTES // buffer.itemsize :]


@njit(inline="always")
def _take(buffer: Array, vectors: int) -> tuple[Array, Array]:
    length = 2 * vectors * lane_count(buffer)
    return buffer[:length], buffer[length:]


def workspace_vectors(plan: Plan, states: int) -> int:
    """How many vectors `_run` takes from its workspace, with one to spare for alignment."""
    return (
        1 + len(plan.factors) + 32 * len(plan.blocks) + len(plan.terms) + STRIP + states * plan.size
    )


def _run(
    tables: Any,
    inputs: Array,
    weights: Array,
    outputs: Array,  # going backward, their gradient
    kept: Array,  # final states, written forward and read backward; empty to recompute them
    input_gradient: Array,  # no rows when going forward
    weight_gradient: Array,  # a row per sample if the weights have one, else per chunk
    numbers: Array,  # (value or adjoint, node, sample of a tile); the adjoints are zero
    workspace: Array,  # ends in the state unless that is kept, and going backward the costate
    is_warm: bool,  # numbers and workspace are as the forward pass left them
    chunk_rows: int,
    thread: int,
    threads: int,
) -> bool:
    plan = Plan(*tables)
    nodes, factors, blocks, lane_bits = plan.nodes, plan.factors, plan.blocks, plan.lane_bits
    shared_nodes, shared_blocks, cones = plan.shared_nodes, plan.shared_blocks, plan.cones
    backward, rows = len(input_gradient) > 0, len(inputs)
    tile_rows, vector_length = lane_count(kept) >> lane_bits, 2 * lane_count(kept)
    first_varying = blocks[shared_blocks].start if shared_blocks < len(blocks) else len(factors)

    values, adjoints = numbers[0], numbers[1]
    phasors, rest = _take(_aligned(workspace), len(factors))
    matrices, rest = _take(rest, 16 * len(blocks))
    overlaps, rest = _take(rest, 16 * len(blocks))
    sums, rest = _take(rest, len(plan.terms))
    scratch, rest = _take(rest, STRIP)
    state, costate = _take(rest, plan.size)
    is_normalised = True

    def build_blocks(start: int, stop: int) -> None:
        for block in range(start, stop):
            build(blocks[block], 16 * block, factors, plan.shapes, phasors, matrices)

    def differentiate_blocks(start: int, stop: int) -> None:
        for block in range(start, stop):
            if blocks[block].trainable:
                differentiate(
                    blocks[block], 16 * block, factors, plan.shapes,
                    phasors, overlaps, scratch, lane_bits, adjoints,
                )  # fmt: skip
        clear(overlaps, 16 * start, 16 * stop)

    if not is_warm:
        evaluate(nodes, 0, shared_nodes, inputs, weights, 0, 1, values)
        set_shared_phasors(factors, shared_nodes, values, phasors)
        build_blocks(0, shared_blocks)
    clear(overlaps, 0, 16 * len(blocks) * backward)

    for chunk_start in range(thread * chunk_rows, rows, threads * chunk_rows):
        for row in range(chunk_start, min(chunk_start + chunk_rows, rows), tile_rows):
            table = outputs[row : row + tile_rows]
            if not is_warm or rows > tile_rows:
                evaluate(nodes, shared_nodes, len(nodes), inputs, weights, row, len(table), values)
                set_varying_phasors(
                    factors, first_varying, shared_nodes, values, lane_bits, phasors
                )
                build_blocks(shared_blocks, len(blocks))

            for cone in range(len(cones) - 1):
                first, last = cones[cone], cones[cone + 1]
                steps, size = plan.steps[first.steps : last.steps], last.start - first.start
                terms, bases = (
                    plan.terms[first.terms : last.terms],
                    plan.bases[first.bases : last.bases],
                )
                start = row // tile_rows * cones[-1].start + first.start
                final = _aligned(kept)[start * vector_length :] if len(kept) else state
                if not (backward and len(kept)):
                    is_normalised &= prepare(plan.amplitudes, values, lane_bits, final)
                    advance(steps, blocks, matrices, final)
                if not backward:
                    measure_terms(terms, final, size, lane_bits, sums, scratch, table)
                    for basis in bases:
                        visit_basis(basis, final, size, lane_bits, table, costate, backward)
                    continue

                for index in range(size):
                    store(state, index, load(final, index))
                clear(costate, 0, size)
                seed_terms(terms, state, size, lane_bits, sums, scratch, table, costate)
                for basis in bases:
                    visit_basis(basis, state, size, lane_bits, table, costate, backward)
                retreat(steps, blocks, matrices, state, costate, overlaps, scratch)
                unprepare(plan.amplitudes, costate, lane_bits, adjoints)
            if not backward:
                continue
            differentiate_blocks(shared_blocks, len(blocks))
            propagate(
                nodes, shared_nodes, len(nodes), values, adjoints,
                row, len(table), input_gradient, weight_gradient,
            )  # fmt: skip
        if backward:
            differentiate_blocks(0, shared_blocks)
            pool_samples(adjoints, shared_nodes)
            propagate(
                nodes, 0, shared_nodes, values, adjoints,
                chunk_start // chunk_rows, 1, input_gradient, weight_gradient,
            )  # fmt: skip
    return is_normalised


@cache
def compiled(dtype: np.dtype[Any]) -> Callable[..., bool]:
    """The kernel for one precision, from Numba's cache on disk if it is there.

    It returns whether every prepared state had length one.
    """
    package = Path(__file__).parent
    sources = [package / f"{name}.py" for name in _COMPILED_FROM]
    sources.append(package.parent / "circuits" / "gate_list.py")
    flat, table = typeof(np.empty(0, dtype)), typeof(np.empty((0, 0), dtype))
    arrays = (table, table, table, flat, table, table, typeof(np.empty((0, 0, 0))), flat)
    signature = (typeof(tuple(empty_plan(dtype))), *arrays, types.boolean, *[types.int64] * 3)
    # The entry point skips Numba's type dispatch, so callers must pass exactly these types.
    code = b"".join(path.read_bytes() for path in sources)  # Numba watches this file alone
    return compile_once(_run, signature, code, nogil=True, **OPTIONS)
