"""Writes operations on buffers, and their gradients, as the kernel's steps."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qstudy.simulator.noise import kernel
from qstudy.simulator.noise.buffers import ROWS, Buffer, Lanes, Operation
from qstudy.simulator.noise.network import Leg, size_of
from qstudy.simulator.noise.transfers import ONE, TURN, VALUE
from qstudy.simulator.plan import Array

_SETTERS = {ONE: kernel.SET_ONE, VALUE: kernel.SET_VALUE, TURN: kernel.SET_TURN}
_GRADIENTS = {VALUE: kernel.VALUE_GRADIENT, TURN: kernel.TURN_GRADIENT}
_OUTPUTS = Buffer(kernel.OUTPUTS, {}, (), 0, 0, start=0)

Axis = Sequence[int]  # the offset of each of its entries; hashable


class Step(NamedTuple):
    """A row of `kernel.STEP` whose buffers do not yet have their places."""

    kind: int
    z: Buffer | None
    x: Buffer | None = None
    y: Buffer | None = None
    adds: bool = False  # otherwise what z held before is of no further use
    counts: tuple[int, int, int] = (0, 0, 0)
    tables: tuple[int, ...] = (0,) * 8
    frequency: float = 0
    offset: int = 0  # within each buffer


class Writer:
    """Collects the tables of offsets, and the nodes whose values the steps read."""

    def __init__(self, lane_count: int, output_count: int) -> None:
        self._lane_count, self._output_count = lane_count, output_count
        self._starts: dict[tuple[Axis, ...], int] = {}
        self._tables, self._length = [np.zeros(0, np.int32)], 0
        self.nodes: dict[int, dict[int, int]] = {kernel.SHARED: {}, kernel.SCRATCH: {}}

    @property
    def tables(self) -> Array:
        if len(self._tables) > 1:
            self._tables = [np.concatenate(self._tables, dtype=np.int32)]
        return self._tables[0]

    def forward(self, operation: Operation) -> list[Step]:
        kind, target, operands, lanes, _, _ = operation
        if target is None:
            return [self._output(operation, operands[0], False)]
        if kind == "sources":
            return [
                step._replace(kind=_SETTERS[source], z=target, adds=step.offset > 0)
                for source, step in self._coefficients(operation, target)
            ]
        if kind == "copy":
            return self._first_write(self._copy(target, *operands), lanes)
        return self._first_write(self._product(target, operands[0], operands[1], lanes), lanes)

    def backward(
        self, operation: Operation, adjoints: dict[Buffer, Buffer], wanted: int
    ) -> Iterator[Step]:
        """`adjoints` has the gradient of each buffer that later operations have given one."""
        kind, target, operands, lanes, _, _ = operation

        def added(operand: Buffer, step_into: Callable[[Buffer], Step]) -> list[Step]:
            if not operand.depends & wanted:
                return []
            if operand in adjoints:
                return [step_into(adjoints[operand])._replace(adds=True)]
            adjoints[operand] = replace(operand)
            return self._first_write(step_into(adjoints[operand]), lanes)

        if target is None:
            yield from added(operands[0], lambda own: self._output(operation, own, True))
        elif target not in adjoints:
            return
        elif kind == "sources":
            for source, step in self._coefficients(operation, target):
                if source != ONE:
                    yield step._replace(kind=_GRADIENTS[source], x=adjoints[target], y=target)
        elif kind == "copy":
            yield from added(operands[0], lambda own: self._copy(own, adjoints[target]))
        else:
            a, b = operands
            yield from added(b, lambda own: self._product(own, adjoints[target], a, lanes))
            yield from added(a, lambda own: self._product(own, adjoints[target], b, lanes))

    def _first_write(self, step: Step, lanes: Lanes) -> list[Step]:
        """A step that does not write whole vectors leaves their spare lanes to be cleared."""
        assert step.z
        own = step.z.lanes
        if step.adds or (own and own != lanes and size_of(own) % self._lane_count):
            clear = Step(kernel.CLEAR, step.z, counts=(step.z.length, 0, 0))
            return [clear, step._replace(adds=True)]
        return [step]

    def _table(self, axes: Iterable[Axis]) -> int:
        if (key := tuple(axes)) not in self._starts:
            offsets = np.zeros(1, np.int32)
            for axis in key:
                offsets = (offsets[:, None] + np.array(axis, np.int32)).ravel()
            self._starts[key] = self._length
            self._tables += [offsets, offsets[-1:].repeat(kernel.BLOCK_I - 1)]
            self._length += len(offsets) + kernel.BLOCK_I - 1
        return self._starts[key]

    def _along(self, legs: Sequence[Leg], strides: dict[Leg, int]) -> int:
        return self._table([_axis(leg, strides) for leg in legs])

    def _strides(self, buffer: Buffer, lanes: Lanes) -> dict[Leg, int]:
        """As the product sees them: the legs in the lanes become one that counts vectors."""
        if buffer.lanes != lanes:
            return buffer.strides
        strides = {leg: stride for leg, stride in buffer.strides.items() if leg not in lanes}
        if (vectors := math.ceil(size_of(lanes) / self._lane_count)) > 1:
            strides[Leg(-3, vectors)] = self._lane_count
        return strides

    def _product(self, z: Buffer, x: Buffer, y: Buffer, lanes: Lanes) -> Step:
        in_z, in_x, in_y = (self._strides(buffer, lanes) for buffer in (z, x, y))
        i, j = ([leg for leg in in_z if leg in strides] for strides in (in_x, in_y))
        k = [leg for leg in (in_x if x.length > y.length else in_y) if leg not in in_z]
        counts = size_of(i), size_of(j)
        # Scalars must be in x. Otherwise the shorter side is the inner loop, if it fills a block.
        is_better_swapped = (counts[0] > counts[1]) == (min(counts) >= kernel.BLOCK_I - 1)
        if y.lanes != lanes or (x.lanes == lanes and is_better_swapped):
            x, y, in_x, in_y, i, j = y, x, in_y, in_x, j, i
        kind = kernel.PRODUCT if z.lanes == lanes else kernel.SUMMED_PRODUCT
        pairs = (i, in_z), (j, in_z), (i, in_x), (k, in_x), (k, in_y), (j, in_y)
        return Step(
            kind if x.lanes == lanes else kernel.SCALED_PRODUCT,
            z,
            x,
            y,
            counts=(size_of(i), size_of(j), size_of(k)),
            tables=(*(self._along(*pair) for pair in pairs), 0, 0),
        )

    def _copy(self, z: Buffer, x: Buffer) -> Step:
        """The inner loop covers whole vectors of both."""
        inner = [leg for leg in z.strides if leg in z.lanes or leg in x.lanes]
        outer = [leg for leg in z.strides if leg not in inner]
        tables = [self._along(legs, own.strides) for own in (z, x) for legs in (outer, inner)]
        counts = size_of(outer), size_of(inner), 0
        return Step(kernel.COPY, z, x, counts=counts, tables=(*tables, 0, 0, 0, 0))

    def _output(self, operation: Operation, result: Buffer, backward: bool) -> Step:
        assert operation.network
        _, first_column, columns = operation.network
        legs = list(result.strides)
        halves = legs[: len(legs) // 2], legs[len(legs) // 2 :]
        # A leg of one entry is in no tensor, but may still name a column.
        first_column += sum(own[0] for leg, own in columns.items() if leg.size == 1)
        by_column = [[tuple(columns[leg]) for leg in half] for half in halves]
        by_column[0].append((first_column,))
        sides = [
            (_OUTPUTS, [*map(self._table, by_column)], self._output_count),
            (
                result,
                [self._along(half, result.strides) for half in halves],
                int(result.lanes == ROWS),
            ),
        ]
        (z, z_tables, z_lane), (x, x_tables, x_lane) = sides[::-1] if backward else sides
        counts = size_of(halves[0]), size_of(halves[1]), 0
        tables = (*z_tables, *x_tables, 0, 0, z_lane, x_lane)
        return Step(kernel.COPY_ROWS, z, x, adds=True, counts=counts, tables=tables)

    def _coefficients(self, operation: Operation, target: Buffer) -> Iterator[tuple[int, Step]]:
        """Each source's kind, and a step that knows its column and place."""
        offsets = [0]
        for leg in target.strides:
            offsets = [start + own for start in offsets for own in _axis(leg, target.strides)]
        places, columns = iter(offsets), self.nodes[target.space]
        for kind, node, frequency in operation.sources:
            offset = next(places)
            column = 0 if kind == ONE else columns.setdefault(node, len(columns))
            counts = column, next(places) - offset if kind == TURN else 0, 0
            yield kind, Step(0, None, counts=counts, frequency=frequency, offset=offset)


def _axis(leg: Leg, strides: dict[Leg, int]) -> Axis:
    return range(0, leg.size * strides[leg], strides[leg])
