"""A Qiskit circuit as a PennyLane function. Qubit q is wire q, and parameters go by their names."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import pennylane as qml
import sympy
import torch
from pennylane.ops import MeasurementValue
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Clbit, ParameterExpression
from qiskit.circuit.controlflow import condition_resources
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import SparsePauliOp, Statevector
from qiskit.transpiler.passes import UnrollForLoops

from qstudy.errors import QStudyError, TraceError
from qstudy.tracing.lowering import PENNYLANE_GATES
from qstudy.tracing.qiskit_conditions import truth_of

MOST_CHECKED_QUBITS = 16
_GATES = {name.lower(): gate for name, gate in PENNYLANE_GATES.items()} | {"u": qml.U3}
_STANDARD = get_standard_gate_name_mapping().keys()
_IDLE = ("barrier", "delay")
_FUNCTIONS = {
    **{name: getattr(torch, name) for name in ("sin", "cos", "tan", "asin", "acos", "atan")},
    **{"exp": torch.exp, "log": torch.log, "sqrt": torch.sqrt, "Abs": torch.abs},
    "Sign": torch.sign,
    "conjugate": lambda value: value,
}


def _name_and_index(parameter: Any) -> tuple[str, int]:
    """Of x[10], x10, x_10, or _x_10_ as Qiskit writes it in OpenQASM."""
    found = re.fullmatch(r"_*(.*?)[_\[]?(\d*)[_\]]*", parameter.name, re.S)
    assert found
    return found[1], int(found[2] or -1)


class QiskitFunction:
    """`function(inputs, weights)`. Its outputs are the `observables` or else Z on each qubit that
    is measured at the end, in the order of the bits, or else Z on every qubit."""

    def __init__(
        self, circuit: QuantumCircuit, observables: Any, input_names: Sequence[str], inputs: int
    ) -> None:
        if circuit.layout is not None:
            raise QStudyError("the circuit is laid out for a device; return it before transpiling")
        self._source, measured = _without_final_measurements(circuit)
        self._observables = _observables(circuit.num_qubits, measured, observables)
        ordered = sorted(circuit.parameters, key=_name_and_index)
        self._inputs = _input_positions(ordered, input_names, inputs)
        self._weights = [parameter for parameter in ordered if parameter not in self._inputs]
        self._circuit = transpile(
            _by_definitions(UnrollForLoops()(self._source)),
            basis_gates=[*_GATES, "measure", "reset", "if_else", "delay"],
            optimization_level=0,
        )
        self.input_count = inputs if self._inputs else 0
        self.weight_shapes = {"weights": (len(self._weights),)}

    def function(self, inputs: Any, weights: Any) -> list[Any]:
        values = {own.name: inputs[..., place] for own, place in self._inputs.items()}
        values |= {own.name: weights[place] for place, own in enumerate(self._weights)}
        wires = range(self._circuit.num_qubits)
        for wire in wires:  # so that an idle one keeps its number
            qml.Identity(wire)
        _Queueing(values).block(self._circuit, wires, self._circuit.clbits)
        return [qml.expval(_on_wires(observable)) for observable in self._observables]

    def check(self, simulate: Callable[[Any, Any], Any]) -> None:
        """Against Qiskit's own state vector, where the circuit has one."""
        is_unitary = not {"measure", "reset", "if_else"} & self._source.count_ops().keys()
        if not is_unitary or self._source.num_qubits > MOST_CHECKED_QUBITS:
            return
        draw: Any = partial(np.random.default_rng(0).uniform, 0.05, 0.95)
        inputs, weights = draw(self.input_count), draw(len(self._weights))
        values = {parameter: inputs[place] for parameter, place in self._inputs.items()}
        values |= dict(zip(self._weights, weights, strict=True))
        state = Statevector(UnrollForLoops()(self._source).assign_parameters(values, strict=False))
        expected = [state.expectation_value(observable).real for observable in self._observables]
        if not np.allclose(simulate(inputs[None], weights)[0], expected, atol=1e-6):
            raise TraceError("its trace differs from Qiskit's result")


def _input_positions(ordered: list[Any], names: Sequence[str], count: int) -> dict[Any, int]:
    found = [
        parameter
        for name in names
        for parameter in ordered
        if name == parameter.name or name.lower() == _name_and_index(parameter)[0].lower()
    ]
    found = list(dict.fromkeys(found))
    if len(found) == count or not names or not ordered:
        return {parameter: place for place, parameter in enumerate(found)}
    vectors = {getattr(parameter, "vector", None) for parameter in found}
    if len(vectors) == 1 and len(vectors.pop() or ()) == count:  # some elements are unused
        return {parameter: parameter.index for parameter in found}
    if found:
        raise QStudyError(
            f"the circuit has {len(found)} inputs, and the study gives it {count}; set the "
            f"study's `qubits` or the circuit's `inputs` to {len(found)}"
        )
    others = ", ".join(dict.fromkeys(_name_and_index(parameter)[0] for parameter in ordered))
    raise QStudyError(
        f"no parameter is named {' or '.join(names)}; it has {others}. Name the inputs "
        "under `input_names`, or set that to [] if there are none"
    )


