"""Lays ordered tensors out in memory, so that every contraction works on whole vectors.

The lanes of a vector hold either a tile of rows or a few legs that the contraction leaves alone.
Before such a leg is contracted, a copy moves other legs into the lanes. Spare lanes hold zeros.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from qstudy.circuits.gates import Matrix
from qstudy.simulator.noise.kernel import CONSTANTS, SCRATCH, SHARED
from qstudy.simulator.noise.network import Leg, Network, Tensor, size_of
from qstudy.simulator.noise.ordering import Ordered, in_order
from qstudy.simulator.noise.transfers import Source

Lanes = tuple[Leg, ...]
# These stand in the lanes for a tile of rows, and for nothing where there is no leg to put there.
ROWS, NOTHING = (Leg(-1, 1),), (Leg(-2, 1),)
MAX_FOLDED_SIZE = 1 << 12  # constants are contracted once and for all up to this size
# Costs count multiplications of vectors.
COPY_COST, COPY_STEP_COST, SCALAR_COST = 4, 150, 3
_CACHE_WAY_VECTORS = 64  # addresses this far apart compete for the same lines of the cache


@dataclass(eq=False, slots=True)
class Buffer:
    space: int
    strides: dict[Leg, int]  # the outermost leg first
    lanes: Lanes  # none if it is read one number at a time
    length: int
    depends: int
    start: int | None = None  # where it lies, if that never changes


class Operation(NamedTuple):
    kind: Literal["sources", "product", "copy", "output"]
    target: Buffer | None
    operands: tuple[Buffer, ...] = ()
    lanes: Lanes = ()
    sources: tuple[Source, ...] = ()
    network: Network | None = None


class Arrangement:
    """The operations that all rows share, those for each tile of rows, and the constants."""

    def __init__(
        self, ordered: Sequence[Ordered], per_row: int, lane_count: int, rows_in_lanes: bool
    ) -> None:
        self.lane_count, self._per_row, self._rows_in_lanes = lane_count, per_row, rows_in_lanes
        self.shared: list[Operation] = []
        self.per_tile: list[Operation] = []
        self.constants: list[Matrix] = []
        self._constants_length = 0
        self._values: dict[Tensor, tuple[Matrix, tuple[Leg, ...]]] = {}
        self._buffers: dict[Tensor, dict[Lanes, Buffer]] = {}
        for root, network in ordered:
            tensors = list(in_order(root, self._buffers))
            # When each leg is contracted. Those that last longest are the best for the lanes.
            self._ends = {
                leg: time
                for time, tensor in enumerate(tensors)
                if tensor.operands
                for leg in tensor.operands[0].legs & tensor.operands[1].legs
            }
            for tensor in tensors:
                self._buffers[tensor] = {}
                self._make(tensor)
            self.per_tile.append(Operation("output", None, (self._anyhow(root),), network=network))

    def _make(self, tensor: Tensor) -> None:
        if tensor.values is not None:
            self._values[tensor] = tensor.values, tensor.axes
        elif tensor.sources:
            target = self._new(tensor, tensor.axes, ROWS if self._is_tiled(tensor) else ())
            self._add(Operation("sources", target, sources=tensor.sources))
        elif tensor.size <= MAX_FOLDED_SIZE and all(own in self._values for own in tensor.operands):
            (a, a_axes), (b, b_axes) = (self._values[own] for own in tensor.operands)
            met = [leg for leg in a_axes if leg in b_axes]
            values = np.tensordot(a, b, ([*map(a_axes.index, met)], [*map(b_axes.index, met)]))
            self._values[tensor] = values, tuple(leg for leg in a_axes + b_axes if leg not in met)
        else:
            self._multiply(tensor)

    def _multiply(self, tensor: Tensor) -> None:
        lanes = ROWS if self._is_tiled(tensor) else self._best_lanes(tensor)

        def holds_lanes(own: Tensor) -> bool:
            return (
                self._is_tiled(own) if lanes == ROWS else lanes == NOTHING or lanes[0] in own.legs
            )

        # The larger operand's legs go outermost, in its own order, so that both are read in order.
        operands = tuple(
            self._with_lanes(own, lanes) if holds_lanes(own) else self._anyhow(own)
            for own in sorted(tensor.operands, key=lambda own: -own.size)
        )
        order = [leg for own in operands for leg in own.strides if leg in tensor.legs]
        target = self._new(tensor, order, lanes if holds_lanes(tensor) else ())
        self._add(Operation("product", target, operands, lanes))

    def _best_lanes(self, tensor: Tensor) -> Lanes:
        a, b = tensor.operands
        multiplications = math.sqrt(a.size * b.size * tensor.size)

        def options() -> Iterator[Lanes]:
            for legs in (a.legs - b.legs, b.legs - a.legs, a.legs & b.legs):
                held = [*self._buffers[a], *self._buffers[b]]
                yield from (lanes for lanes in held if lanes and legs.issuperset(lanes))
                chosen, size = [], 1
                for leg in sorted(legs, key=lambda leg: (-self._ends.get(leg, math.inf), leg)):
                    if size < self.lane_count:
                        chosen.append(leg)
                        size *= leg.size
                if chosen:
                    yield tuple(chosen)

        def cost(lanes: Lanes) -> float:
            size = size_of(lanes)
            total = multiplications * math.ceil(size / self.lane_count) / size
            for own in (a, b, tensor):
                if lanes[0] not in own.legs:
                    total += SCALAR_COST * own.size
                elif (
                    own is not tensor
                    and own not in self._values
                    and lanes not in self._buffers[own]
                ):
                    total += COPY_COST * own.size + COPY_STEP_COST
            return total

        return min(options(), key=cost, default=NOTHING)

    def _is_tiled(self, tensor: Tensor) -> bool:
        return self._rows_in_lanes and bool(tensor.depends & self._per_row)

    def _anyhow(self, tensor: Tensor) -> Buffer:
        return next(iter(self._buffers[tensor].values()), None) or self._with_lanes(tensor, ())

    def _with_lanes(self, tensor: Tensor, lanes: Lanes) -> Buffer:
        if lanes in self._buffers[tensor]:
            return self._buffers[tensor][lanes]
        if tensor not in self._values:
            source = self._anyhow(tensor)
            target = self._new(tensor, list(source.strides), lanes)
            self._add(Operation("copy", target, (source,)))
            return target
        values, axes = self._values[tensor]
        target = self._new(tensor, axes, lanes)
        target.space, target.start = CONSTANTS, self._constants_length
        flat = np.zeros(target.length)
        strides = [flat.itemsize * target.strides[leg] for leg in axes]
        np.ndarray(values.shape, float, flat, 0, strides)[...] = values
        self.constants.append(flat)
        self._constants_length += target.length
        return target

    def _new(self, tensor: Tensor, order: Sequence[Leg], lanes: Lanes) -> Buffer:
        def in_vectors(length: int) -> int:
            return math.ceil(length / self.lane_count) * self.lane_count

        strides, stride = {}, 1
        for leg in reversed(lanes):
            if leg in tensor.legs:
                strides[leg], stride = stride, stride * leg.size
        if lanes:
            stride = in_vectors(stride)
        for leg in reversed(order):
            if leg not in strides:
                if stride % (_CACHE_WAY_VECTORS * self.lane_count) == 0:
                    stride += self.lane_count
                strides[leg], stride = stride, stride * leg.size
        space = SCRATCH if tensor.depends & self._per_row else SHARED
        buffer = Buffer(
            space, dict(reversed(strides.items())), lanes, in_vectors(stride), tensor.depends
        )
        self._buffers[tensor][lanes] = buffer
        return buffer

    def _add(self, operation: Operation) -> None:
        assert operation.target
        (self.per_tile if operation.target.space == SCRATCH else self.shared).append(operation)
