"""From a circuit's settings to its checked gate list. Built-in and users' circuits share this."""

import json
import sys
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache, partial, wraps
from importlib import import_module
from typing import Any

import pennylane as qml
import torch

from qstudy.circuits.channels import has_channels
from qstudy.circuits.gate_list import GateList
from qstudy.config.base import nearest
from qstudy.config.circuits import (
    BUILTIN_CIRCUITS,
    INPUT_NAMES,
    CircuitSettings,
    UserCircuit,
    input_count,
)
from qstudy.core.user_files import errors_located_in, user_file
from qstudy.errors import QStudyError, TraceError
from qstudy.simulator.noisy_autograd import torch_simulator
from qstudy.simulator.runner import Simulator
from qstudy.tracing.checking import as_rows, check, reference_for, require_supported
from qstudy.tracing.from_pennylane import trace
from qstudy.tracing.noise_models import Noise, checkable
from qstudy.tracing.observation import Observation
from qstudy.tracing.randomness import GlobalRandomState


def gate_list_of(settings: CircuitSettings, qubits: int, layers: int) -> GateList:
    """The checked gate list of an entry of the `circuits` section."""
    structure = settings.structure
    arguments = structure.pop("settings", {})
    layers = arguments.pop("layers", layers)
    if not isinstance(settings, UserCircuit):
        circuit = _builtin(settings.module, json.dumps(structure | arguments), qubits, layers)
        return replace(circuit, weight_shapes=dict(circuit.weight_shapes))  # its one mutable part
    inputs = input_count(settings, qubits)
    if not settings.is_python:
        from qstudy.tracing.circuit_files import read_circuit

        circuit = read_circuit(settings.file)
        with errors_located_in(settings.file):
            if circuit.num_qubits != qubits:
                raise QStudyError(f"it has {circuit.num_qubits} qubits, and the study {qubits}")
            return _of_built(circuit, inputs, settings.input_names)
    with user_file(settings.file) as namespace:
        built = namespace[settings.function](qubits, layers, **arguments)
        return _of_built(built, inputs, settings.input_names, settings.function)


@lru_cache(maxsize=64)
def _builtin(module: str, structure: str, qubits: int, layers: int) -> GateList:
    options = json.loads(structure)
    build = getattr(import_module(f"qstudy.circuits.builtin.{module}"), options.pop("builtin"))
    function, weight_shapes = build(qubits, layers, **options)
    # Lightning takes a third of the time. It lacks some operations, but none that these use.
    return _checked_on("lightning.qubit", _as_qnode(function), weight_shapes, qubits)


def as_gate_list(circuit: Any, qubits: int, layers: int, inputs: int | None = None) -> GateList:
    """The checked gate list of a built-in's name, a `build(qubits, layers)` or a Qiskit circuit.

    The circuit takes `inputs` features, by default one for each qubit.

    >>> as_gate_list("enc_angle", qubits=3, layers=1).weight_count
    12
    """
    if isinstance(circuit, str):
        if circuit not in BUILTIN_CIRCUITS:
            hint = nearest(circuit, BUILTIN_CIRCUITS)
            raise QStudyError(f"no built-in circuit is named {circuit!r}; {hint}")
        return gate_list_of(BUILTIN_CIRCUITS[circuit], qubits, layers)
    if _is_qiskit(circuit):
        if circuit.num_qubits != qubits:
            raise QStudyError(
                f"the circuit has {circuit.num_qubits} qubits, and `qubits` is {qubits}"
            )
        return _of_built(circuit, inputs or qubits, INPUT_NAMES)
    if not callable(circuit) or isinstance(circuit, qml.QNode):
        raise QStudyError(
            "expected a built-in circuit's name, a function build(qubits, layers) or a Qiskit "
            f"circuit, got {type(circuit).__name__}"
        )
    return _of_built(circuit(qubits, layers), inputs or qubits, INPUT_NAMES)


def _of_built(built: Any, inputs: int, input_names: Sequence[str], name: str = "build") -> GateList:
    match built:
        case (function, dict() as shapes) if callable(function):
            return checked_trace(function, shapes, inputs)
        case (circuit, observables) if _is_qiskit(circuit):
            return _of_qiskit(circuit, observables, input_names, inputs)
        case circuit if _is_qiskit(circuit):
            return _of_qiskit(circuit, None, input_names, inputs)
    raise QStudyError(
        f"expected {name} to return (function, weight_shapes), a Qiskit circuit, "
        "or (circuit, observables)"
    )


