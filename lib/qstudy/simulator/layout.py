"""Cuts a batch into tiles and chunks. The thread count plays no part, so it changes no result."""

from collections.abc import Callable
from typing import NamedTuple

from qstudy.simulator.kernel import workspace_vectors
from qstudy.simulator.lanes import VECTOR_BYTES
from qstudy.simulator.plan import Plan

CACHED_STATE_BYTES = 1 << 18  # a tile's state and costate then fit a core's L2 cache
KEPT_STATE_BYTES = 1 << 27  # past this, the backward pass recomputes the final states
WORKING_BYTES = 1 << 32  # fewer threads run if their states together would pass this
# Costs count vectors passed through a block.
GATE_COST = 16  # building one gate for each sample of a tile
CHUNK_COST = 1 << 14  # far above the cost of waking a thread
MAX_CHUNKS = 256


class Layout(NamedTuple):
    tables: tuple[object, ...]
    chunk_rows: int
    chunks: int
    useful_threads: int
    kept_length: int
    numbers_shape: tuple[int, int, int]
    workspace_lengths: tuple[int, ...]  # with room for no state, one and two


def _tile_cost(plan: Plan) -> int:
    varying = plan.blocks[plan.shared_blocks :]
    gates = (varying["stop"] - varying["start"]).sum()
    return int(
        plan.steps["size"].sum() + plan.cones["start"][-1] + GATE_COST * gates + len(plan.nodes)
    )


def lay_out(plan_with_lane_bits: Callable[[int], Plan], rows: int, itemsize: int) -> Layout:
    lanes = VECTOR_BYTES // itemsize
    for lane_bits in range(lanes.bit_length()):
        plan = plan_with_lane_bits(lane_bits)
        tile_rows, state_bytes = lanes >> plan.lane_bits, 2 * VECTOR_BYTES * plan.size
        misses_cache = state_bytes > CACHED_STATE_BYTES
        is_half_empty = 2 * rows <= tile_rows
        idles_threads = rows <= tile_rows and _tile_cost(plan) >= 2 * CHUNK_COST
        if plan.size < 128 or not (misses_cache or is_half_empty or idles_threads):
            break
    tiles = max(1, -(-rows // tile_rows))
    wanted_chunks = min(max(1, tiles * _tile_cost(plan) // CHUNK_COST), MAX_CHUNKS)
    chunk_tiles = -(-tiles // wanted_chunks)
    chunks = -(-tiles // chunk_tiles)
    kept_bytes = (2 * tiles * int(plan.cones["start"][-1]) + 1) * VECTOR_BYTES
    return Layout(
        tables=tuple(plan),
        chunk_rows=chunk_tiles * tile_rows,
        chunks=chunks,
        useful_threads=min(chunks, WORKING_BYTES // (2 * state_bytes)),
        kept_length=kept_bytes // itemsize if kept_bytes <= KEPT_STATE_BYTES else 0,
        numbers_shape=(2, len(plan.nodes), tile_rows),
        workspace_lengths=tuple(2 * lanes * workspace_vectors(plan, count) for count in range(3)),
    )
