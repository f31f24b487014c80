"""Traces a PennyLane function to a gate list, by calling it with symbolic tensors."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import RLock
from typing import Any, NamedTuple

import pennylane as qml
import torch

from qstudy.circuits.gate_list import Gate, GateList, Node, Preparation
from qstudy.core.limits import MAX_WIDTH, MAX_WIRES
from qstudy.errors import TooLargeError, TraceError
from qstudy.tracing.expressions import Expressions
from qstudy.tracing.lowering import LabelledGate, lower_measurement, lower_operation
from qstudy.tracing.symbolic import Symbolic, constant_array, numbers_of

# Rows of a traced batch repeat after this many, so a large batch is as cheap as a small one.
DISTINCT_ROWS = 7
_TRACING = RLock()


class Trace(NamedTuple):
    circuit: GateList
    returned: Any  # the function's own result, which shows how its measurements are nested


@torch.inference_mode(False)
@torch.enable_grad()
def trace(
    function: Callable[..., Any],
    input_count: int,
    weight_shapes: Mapping[str, tuple[int, ...]],
    *,
    rows: int | None = None,
    wires: Sequence[Hashable] | None = None,
    dtype: torch.dtype = torch.float64,
    input_name: str = "inputs",
) -> Trace:
    """Trace `function(inputs, **weights)`, on one row of inputs or on a batch of `rows`.

    The result is not yet checked against PennyLane: see `checking.check`.
    """
    expressions = Expressions()

    def symbols(kind: str, first: int, shape: tuple[int, ...]) -> Symbolic:
        positions = range(first, first + math.prod(shape))
        numbers = [expressions.add(Node(kind, value=position)) for position in positions]
        return Symbolic(torch.tensor(numbers, dtype=torch.int64).reshape(shape), expressions, dtype)

    distinct_rows = min(rows or 1, DISTINCT_ROWS)
    inputs = symbols("input", 0, (distinct_rows, input_count))
    weights, first = {}, 0
    for name, shape in weight_shapes.items():
        weights[name], first = symbols("weight", first, shape), first + math.prod(shape)

    with _symbolic_amplitudes():
        batch = inputs[0] if rows is None else inputs[torch.arange(rows) % distinct_rows]
        given: dict[str, Any] = {input_name: batch, **weights}
        originals = [argument.numbers.clone() for argument in given.values()]
        with qml.queuing.AnnotatedQueue() as queue:
            returned = function(**given)
        if not all(map(torch.equal, originals, (value.numbers for value in given.values()))):
            raise TraceError("it changes its inputs or weights in place")
        with qml.QueuingManager.stop_recording():
            tape = qml.tape.QuantumScript.from_queue(queue)
            if not tape.measurements:
                raise TraceError("it returns no measurement")
            labels = list(_standard_order(tape.wires) if wires is None else wires)
            shown = len(labels)
            tape = _defer_measurements(tape, labels)
            labels = list(dict.fromkeys([*labels, *tape.wires]))
            prepared, amplitudes, gates = _lower(tape.operations, labels[0])
            numbers = {label: number for number, label in enumerate(labels)}
            measurements = tuple(lower_measurement(m, numbers, shown) for m in tape.measurements)
            angles = [gate.angle for gate in gates if gate.angle is not None]
            nodes, roots = _one_row(expressions, [*amplitudes, *angles], input_count, rows)

    angle_nodes = iter(roots[len(amplitudes) :])
    circuit = GateList(
        wire_labels=tuple(map(str, labels)),
        input_count=input_count,
        weight_shapes=dict(weight_shapes),
        nodes=nodes,
        preparation=Preparation(
            tuple(map(numbers.__getitem__, prepared)), roots[: len(amplitudes)]
        ),
        gates=tuple(
            Gate(
                name, tuple(map(numbers.__getitem__, on)), None if a is None else next(angle_nodes)
            )
            for name, on, a in gates
        ),
        measurements=measurements,
    )
    return Trace(circuit, returned)


def _standard_order(wires: Any) -> Sequence[Hashable]:
    return range(len(wires)) if set(wires) == set(range(len(wires))) else list(wires)


@contextmanager
def _symbolic_amplitudes() -> Iterator[None]:
    """Stand in for StatePrep's test of the norm, which needs values. The simulator makes it."""

    def preprocess(state: Any, wires: Any, pad_with: Any, normalize: bool, **options: Any) -> Any:
        if not isinstance(state, Symbolic):
            return original(state, wires, pad_with, normalize, **options)
        if pad_with is not None and (missing := 2 ** len(wires) - state.shape[-1]) > 0:
            state = torch.nn.functional.pad(state, (0, missing), value=pad_with)
        state = original(state, wires, None, False, False)
        if normalize or pad_with is not None:
            return state / torch.linalg.vector_norm(state, dim=-1, keepdim=True)
        return state

    with _TRACING:
        original = qml.StatePrep._preprocess
        qml.StatePrep._preprocess = staticmethod(preprocess)
        try:
            yield
        finally:
            qml.StatePrep._preprocess = staticmethod(original)