def _without_final_measurements(circuit: QuantumCircuit) -> tuple[QuantumCircuit, list[int]]:
    """And their qubits, by bit. Qiskit's own method drops some that a condition reads."""
    kept, later, measured = [], set[Any](), dict[int, int]()
    for step in reversed(circuit.data):
        if step.name == "measure" and later.isdisjoint([*step.qubits, *step.clbits]):
            bit, qubit = (circuit.find_bit(own[0]).index for own in (step.clbits, step.qubits))
            measured.setdefault(bit, qubit)
        elif step.name not in _IDLE:
            kept.append(step)
            later.update(step.qubits, step.clbits, _bits_read(step.operation))
    body = circuit.copy_empty_like()
    for step in reversed(kept):
        body.append(step)
    return body, [qubit for _, qubit in sorted(measured.items())]


def _by_definitions(circuit: QuantumCircuit) -> QuantumCircuit:
    """Expand the user's gates that have a standard name, which is all the transpiler looks at."""
    expanded = circuit.copy_empty_like()
    for step in circuit.data:
        operation = step.operation
        if step.is_control_flow():
            blocks = map(_by_definitions, operation.blocks)
            expanded.append(step.replace(operation.replace_blocks(list(blocks))))
        elif _holds_a_namesake(step):
            parts = _by_definitions(operation.definition)
            expanded.compose(parts, step.qubits, step.clbits, inplace=True)
        else:
            expanded.append(step)
    return expanded


def _holds_a_namesake(step: Any) -> bool:
    if step.is_standard_gate() or getattr(step.operation, "definition", None) is None:
        return False
    return step.name in _STANDARD or any(map(_holds_a_namesake, step.operation.definition.data))


def _observables(qubits: int, measured: list[int], given: Any) -> list[SparsePauliOp]:
    if given is None:
        read = measured or range(qubits)
        return [SparsePauliOp.from_sparse_list([("Z", [qubit], 1)], qubits) for qubit in read]
    found = [*map(SparsePauliOp, given if isinstance(given, list | tuple) else [given])]
    if wrong := [own.num_qubits for own in found if own.num_qubits != qubits]:
        raise QStudyError(f"an observable has {wrong[0]} qubits, the circuit {qubits}")
    return found


def _on_wires(observable: SparsePauliOp) -> Any:
    sentence = {
        qml.pauli.PauliWord(dict(zip(on, word, strict=True))): np.real_if_close(coefficient).item()
        for word, on, coefficient in observable.simplify(atol=0).to_sparse_list()
    }
    return qml.pauli.PauliSentence(sentence).operation(wire_order=[0])


def _bits_read(operation: Any) -> Sequence[Clbit]:
    if (condition := getattr(operation, "condition", None)) is None:
        return []
    return condition_resources(condition).clbits


class _Queueing:
    """Applies a circuit's steps in PennyLane, and keeps the outcome that each bit holds."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values
        self._outcomes: dict[Clbit, Any] = {}
        self._used_wires: set[int] = set()

    def block(
        self, block: QuantumCircuit, wires: Sequence[int], bits: Sequence[Clbit], truth: Any = 1
    ) -> None:
        """`wires` and `bits` are the block's in the whole circuit. It acts where `truth` is 1."""
        outer = dict(zip(block.clbits, bits, strict=True))
        is_conditional = isinstance(truth, MeasurementValue)
        if not is_conditional and not truth:
            return
        for step in block.data:
            on = [wires[block.find_bit(qubit).index] for qubit in step.qubits]
            own_bits = [outer[bit] for bit in step.clbits]
            if step.name in _GATES:
                gate = _GATES[step.name]
                apply = qml.cond(truth == 1, gate) if is_conditional else gate
                apply(*(_angle(angle, self._values) for angle in step.params), wires=on)
            elif step.name == "if_else":
                holds = truth_of(
                    step.operation.condition, lambda bit: self._outcomes.get(outer.get(bit, bit), 0)
                )
                for branch, taken in zip(step.operation.blocks, (holds, 1 - holds), strict=False):
                    self.block(branch, on, own_bits, truth * taken)
            elif step.name in _IDLE:
                continue
            elif is_conditional:
                raise TraceError(f"it has a {step.name} within a condition")
            elif step.name == "measure":
                self._outcomes[own_bits[0]] = qml.measure(on[0])
            elif on[0] in self._used_wires:  # a reset
                qml.measure(on[0], reset=True)
            if step.name != "reset":
                self._used_wires.update(on)


def _angle(angle: Any, values: dict[str, Any]) -> Any:
    if not isinstance(angle, ParameterExpression) or not angle.parameters:
        return float(angle)
    if angle.is_symbol():
        return values[str(angle)]
    names, function = _as_function(angle.sympify())
    return function(*(values[name] for name in names))


@cache
def _as_function(expression: Any) -> tuple[list[str], Callable[..., Any]]:
    symbols = list(expression.free_symbols)
    expression = expression.replace(sympy.sign, sympy.Function("Sign"))  # or it becomes an `if`
    function = sympy.lambdify(symbols, expression, [_FUNCTIONS, "math"], dummify=True)
    return [str(symbol) for symbol in symbols], function
