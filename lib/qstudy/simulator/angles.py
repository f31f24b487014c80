"""Some of a circuit's nodes, such as its angles, for a whole batch and with their gradients."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from numba import typeof, types

from qstudy.circuits.channels import TRANSFER_MATRIX
from qstudy.circuits.gate_list import GateList, Node
from qstudy.core.numba_cache import compile_once
from qstudy.simulator.arithmetic import evaluate, propagate
from qstudy.simulator.lanes import OPTIONS, VECTOR_BYTES
from qstudy.simulator.plan import NODE, Array, node_table
from qstudy.simulator.reals import add_to_lane, load_lane

TILE_ROWS = VECTOR_BYTES // 8


class Angles:
    """Evaluates nodes in float64: the `shared` ones once, and those `per_row` for each row."""

    def __init__(
        self,
        circuit: GateList,
        shared: Sequence[int],
        per_row: Sequence[int],
        weights_per_row: bool,
    ) -> None:
        leaves = ("input", "weight") if weights_per_row else ("input",)
        needed = {*shared, *per_row}
        for number in reversed(range(len(circuit.nodes))):
            if number in needed and circuit.nodes[number].operation != TRANSFER_MATRIX:
                needed.update(circuit.nodes[number].operands)
        numbers = {old: new for new, old in enumerate(sorted(needed))}
        nodes = (circuit.nodes[old] for old in numbers)
        circuit = replace(
            circuit,
            nodes=tuple(Node(op, tuple(map(numbers.__getitem__, on)), v) for op, on, v in nodes),
        )
        varies = circuit.depends_on(*leaves)
        table, places = node_table(circuit, varies)
        wanted = (places[[numbers[node] for node in own]] for own in (shared, per_row))
        self._tables = table, varies.count(False), *wanted
        self._widths, self._numbers_shape = (len(shared), len(per_row)), (2, len(table) * TILE_ROWS)

    def __call__(self, inputs: Array, weights: Array) -> tuple[Array, Array]:
        """Of shapes (1, shared) and (rows, per_row), from C-ordered float64 tables."""
        values = np.empty((1, self._widths[0])), np.empty((len(inputs), self._widths[1]))
        numbers = np.empty(self._numbers_shape)
        _compiled()(*self._tables, inputs, weights, *values, inputs, weights, numbers, False)
        return values

    def backward(
        self, inputs: Array, weights: Array, for_shared: Array, for_rows: Array
    ) -> tuple[Array, Array]:
        """The gradients for the inputs and the weights, from those for the nodes."""
        gradients = np.zeros(inputs.shape), np.zeros(weights.shape)
        numbers = np.zeros(self._numbers_shape)
        _compiled()(*self._tables, inputs, weights, for_shared, for_rows, *gradients, numbers, True)
        return gradients


def _run(
    nodes: Array,
    shared_nodes: int,
    shared: Array,
    per_row: Array,
    inputs: Array,
    weights: Array,
    shared_table: Array,  # going backward, the two tables hold gradients
    row_table: Array,
    input_gradient: Array,
    weight_gradient: Array,
    numbers: Array,
    backward: bool,
) -> None:
    values, adjoints = numbers[0], numbers[1]
    # The first tile is the one row of the shared nodes, and going backward so is the last.
    for row in range(-TILE_ROWS, len(inputs) + TILE_ROWS, TILE_ROWS):
        if 0 <= row < len(inputs):
            start, stop, first, wanted = shared_nodes, len(nodes), row, per_row
            table = row_table[row : row + TILE_ROWS]
        else:
            start, stop, first, wanted = 0, shared_nodes, 0, shared
            table = shared_table[:1]
        if row < len(inputs):
            evaluate(nodes, start, stop, inputs, weights, first, len(table), 0, values)
        for sample in range(len(table)):
            for column, node in enumerate(wanted):
                if not backward:
                    table[sample, column] = load_lane(values, node, sample)
                elif row >= 0:
                    add_to_lane(adjoints, node, sample, table[sample, column])
        if backward and row >= 0:
            propagate(
                nodes, start, stop, input_gradient, weight_gradient,
                first, len(table), 0, values, adjoints,
            )  # fmt: skip


@cache
def _compiled() -> Callable[..., None]:
    numbers, table = typeof(np.empty(0, np.int64)), typeof(np.empty((0, 0)))
    tables = typeof(np.empty(0, NODE)), types.int64, numbers, numbers
    signature = (*tables, *[table] * 7, types.boolean)
    sources = b"".join(
        Path(__file__).with_name(n).read_bytes()
        for n in ("arithmetic.py", "lanes.py", "plan.py", "reals.py")
    )
    return compile_once(_run, signature, sources, nogil=True, **OPTIONS)
