"""Puts a circuit's steps in order, forward and backward, and gives each buffer its place.

Channels cannot be undone stably, so the backward pass needs the tensors of the forward pass. Where
they would take too much memory, it keeps those between segments and recomputes the rest.
"""

import math
from bisect import bisect_left, insort
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from qstudy.circuits.gate_list import GateList
from qstudy.core.limits import MAX_NOISY_BYTES
from qstudy.errors import TooLargeError
from qstudy.simulator.angles import Angles
from qstudy.simulator.lanes import VECTOR_BYTES
from qstudy.simulator.noise import kernel
from qstudy.simulator.noise.buffers import Arrangement, Buffer, Operation
from qstudy.simulator.noise.network import ON_INPUTS, ON_WEIGHTS
from qstudy.simulator.noise.ordering import Ordered, in_order
from qstudy.simulator.noise.steps import Step, Writer
from qstudy.simulator.plan import Array

KEPT_BYTES = 1 << 28  # up to this, the backward pass recomputes nothing twice
CACHED_BYTES = 1 << 18  # past this, the next network's tensors take the place of this one's
MAX_TILE_BYTES = 1 << 21  # of one tensor; past this, rows are run one by one
_KEEP = -1  # a step that only marks a buffer as in use


class Steps(NamedTuple):
    table: Array
    length: int  # of the space that they work in
    cost: int  # in multiplications of vectors


class Shared(NamedTuple):
    forward: Steps
    backward: Steps
    places: dict[Buffer, int]  # of the buffers that rows read, between the two


