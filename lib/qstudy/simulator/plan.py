"""Turns a gate list into the tables that the one compiled kernel reads."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qstudy.circuits.gate_list import BINARY, LEAVES, UNARY, GateList, Preparation
from qstudy.circuits.gates import ROTATIONS
from qstudy.simulator.forms import Placed, Role, factor_shape, form_of, placed_gates, roles_of
from qstudy.simulator.fusion import Block, Term
from qstudy.simulator.light_cones import Cone, cones_of
from qstudy.simulator.regrouping import regroup
from qstudy.simulator.schedule import DIAGONAL, Schedule, Step, schedule

Array = NDArray[Any]
OPERATIONS = (*LEAVES, *UNARY, *BINARY)
NOT_NORMALISED = (
    "expected amplitudes of norm 1; pass normalize=True to the embedding, and look for rows of "
    "zeros"
)

NODE = np.dtype([("operation", "i8"), ("a", "i8"), ("b", "i8"), ("value", "f8")], align=True)
FACTOR = np.dtype(
    [(name, "i8") for name in ("shape", "partner", "angle", *Role._fields)] + [("frequency", "f8")]
)
BLOCK = np.dtype(
    [(name, "i8") for name in ("rank", "start", "stop", "trainable", "form")]
    + [("rows", "i8", 4), ("columns", "i8", 4)]
)
STEP = np.dtype([(name, "i8") for name in ("kind", "size", "first_mask", "second_mask", "block")])
TERM = np.dtype([("column", "i8"), ("flips", "i8"), ("signs", "i8"), ("coefficient", "c16")])
BASIS = np.dtype(
    [(name, "i8") for name in ("column", "is_state", "outcomes")]
    + [("masks", "i8", 32), ("carries", "i8", 32)]  # a carry is the XOR of the masks up to its own
)
PHASE = np.dtype(
    [(name, "i8") for name in ("slot", "lane_mask", "outer_mask", "angle")]
    + [("coefficient", "f8")]
)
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
    steps: Array  # the masks of a DIAGONAL step are where its phases start and stop
    phases: Array
    terms: Array  # sorted by flips; masks are over positions
    bases: Array  # probabilities and states: the bits of a position, measured ones first
    cones: Array  # where each one's steps, terms, bases and final state start, and the last ends
    size: int  # vectors in the largest final state
    lane_bits: int


def schedule_cones(
    cones: Sequence[Cone], wires_in_lanes: int, with_diagonals: bool = True
) -> list[Schedule]:
    prepared = cones[0].circuit.preparation.wires
    # All cones share the lanes, so narrow ones are padded.
    least = max(2, min(2 + wires_in_lanes, max(len(cone.trimmed.wires) for cone in cones)))
    orders = [
        schedule(gates, wires, prepared, wires_in_lanes, least, with_diagonals)
        for gates, _, wires in (cone.trimmed for cone in cones)
    ]
    depends_on_input = cones[0].circuit.depends_on("input")
    for order in orders:
        regroup(order.steps, depends_on_input)
    return orders


def make_plan(
    cones: Sequence[Cone],
    orders: Sequence[Schedule],
    dtype: np.dtype[Any],
    weights_per_sample: bool,
) -> Plan:
    circuit = cones[0].circuit
    steps = [step for order in orders for step in order.steps]
    terms, bases = [], []
    for cone, order in zip(cones, orders, strict=True):
        terms.append(_term_table(cone.trimmed.terms, cone.columns, order))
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
    nodes, renumbered = node_table(circuit, varies)

    def has_angle(block: Block, flags: list[bool]) -> bool:
        return any(gate.angle is not None and flags[gate.angle] for gate in block.gates)

    def block_row(block: Block, stop: int) -> tuple[Any, ...]:
        span, form = (stop - len(block.gates), stop), form_of(placed_gates(block))
        return 2 ** len(block.wires), *span, has_angle(block, trainable), *form

    blocks = [step.block for step in steps if step.block]
    blocks.sort(key=lambda block: has_angle(block, varies))
    block_numbers = {id(block): number for number, block in enumerate(blocks)}
    factors, shapes = _factor_tables(blocks, renumbered, trainable)
    step_table, phases = _step_tables(steps, block_numbers, renumbered)
    stops = accumulate(len(block.gates) for block in blocks)
    return Plan(
        nodes=nodes,
        shared_nodes=varies.count(False),
        amplitudes=renumbered[list(circuit.preparation.amplitudes)],
        shapes=shapes.astype(dtype),
        factors=factors,
        blocks=_table(BLOCK, map(block_row, blocks, stops, strict=True)),
        shared_blocks=sum(not has_angle(block, varies) for block in blocks),
        steps=step_table,
        phases=phases,
        terms=np.concatenate(terms),
        bases=np.concatenate(bases),
        cones=_table(CONE, zip(*(accumulate(own, initial=0) for own in lengths), strict=True)),
        size=max(sizes),
        lane_bits=len(orders[0].lane_wires),
    )


def _table(dtype: np.dtype[Any], rows: Iterable[tuple[Any, ...]]) -> Array:
    return np.array(list(rows), dtype)


def node_table(circuit: GateList, varies: list[bool]) -> tuple[Array, Array]:
    order = np.argsort(varies, kind="stable")
    renumbered = np.argsort(order).astype(np.int64)
    rows, numbers = [], renumbered.tolist()
    for operation, operands, value in (circuit.nodes[index] for index in order.tolist()):
        a, b = (numbers[operands[0]], numbers[operands[-1]]) if operands else (0, 0)
        rows.append((OPERATIONS.index(operation), a, b, value))
    return _table(NODE, rows), renumbered


def _step_tables(
    steps: Sequence[Step], block_numbers: dict[int, int], renumbered: Array
) -> tuple[Array, Array]:
    rows, phases = [], list[tuple[Any, ...]]()
    for kind, size, first, second, block, own in steps:
        if kind == DIAGONAL:
            first, second = len(phases), len(phases) + len(own)
        for mask, lane_mask, outer_mask, angle, coefficient in own:
            # Row k of a triangle has a slot for bit k with each lower bit, and one for k alone.
            high, low = (mask or size).bit_length() - 1, max((mask & -mask).bit_length() - 1, 0)
            node = -1 if angle is None else renumbered[angle]
            phases.append((high * (high + 1) // 2 + low, lane_mask, outer_mask, node, coefficient))
        rows.append((kind, size, first, second, block_numbers.get(id(block), -1)))
    return _table(STEP, rows), _table(PHASE, phases)


def _factor_tables(
    blocks: Sequence[Block], renumbered: Array, trainable: Sequence[bool]
) -> tuple[Array, Array]:
    shape_numbers: dict[Placed, int] = {}
    rows, numbers = [], renumbered.tolist()
    for block in blocks:
        placed = placed_gates(block)
        flags = tuple(gate.angle is not None and trainable[gate.angle] for gate in block.gates)
        for own, role, gate in zip(placed, roles_of(placed, flags), block.gates, strict=True):
            shape, partner = shape_numbers.setdefault(own, len(shape_numbers)), factor_shape(own)[0]
            if gate.angle is None:
                rows.append((shape, partner, -1, *role, 0.0))
            else:
                frequency = ROTATIONS[gate.name].frequency
                rows.append((shape, partner, numbers[gate.angle], *role, frequency))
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
            carries = np.bitwise_xor.accumulate(masks)
            rows.append((column, kind == "state", 1 << len(measured), masks, carries))
    return _table(BASIS, rows)


def empty_plan(dtype: np.dtype[Any]) -> Plan:
    """A plan that serves to name the kernel's argument types."""
    cones = cones_of(GateList((), 0, {}, (), Preparation(), (), ()))
    return make_plan(cones, schedule_cones(cones, 0), dtype, False)