def _is_qiskit(built: Any) -> bool:
    return "qiskit" in sys.modules and isinstance(built, sys.modules["qiskit"].QuantumCircuit)


def _of_qiskit(circuit: Any, observables: Any, input_names: Sequence[str], inputs: int) -> GateList:
    from qstudy.tracing.from_qiskit import QiskitFunction

    own = QiskitFunction(circuit, observables, input_names, inputs)
    traced = checked_trace(own.function, own.weight_shapes, own.input_count)
    own.check(Simulator(traced))
    return traced


def checked_trace(function: Any, weight_shapes: dict[str, Any], inputs: int) -> GateList:
    """Trace a PennyLane function to a gate list, and check that against `default.qubit`.

    Args:
        function: `function(inputs, **weights)`, which applies gates and returns `qml.expval` or
            `qml.probs` measurements. A QNode around such a function serves too.
        weight_shapes: The shape of each weight, by its name, as `qml.qnn.TorchLayer` takes them.
        inputs: How many features a row of inputs has.

    Returns:
        The gate list. Its flat weights are in the order of `weight_shapes`, and its outputs are
        the measurements side by side.

    Raises:
        TraceError: The function cannot be traced, or its trace gives another result than
            PennyLane on random inputs and weights.

    Example:
        >>> def circuit(inputs, turn):
        ...     qml.RY(inputs[..., 0] + turn, wires=0)
        ...     return qml.probs(wires=0)
        >>> gate_list = checked_trace(circuit, {"turn": 1}, inputs=1)
        >>> gate_list.weight_count, gate_list.output_count
        (1, 2)
    """
    if isinstance(function, qml.QNode):
        require_supported(qnode := function, torch.float64)
        if qnode.shots:
            raise TraceError("it takes shots; name them in a condition instead")
    else:
        qnode = _as_qnode(function)
    own_function, observation, random_states = qnode.func, Observation(), []

    @wraps(own_function)
    def observed(*args: Any, **kwargs: Any) -> Any:
        returned = observation.run(partial(own_function, *args, **kwargs))
        random_states.append(GlobalRandomState())
        return returned

    qnode = copy(qnode)
    qnode.func = observed
    circuit = _checked_on("default.qubit", qnode, weight_shapes, inputs)
    if observation.fault or random_states[0].has_changed():  # a rare gate would pass the check
        raise TraceError("it draws random numbers; draw them once, outside the circuit function")
    return circuit


def _as_qnode(function: Any, device: str = "default.qubit") -> Any:
    return qml.QNode(function, qml.device(device, seed=0), diff_method=None)


def _checked_on(device: str, qnode: Any, weight_shapes: dict[str, Any], inputs: int) -> GateList:
    function, noise = qnode.func, Noise(qnode)
    # PennyLane's layer checks the signature and settles what a bare number means as a shape.
    weights = qml.qnn.TorchLayer(qnode, weight_shapes, torch.nn.init.zeros_).qnode_weights
    shapes = {name: tuple(weight.shape) for name, weight in weights.items()}
    rows = 1
    try:
        traced = trace(function, inputs, shapes, noise=noise)
    except IndexError:  # written for batches alone, as in inputs[:, 0]
        rows = 2
        traced = trace(function, inputs, shapes, rows=rows + 1, noise=noise)
    circuit = traced.circuit
    if traced.variance_columns or any(own.kind == "state" for own in circuit.measurements):
        returned = "a variance" if traced.variance_columns else "a state"
        raise TraceError(f"it returns {returned}; expected qml.expval or qml.probs")
    plain = _as_qnode(noise.around(function), "default.mixed" if has_channels(circuit) else device)
    plain, checked = checkable(plain, circuit)
    simulate, reference = torch_simulator(checked, torch.float64), reference_for(plain, checked)

    def on_pennylane(x: torch.Tensor, named: dict[str, torch.Tensor]) -> torch.Tensor:
        return as_rows(reference(inputs=x if rows > 1 else x[0], **named), traced.widths, rows)

    check(circuit, lambda x, named: simulate(x, *named.values()), on_pennylane, rows)
    return circuit