def aligned(length: int, dtype: np.dtype[Any]) -> Array:
    """An empty array that starts on a vector's boundary."""
    whole = np.empty(length + VECTOR_BYTES // dtype.itemsize, dtype)
    return whole[-whole.ctypes.data % VECTOR_BYTES // dtype.itemsize :][:length]


class Program:
    """All that the kernel needs for one circuit and one kind of batch."""

    def __init__(
        self,
        circuit: GateList,
        ordered: Sequence[Ordered],
        output_count: int,
        dtype: np.dtype[Any],
        per_row: int,
        is_single_row: bool,
    ) -> None:
        self._itemsize, lane_count = dtype.itemsize, VECTOR_BYTES // dtype.itemsize
        sizes = [t.size for root, _ in ordered for t in in_order(root) if t.depends & per_row]
        largest = max(sizes, default=0)
        is_tiled = largest * VECTOR_BYTES <= MAX_TILE_BYTES and not (
            is_single_row and largest > 256
        )
        self.tile_rows = lane_count if is_tiled else 1
        self._operations = own = Arrangement(ordered, per_row, lane_count, is_tiled)
        self.constants = aligned(sum(map(len, own.constants)), dtype)
        self.constants[:] = np.concatenate([[], *own.constants])
        self._writer = Writer(lane_count, output_count)
        self._forward = [
            [self._writer.forward(operation) for operation in operations]
            for operations in (own.shared, own.per_tile)
        ]
        nodes = (list(self._writer.nodes[space]) for space in (kernel.SHARED, kernel.SCRATCH))
        self.angles = Angles(circuit, next(nodes), next(nodes), bool(per_row & ON_WEIGHTS))
        read = (buffer for operation in own.per_tile for buffer in operation.operands)
        self._seam, self.seam_length = dict[Buffer, Buffer](), 0
        for buffer in dict.fromkeys(buffer for buffer in read if buffer.space == kernel.SHARED):
            self._seam[buffer] = replace(buffer, space=kernel.SEAM, start=self.seam_length)
            self.seam_length += buffer.length
        self.shared = cache(self._shared)
        self.rows_forward, self.rows_backward = (
            cache(self._rows_forward),
            cache(self._rows_backward),
        )

    @property
    def tables(self) -> Array:
        """They grow whenever new steps are asked for."""
        return self._writer.tables

    def _shared(self, keeps_states: bool) -> Shared:
        forward = [step for steps in self._forward[0] for step in steps]
        backward = []
        if keeps_states:
            backward = self._backward(self._operations.shared, self._forward[0], ON_WEIGHTS)
        memory = _Memory({})
        backward_rows = memory.place(backward)
        memory.place([Step(_KEEP, None, buffer) for buffer in self._seam])
        places = {buffer: memory.places[buffer] for buffer in self._seam}
        forward_rows = memory.place(forward)
        return Shared(self._steps(forward_rows, memory), self._steps(backward_rows, memory), places)

    def _rows_forward(self, keeps_states: bool) -> Steps:
        memory = _Memory(self.shared(keeps_states).places)
        return self._steps(memory.place([s for steps in self._forward[1] for s in steps]), memory)

    def _rows_backward(self, for_inputs: bool) -> Steps:
        """A tile's tensors are made again, while it is in cache."""
        wanted = ON_WEIGHTS | ON_INPUTS if for_inputs else ON_WEIGHTS
        forward = [s for steps in self._forward[1] for s in steps if s.kind != kernel.COPY_ROWS]
        backward = self._backward(self._operations.per_tile, self._forward[1], wanted)
        memory = _Memory(self.shared(True).places)
        return self._steps(memory.place(forward + backward), memory)

    def _backward(
        self, operations: list[Operation], forward: list[list[Step]], wanted: int
    ) -> list[Step]:
        adjoints, steps = dict(self._seam), list[Step]()
        for segment in reversed(self._segments(operations)):
            if segment.stop < len(operations):
                steps += [s for n in segment if operations[n].target for s in forward[n]]
            for number in reversed(segment):
                steps += self._writer.backward(operations[number], adjoints, wanted)
        return steps

    def _segments(self, operations: list[Operation]) -> list[range]:
        sizes = [own.target.length * self._itemsize if own.target else 0 for own in operations]
        most = max(KEPT_BYTES, math.sqrt(sum(sizes) * max(sizes, default=0)))
        segments, start, total = [], 0, 0
        for stop, (operation, size) in enumerate(zip(operations, sizes, strict=True), 1):
            total += size
            if total > (most if operation.target else CACHED_BYTES) or stop == len(operations):
                segments.append(range(start, stop))
                start, total = stop, 0
        return segments

    def _steps(self, rows: list[tuple[Any, ...]], memory: _Memory) -> Steps:
        if (size := memory.length * self._itemsize) > MAX_NOISY_BYTES:
            raise TooLargeError(
                f"under noise this circuit would take {size >> 30} GiB, past the limit of "
                f"{MAX_NOISY_BYTES >> 30} GiB; use fewer wires or layers"
            )
        table = np.array(rows, kernel.STEP)
        products = table[table["kind"] <= kernel.SUMMED_PRODUCT]
        cost = (products["i"].astype(np.int64) * products["j"] * products["k"]).sum()
        return Steps(table, memory.length, int(cost) + 100 * len(table))


class _Memory:
    """Goes through steps from the last: a buffer needs a place from its last use to its first
    write. A step whose result nothing reads is dropped."""

    def __init__(self, fixed: dict[Buffer, int]) -> None:
        self.places, self.length = dict(fixed), 0
        self._free: list[tuple[int, int]] = []  # lengths and starts
        self._room: dict[Buffer, int] = {}

    def place(self, steps: Sequence[Step]) -> list[tuple[Any, ...]]:
        rows = []
        for kind, z, x, y, adds, counts, tables, frequency, offset in reversed(steps):
            if z and z.start is None and z not in self.places:
                continue
            starts = [self._start(buffer) + offset if buffer else 0 for buffer in (z, x, y)]
            spaces = [buffer.space if buffer else 0 for buffer in (z, x, y)]
            rows.append((*starts, *spaces, kind, adds, *counts, *tables, frequency))
            if z and z.start is None and not adds:
                insort(self._free, (self._room.pop(z), self.places.pop(z)))
        return rows[::-1]

    def _start(self, buffer: Buffer) -> int:
        if buffer.start is not None:
            return buffer.start
        if buffer not in self.places:
            at = bisect_left(self._free, (buffer.length, 0))
            if at < len(self._free) and self._free[at][0] <= 4 * buffer.length:
                self._room[buffer], self.places[buffer] = self._free.pop(at)
            else:
                self._room[buffer], self.places[buffer] = buffer.length, self.length
                self.length += buffer.length
        return self.places[buffer]
