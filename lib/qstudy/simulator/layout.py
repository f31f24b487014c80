"""Cuts a batch into tiles and chunks. The thread count plays no part, so it changes no result."""

from collections.abc import Callable
from typing import NamedTuple

from qstudy.simulator.lanes import VECTOR_BYTES
from qstudy.simulator.plan import Array, Plan
from qstudy.simulator.workspace import section_ends

CACHED_STATE_BYTES = 1 << 18  # a tile's state and costate then fit a core's L2 cache
KEPT_STATE_BYTES = 1 << 27  # past this, the backward pass recomputes the final states
WORKING_BYTES = 1 << 32  # fewer threads run if their states together would pass this
# One state of the first size goes in sweeps if it is alone, and one of the second in any batch.
LONE_STATE_BYTES, LARGE_STATE_BYTES = 1 << 21, 1 << 23
# Costs count vectors passed through a block, going forward.
GATE_COST = 8  # building one gate for each sample of a tile
CHUNK_COST = 1 << 14
THREAD_COST = 1 << 15  # the least work that repays waking a thread
BACKWARD_FACTOR = 3
MAX_CHUNKS = 256


class Layout(NamedTuple):
    tables: tuple[tuple[object, ...], Array]  # the plan, and the sections of a workspace
    chunk_rows: int
    chunks: int  # of one member
    useful_threads: tuple[int, int]  # forward and backward
    kept_length: int
    workspace_lengths: tuple[int, ...]  # with room for no state, one and two


def is_large(wires: int, rows: int, itemsize: int) -> bool:
    """Whether threads should share each state, in place of taking a row each."""
    return 2 * itemsize << wires >= (LONE_STATE_BYTES if rows == 1 else LARGE_STATE_BYTES)


def _tile_cost(plan: Plan) -> int:
    varying = plan.blocks[plan.shared_blocks :]
    gates = (varying["stop"] - varying["start"]).sum() + len(plan.phases)
    return int(
        plan.steps["size"].sum() + plan.cones["start"][-1] + GATE_COST * gates + len(plan.nodes)
    )


def lay_out(
    plan_with_lane_bits: Callable[[int], Plan], wires: int, members: int, rows: int, itemsize: int
) -> Layout:
    """`wires` are those of the widest cone. A member has the tiles and chunks that it has alone."""
    lanes = VECTOR_BYTES // itemsize
    for lane_bits in range(lanes.bit_length()):
        size, is_last = 1 << max(0, wires - lane_bits), 1 << lane_bits == lanes
        misses_cache = 2 * VECTOR_BYTES * size > CACHED_STATE_BYTES
        is_half_empty = 2 * rows <= lanes >> lane_bits
        if size >= 128 and not is_last and (misses_cache or is_half_empty):
            continue
        plan = plan_with_lane_bits(lane_bits)
        tile_rows, tile_cost = lanes >> plan.lane_bits, _tile_cost(plan)
        idles_threads = rows <= tile_rows and tile_cost >= THREAD_COST and rows > 1
        if size < 128 or not idles_threads:
            break
    tiles = max(1, -(-rows // tile_rows))
    wanted_chunks = min(max(1, tiles * tile_cost // CHUNK_COST), MAX_CHUNKS)
    chunk_tiles = -(-tiles // wanted_chunks)
    chunks = -(-tiles // chunk_tiles)
    kept_bytes = (2 * members * tiles * int(plan.cones["start"][-1]) + 1) * VECTOR_BYTES
    most = min(members * chunks, WORKING_BYTES // (4 * VECTOR_BYTES * plan.size))
    forward, backward = (
        max(1, min(most, passes * members * tiles * tile_cost // THREAD_COST))
        for passes in (1, BACKWARD_FACTOR)
    )
    sections = section_ends(plan, itemsize)
    return Layout(
        tables=(tuple(plan), sections),
        chunk_rows=chunk_tiles * tile_rows,
        chunks=chunks,
        useful_threads=(forward, backward),
        kept_length=kept_bytes // itemsize if kept_bytes <= KEPT_STATE_BYTES else 0,
        workspace_lengths=tuple(
            2 * lanes * (1 + int(sections[-1]) + states * plan.size) for states in range(3)
        ),
    )