def _defer_measurements(tape: Any, labels: Sequence[Hashable]) -> Any:
    """Replace mid-circuit measurements by controlled gates, if the wires this takes fit."""
    (deferred,), _ = qml.defer_measurements(tape)
    added = len(deferred.wires) - len(tape.wires)
    limit = MAX_WIRES if added else MAX_WIDTH
    if (width := len({*labels, *deferred.wires})) > limit:
        cause = f", {added} of them to hold the outcomes of wires reused after measurement"
        raise TooLargeError(
            f"the circuit needs {width} wires{cause if added else ''}; the limit is {limit}"
        )
    return deferred


def _lower(
    operations: Sequence[Any], any_wire: Hashable
) -> tuple[Sequence[Hashable], Sequence[Any], list[LabelledGate]]:
    """The wires prepared in real amplitudes, those amplitudes, and the gates."""
    prepared: Sequence[Hashable] = ()
    amplitudes: Sequence[Any] = ()
    gates: list[LabelledGate] = []
    touched: set[Hashable] = set()
    for operation in operations:
        is_fresh = touched.isdisjoint(operation.wires)
        parts = [operation]
        if isinstance(operation, qml.StatePrep) and is_fresh and not prepared:
            (state,) = operation.data
            if isinstance(state, Symbolic) or not constant_array(state).imag.any():
                prepared, amplitudes = operation.wires, torch.as_tensor(state).unbind(-1)
                parts = []
        if parts and isinstance(operation, qml.operation.StatePrepBase) and is_fresh:
            parts = operation.decomposition()
        gates += [gate for part in parts for gate in lower_operation(part, any_wire)]
        touched.update(operation.wires)
    return prepared, amplitudes, gates


def _one_row(
    expressions: Expressions, parameters: Sequence[Any], input_count: int, rows: int | None
) -> tuple[tuple[Node, ...], tuple[int, ...]]:
    """Each parameter as a function of one row, which must be the same function in every row."""
    columns = []
    for parameter in parameters:
        numbers = numbers_of(parameter, expressions)
        if numbers.shape not in ((), (rows,)):
            raise TraceError(
                f"a gate gets a parameter of shape {tuple(numbers.shape)}; "
                "expected one number per row of inputs, as in inputs[..., i]"
            )
        columns.append(numbers.tolist() if numbers.ndim else [int(numbers)] * (rows or 1))

    def within(row: int) -> Callable[[Node], Node]:
        def relative(leaf: Node) -> Node:
            if leaf.operation != "input":
                return leaf
            if leaf.value // input_count != row % DISTINCT_ROWS:
                raise TraceError("it mixes rows of a batch; index inputs as inputs[..., i]")
            return leaf._replace(value=leaf.value % input_count)

        return relative

    result, versions = Expressions(), set()
    for row, roots in {
        (row % DISTINCT_ROWS, roots) for row, roots in enumerate(zip(*columns, strict=True))
    }:
        copies = result.copy_from(expressions, roots, within(row))
        versions.add(tuple(copies[root] for root in roots))
    if len(versions) > 1:
        raise TraceError("it treats the rows of a batch differently")
    return tuple(result.nodes), versions.pop() if versions else ()
