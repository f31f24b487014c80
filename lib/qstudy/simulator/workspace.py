"""Compiled: a thread's working memory."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from qstudy.simulator.diagonals import scratch_vectors
from qstudy.simulator.lanes import VECTOR_BYTES, clear, lane_count
from qstudy.simulator.plan import Array, Plan
from qstudy.simulator.readout import STRIP

# Without reference counts, a function of its own may not return a new view.
_in_caller: Callable[..., Any] = njit(inline="always")


class Workspace(NamedTuple):
    values: Array  # a row of reals for each node
    adjoints: Array
    overlaps: Array  # 16 vectors for each block
    matrices: Array
    phasors: Array  # one vector for each gate
    sums: Array  # one for each Pauli term
    scratch: Array
    states: Array  # all the rest


def section_ends(plan: Plan, itemsize: int) -> Array:
    """Where each part of a workspace but the last ends, in vectors."""
    rows, blocks = -(-len(plan.nodes) * 4 // itemsize), 16 * len(plan.blocks)
    scratch = max(STRIP, scratch_vectors(plan.size) if len(plan.phases) else 0)
    return np.cumsum([rows, rows, blocks, blocks, len(plan.factors), len(plan.terms), scratch])


@_in_caller
def aligned(buffer: Array) -> Array:
    return buffer[-np.int64(buffer.ctypes.data) % VECTOR_BYTES // buffer.itemsize :]


@_in_caller
def from_vector(buffer: Array, start: int) -> Array:
    return buffer[2 * lane_count(buffer) * start :]


@_in_caller
def divide(buffer: Array, ends: Array, is_backward: bool) -> Workspace:
    """`buffer` has a vector to spare for alignment. Adjoints and overlaps start at zero."""
    values = aligned(buffer)
    if is_backward:
        clear(values, ends[0], ends[2])
    return Workspace(
        values,
        from_vector(values, ends[0]),
        from_vector(values, ends[1]),
        from_vector(values, ends[2]),
        from_vector(values, ends[3]),
        from_vector(values, ends[4]),
        from_vector(values, ends[5]),
        from_vector(values, ends[6]),
    )
