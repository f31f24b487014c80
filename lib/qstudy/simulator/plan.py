"""Turns a gate list into the tables that the one compiled kernel reads."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qstudy.circuits.gate_list import BINARY, LEAVES, UNARY, GateList, Preparation
from qstudy.circuits.gates import ROTATIONS
from qstudy.simulator.forms import Placed, factor_shape, form_of, placed_gates
from qstudy.simulator.fusion import Block, Term, trim
from qstudy.simulator.light_cones import Cone, cones_of
from qstudy.simulator.schedule import Schedule, schedule

Array = NDArray[Any]
OPERATIONS = (*LEAVES, *UNARY, *BINARY)
NOT_NORMALISED = (
    "expected amplitudes of norm 1; pass normalize=True to the embedding, and look for rows of "
    "zeros"
)

NODE = np.dtype([("operation", "i4"), ("a", "i4"), ("b", "i4"), ("value", "f8")], align=True)
FACTOR = np.dtype(
    [("shape", "i4"), ("partner", "i4"), ("angle", "i4"), ("frequency", "f8")], align=True
)
BLOCK = np.dtype(
    [(name, "i4") for name in ("rank", "start", "stop", "trainable", "form")]
    + [("rows", "i4", 4), ("columns", "i4", 4)]
)
STEP = np.dtype([(name, "i8") for name in ("kind", "size", "first_mask", "second_mask", "block")])
TERM = np.dtype([("column", "i8"), ("flips", "i8"), ("signs", "i8"), ("coefficient", "c16")])
BASIS = np.dtype([("column", "i8"), ("is_state", "i8"), ("outcomes", "i8"), ("masks", "i8", 32)])
CONE = np.dtype([(name, "i8") for name in ("steps", "terms", "bases", "start")])


class Plan(NamedTuple):
    """Nodes and blocks that are the same for every sample come first in their tables.

    A basis state's position is its memory index, shifted left by `lane_bits`, plus its lane bits.
    """

    nodes: Array
    shared_nodes: int
    amplitudes: Array  # nodes of the prepared state
    shapes: Array  # (shape, row, own or partner column, C or A or B, real or imaginary)
    factors: Array  # one per gate; row r of its matrix is zero outside columns r, r XOR partner
    blocks: Array
    shared_blocks: int
    steps: Array
    terms: Array  # sorted by flips; masks are over positions
    bases: Array  # probabilities and states: the bits of a position, measured ones first
    cones: Array  # where each one's steps, terms, bases and final state start, and the last ends
    size: int  # vectors in the largest final state
    lane_bits: int


def make_plan(
    cones: Sequence[Cone], dtype: np.dtype[Any], wires_in_lanes: int, weights_per_sample: bool
) -> Plan:
    circuit, trimmed = cones[0].circuit, [trim(cone.circuit) for cone in cones]
    # All cones share the lanes, so narrow ones are padded.
    least = max(2, min(2 + wires_in_lanes, max(len(needed) for *_, needed in trimmed)))
    orders = [
        schedule(gates, needed, circuit.preparation.wires, wires_in_lanes, least)
        for gates, _, needed in trimmed
    ]
    steps = [step for order in orders for step in order.steps]
    terms, bases = [], []
    for cone, (_, own, _), order in zip(cones, trimmed, orders, strict=True):
        terms.append(_term_table(own, cone.columns, order))
        bases.append(_basis_table(cone.circuit, cone.columns, order))
    sizes = [1 << len(order.memory_wires) for order in orders]
    lengths = [
        [len(order.steps) for order in orders],
        [*map(len, terms)],
        [*map(len, bases)],
        sizes,
    ]
    trainable = circuit.depends_on("input", "weight")
    varies = trainable if weights_per_sample else circuit.depends_on("input")
    nodes, renumbered = _node_table(circuit, varies)

    def has_angle(block: Block, flags: list[bool]) -> bool:
        return any(gate.angle is not None and flags[gate.angle] for gate in block.gates)

    def block_row(block: Block, stop: int) -> tuple[Any, ...]:
        span, form = (stop - len(block.gates), stop), form_of(placed_gates(block))
        return 2 ** len(block.wires), *span, has_angle(block, trainable), *form

    blocks = [step.block for step in steps if step.block]
    blocks.sort(key=lambda block: has_angle(block, varies))
    block_numbers = {id(block): number for number, block in enumerate(blocks)}
    factors, shapes = _factor_tables(blocks, renumbered)
    return Plan(
        nodes=nodes,
        shared_nodes=varies.count(False),
        amplitudes=renumbered[list(circuit.preparation.amplitudes)],
        shapes=shapes.astype(dtype),
        factors=factors,
        blocks=_table(BLOCK, map(block_row, blocks, accumulate(len(b.gates) for b in blocks))),
        shared_blocks=sum(not has_angle(block, varies) for block in blocks),
        steps=_table(STEP, ((*step[:-1], block_numbers.get(id(step.block), -1)) for step in steps)),
        terms=np.concatenate(terms),
        bases=np.concatenate(bases),
        cones=_table(CONE, zip(*(accumulate(own, initial=0) for own in lengths), strict=True)),
        size=max(sizes),
        lane_bits=len(orders[0].lane_wires),
    )


def _table(dtype: np.dtype[Any], rows: Iterable[tuple[Any, ...]]) -> Array:
    return np.array(list(rows), dtype)


def _node_table(circuit: GateList, varies: list[bool]) -> tuple[Array, Array]:
    order = np.argsort(varies, kind="stable")
    renumbered = np.argsort(order).astype(np.int64)
    rows = []
    for operation, operands, value in (circuit.nodes[index] for index in order):
        a, b = (renumbered[operands[0]], renumbered[operands[-1]]) if operands else (0, 0)
        rows.append((OPERATIONS.index(operation), a, b, value))
    return _table(NODE, rows), renumbered


def _factor_tables(blocks: Sequence[Block], renumbered: Array) -> tuple[Array, Array]:
    shape_numbers: dict[Placed, int] = {}
    rows = []
    for block in blocks:
        for placed, (name, _, angle) in zip(placed_gates(block), block.gates, strict=True):
            shape = shape_numbers.setdefault(placed, len(shape_numbers))
            rotation = (-1, 0) if angle is None else (renumbered[angle], ROTATIONS[name].frequency)
            rows.append((shape, factor_shape(placed)[0], *rotation))
    shapes = np.array([factor_shape(key)[1] for key in shape_numbers]).reshape(-1, 4, 2, 3, 2)
    return _table(FACTOR, rows), shapes


def _term_table(terms: Sequence[Term], columns: Sequence[int], order: Schedule) -> Array:
    wires = order.lane_wires + order.memory_wires

    def moved(mask: int) -> int:
        return sum((mask >> wire & 1) << bit for bit, wire in enumerate(wires) if wire >= 0)

    rows = [(columns[t.measurement], moved(t.flips), moved(t.signs), t.coefficient) for t in terms]
    return _table(TERM, sorted(rows, key=lambda row: row[1]))


def _basis_table(circuit: GateList, columns: Sequence[int], order: Schedule) -> Array:
    wires = order.lane_wires + order.memory_wires
    rows = []
    for column, (kind, measured, _) in zip(columns, circuit.measurements, strict=True):
        if kind != "expval":
            by_place = [*reversed(measured), *(wire for wire in wires if wire not in measured)]
            masks = np.zeros(BASIS["masks"].shape, np.int64)
            masks[: len(wires)] = [1 << wires.index(wire) for wire in by_place]
            rows.append((column, kind == "state", 1 << len(measured), masks))
    return _table(BASIS, rows)


def empty_plan(dtype: np.dtype[Any]) -> Plan:
    """A plan that serves to name the kernel's argument types."""
    return make_plan(cones_of(GateList((), 0, {}, (), Preparation(), (), ())), dtype, 0, False)
