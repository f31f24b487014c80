"""From a circuit's settings to its checked gate list. Built-in and users' circuits share this."""

import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import pennylane as qml
import torch
from torch.utils._pytree import tree_leaves

from qstudy.circuits.gate_list import GateList
from qstudy.config.circuits import CircuitSettings, UserCircuit, input_count
from qstudy.errors import QStudyError, TraceError
from qstudy.simulator.autograd import TorchSimulator
from qstudy.simulator.runner import Simulator
from qstudy.tracing.checking import check, reference_for, require_exact
from qstudy.tracing.from_pennylane import trace


def gate_list_of(settings: CircuitSettings, qubits: int, layers: int) -> GateList:
    if not isinstance(settings, UserCircuit):
        options = {key: value for key, value in settings.structure.items() if key != "builtin"}
        module = import_module(f"qstudy.circuits.builtin.{settings.module}")
        function, shapes = getattr(module, settings.builtin)(qubits, layers, **options)
        return checked_trace(function, shapes, qubits)
    if settings.is_qasm:
        from qstudy.tracing.from_qasm import read_qasm

        circuit = read_qasm(settings.file)
        with _running(settings):
            if circuit.num_qubits != qubits:
                raise QStudyError(f"it has {circuit.num_qubits} qubits, and the study {qubits}")
            return _of_qiskit(circuit, None, settings, qubits)
    with _running(settings):
        match runpy.run_path(str(settings.file))[settings.function](qubits, layers):
            case (function, dict() as shapes) if callable(function):
                return checked_trace(function, shapes, input_count(settings, qubits))
            case (circuit, observables) if _is_qiskit(circuit):
                return _of_qiskit(circuit, observables, settings, qubits)
            case circuit if _is_qiskit(circuit):
                return _of_qiskit(circuit, None, settings, qubits)
        raise QStudyError(
            f"expected {settings.function} to return (function, weight_shapes), a Qiskit circuit, "
            "or (circuit, observables)"
        )


def _is_qiskit(built: Any) -> bool:
    return "qiskit" in sys.modules and isinstance(built, sys.modules["qiskit"].QuantumCircuit)


def _of_qiskit(circuit: Any, observables: Any, settings: UserCircuit, qubits: int) -> GateList:
    from qstudy.tracing.from_qiskit import QiskitFunction

    own = QiskitFunction(circuit, observables, settings.input_names, input_count(settings, qubits))
    traced = checked_trace(own.function, own.weight_shapes, own.input_count)
    own.check(Simulator(traced))
    return traced


def checked_trace(function: Any, weight_shapes: dict[str, Any], inputs: int) -> GateList:
    """Trace `function(inputs, **weights)`, and check the trace against `default.qubit`."""
    if isinstance(function, qml.QNode):
        require_exact(function, torch.float64)
        function = function.func
    qnode = qml.QNode(function, qml.device("default.qubit"))
    # PennyLane's layer checks the signature and settles what a bare number means as a shape.
    weights = qml.qnn.TorchLayer(qnode, weight_shapes).qnode_weights
    shapes = {name: tuple(weight.shape) for name, weight in weights.items()}
    rows = None
    try:
        circuit = trace(function, inputs, shapes).circuit
    except IndexError:  # written for batches alone, as in inputs[:, 0]
        rows = 2
        circuit = trace(function, inputs, shapes, rows=rows + 1).circuit
    if any(measurement.kind == "state" for measurement in circuit.measurements):
        raise TraceError("it returns a state; expected qml.expval or qml.probs")
    simulate = TorchSimulator(circuit, torch.float64)
    reference = reference_for(qnode, simulate.simulator)

    def on_pennylane(x: torch.Tensor, named: dict[str, torch.Tensor]) -> torch.Tensor:
        results = tree_leaves(reference(inputs=x, **named))
        return torch.hstack([torch.as_tensor(part).reshape(rows or 1, -1) for part in results])

    check(circuit, lambda x, w: simulate(torch.atleast_2d(x), *w.values()), on_pennylane, rows)
    return circuit


@contextmanager
def _running(settings: UserCircuit) -> Iterator[None]:
    """Let the user's file import its neighbours, and point any error at its line."""
    folder = settings.file.resolve().parent
    sys.path.insert(0, str(folder))
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        places = [
            f"{settings.file.with_name(file.name)}, line {frame.lineno}"
            for frame in frames
            if (file := Path(frame.filename)).is_file() and file.resolve().parent == folder
        ]
        place = places[-1] if places else settings.file
        cause = error if isinstance(error, QStudyError) else f"{type(error).__name__}: {error}"
        if isinstance(error, TraceError):
            cause = f"cannot trace the circuit, since {cause}"
        raise QStudyError(f"{place}: {cause}") from error
    finally:
        sys.path.remove(str(folder))
