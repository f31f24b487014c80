"""Traces a PennyLane function to a gate list, by calling it with symbolic tensors."""

import inspect
import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import pennylane as qml
import torch

from qstudy.circuits.expressions import Expressions
from qstudy.circuits.gate_list import Gate, GateList, Node, Preparation
from qstudy.core.limits import MAX_JOINED_WIRES, MAX_WIDTH, MAX_WIRES
from qstudy.errors import TooLargeError, TraceError
from qstudy.tracing.embeddings import basis_gates, is_basis_embedding, symbolic_preparations
from qstudy.tracing.evolutions import symbolic_evolutions
from qstudy.tracing.lowering import LabelledGate, lower_operation
from qstudy.tracing.measurements import Readout
from qstudy.tracing.origins import Line, calling_line, failing_line
from qstudy.tracing.symbolic import Symbolic, constant_array, numbers_of

# Rows of a traced batch repeat after this many, so a large batch is as cheap as a small one.
DISTINCT_ROWS = 7


class Trace(NamedTuple):
    circuit: GateList
    returned: Any  # the function's own result, which shows how its measurements are nested
    widths: list[int]  # the columns of each returned measurement
    variance_columns: list[int]  # see `measurements.Readout`
    embeds_bits: bool


class _Queue(qml.queuing.AnnotatedQueue):
    """Notes the user's line of each operation, since its faults show only after the call."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: dict[int, tuple[Line | None, Any]] = {}

    def append(self, obj: Any, **kwargs: Any) -> None:
        self._lines[id(obj)] = calling_line(inspect.currentframe()), obj  # kept, so its id is too
        super().append(obj, **kwargs)

    @contextmanager
    def blaming(self, operation: Any) -> Iterator[None]:
        try:
            yield
        except TraceError as error:
            line, _ = self._lines.get(id(operation), (None, None))
            error.line = failing_line(error) or line
            raise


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
    noise: Callable[[Any], Any] = lambda tape: tape,
) -> Trace:
    """Trace `function(inputs, **weights)`, on one row of inputs or on a batch of `rows`.

    `noise` adds channels to its tape.
    The result is not yet checked against PennyLane: see `checking.check`.
    """
    expressions = Expressions(is_single=dtype == torch.float32)

    def symbols(kind: str, first: int, shape: tuple[int, ...]) -> Symbolic:
        positions = range(first, first + math.prod(shape))
        numbers = [expressions.add(Node(kind, value=position)) for position in positions]
        return Symbolic(torch.tensor(numbers, dtype=torch.int64).reshape(shape), expressions, dtype)

    distinct_rows = min(rows or 1, DISTINCT_ROWS)
    inputs = symbols("input", 0, (distinct_rows, input_count))
    weights, first = {}, 0
    for name, shape in weight_shapes.items():
        weights[name], first = symbols("weight", first, shape), first + math.prod(shape)

    with symbolic_preparations(), symbolic_evolutions():  # the first locks out other threads
        batch = inputs[0] if rows is None else inputs[torch.arange(rows) % distinct_rows]
        given: dict[str, Any] = {input_name: batch, **weights}
        originals = [argument.numbers.clone() for argument in given.values()]
        with _Queue() as queue:
            returned = function(**given)
        afterwards = [argument.numbers for argument in given.values()]
        if not all(map(torch.equal, originals, afterwards, strict=True)):
            raise TraceError("it changes its inputs or weights in place")
        with qml.QueuingManager.stop_recording():
            tape = noise(qml.tape.QuantumScript.from_queue(queue))
            if not tape.measurements:
                raise TraceError("it returns no measurement")
            labels = list(_standard_order(tape.wires) if wires is None else wires)
            shown = len(labels)
            tape = _defer_measurements(tape, labels)
            labels = list(dict.fromkeys([*labels, *tape.wires]))
            numbers = {label: number for number, label in enumerate(labels)}
            readout = Readout(numbers, shown)
            for measurement in tape.measurements:
                with queue.blaming(measurement):
                    readout.add(measurement, tape.measurements)
            lowered = _Lowered(labels[0])
            for operation in (*tape.operations, *readout.rotations):
                with queue.blaming(operation):
                    lowered.add(operation)
            prepared, amplitudes, gates = lowered.prepared, lowered.amplitudes, lowered.gates
            angles = [gate.angle for gate in gates if gate.angle is not None]
            try:
                nodes, roots = _one_row(expressions, [*amplitudes, *angles], input_count, rows)
            except TraceError:
                for operation, parameters in lowered.parameters:
                    with queue.blaming(operation):
                        _one_row(expressions, parameters, input_count, rows)
                raise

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
        measurements=(*readout.measurements, *readout.squares),
    )
    embeds_bits = any(map(is_basis_embedding, tape.operations))
    return Trace(circuit, returned, readout.widths, readout.variance_columns, embeds_bits)


def _standard_order(wires: Any) -> Sequence[Hashable]:
    return range(len(wires)) if set(wires) == set(range(len(wires))) else list(wires)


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


class _Lowered:
    """The wires prepared in real amplitudes, those amplitudes, and the gates."""

    def __init__(self, any_wire: Hashable) -> None:
        self.prepared: Sequence[Hashable] = ()
        self.amplitudes: Sequence[Any] = ()
        self.gates: list[LabelledGate] = []
        self.parameters: list[tuple[Any, Sequence[Any]]] = []  # of each operation
        self._any_wire, self._touched = any_wire, set[Hashable]()

    def add(self, operation: Any) -> None:
        is_fresh = self._touched.isdisjoint(operation.wires)
        self._touched.update(operation.wires)
        if isinstance(operation, qml.StatePrep) and is_fresh:
            (state,) = operation.data
            # Any other constant state decomposes into gates.
            if isinstance(state, Symbolic) or not (
                self.prepared or constant_array(state).imag.any()
            ):
                self._prepare(operation, torch.as_tensor(state))
                return
        if is_basis_embedding(operation):
            gates = list(basis_gates(operation))
        else:
            is_preparation = isinstance(operation, qml.operation.StatePrepBase) and is_fresh
            parts = operation.decomposition() if is_preparation else [operation]
            gates = [gate for part in parts for gate in lower_operation(part, self._any_wire)]
        self.gates += gates
        self.parameters.append((operation, [own.angle for own in gates if own.angle is not None]))

    def _prepare(self, operation: Any, state: torch.Tensor) -> None:
        """A gate list has one preparation, so a further one joins it as a tensor product."""
        if self.prepared:
            if (wires := len(self.prepared) + len(operation.wires)) > MAX_JOINED_WIRES:
                raise TraceError(
                    f"its state preparations take {wires} wires together; the limit for several "
                    f"is {MAX_JOINED_WIRES}"
                )
            earlier = torch.stack(list(self.amplitudes), -1)
            state = (earlier[..., :, None] * state[..., None, :]).flatten(-2)
        self.prepared, self.amplitudes = [*self.prepared, *operation.wires], state.unbind(-1)
        self.parameters.append((operation, self.amplitudes))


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
