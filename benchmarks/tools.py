"""One forward and backward pass in each tool: the sum of all outputs, and both its gradients
unless the case has none.

Each function returns the ways its tool can do that; the fastest counts. All peers but PennyLane get
the gate list, and all of those but jaqsi one summed observable, which is their cheapest form of the
job. MindQuantum and Qulacs are also spared any arithmetic on the angles. Those two and Catalyst
have no gradient for amplitudes.
"""

import operator
import os
from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from qstudy.circuits.gate_list import GateList
from qstudy.circuits.gates import FIXED, PAULIS, ROTATIONS, matrix_parts

Step = Callable[[], tuple[Any, ...]]


class Job(NamedTuple):
    """A case without its PennyLane function, which not every peer's environment can import."""

    name: str
    batch: int
    precision: str
    has_gradients: bool


def _named(flat: Any, circuit: GateList) -> dict[str, Any]:
    spans = zip(circuit.weight_shapes, circuit.weight_spans, strict=True)
    return {name: flat[span].reshape(shape) for name, (span, shape) in spans}


def _torch_layer(
    is_ours: bool, device: str, job: Job, circuit: GateList, x: Any, w: Any
) -> list[Step]:
    import pennylane as qml
    import qstudy
    import torch
    from cases import CASES

    function, shapes = CASES[job.name].circuit
    method = "best"
    if device == "lightning.qubit":  # its adjoint method takes no mid-circuit measurement
        function, method = qml.defer_measurements(function), "adjoint"
    if device == "lightning.qubit" and circuit.preparation.wires:
        return []  # it has no gradient for amplitudes
    qnode = qml.QNode(function, qml.device(device, wires=circuit.wire_count), diff_method=method)
    layer = (qstudy.TorchLayer if is_ours else qml.qnn.TorchLayer)(qnode, shapes)
    layer = layer.to(getattr(torch, job.precision))
    for weight, value in zip(layer.parameters(), _named(w, circuit).values(), strict=True):
        weight.data = torch.tensor(value)
    inputs = torch.tensor(x, requires_grad=True)
    leaves = inputs, *layer.parameters()

    def step() -> tuple[Any, ...]:
        total = layer(inputs).sum()
        return total.detach(), *torch.autograd.grad(total, leaves)

    return [step if job.has_gradients else torch.no_grad()(lambda: (layer(inputs).sum(),))]


def qstudy_numpy(job: Job, circuit: GateList, x: Any, w: Any) -> list[Step]:
    from qstudy.simulator.runner import Simulator

    simulator = Simulator(circuit, job.precision)

    def step() -> tuple[Any, ...]:
        done = simulator.forward(x, w)
        return done.outputs.sum(), *simulator.backward(done, 1)

    return [step if job.has_gradients else lambda: (simulator(x, w).sum(),)]


def _jitted(total: Callable[..., Any], job: Job, x: Any, w: Any) -> Step:
    import jax

    jax.config.update("jax_enable_x64", job.precision == "float64")
    with_gradients = jax.value_and_grad(total, argnums=(0, 1))
    both = jax.jit(with_gradients if job.has_gradients else lambda x, w: (total(x, w), ()))
    arguments = jax.numpy.asarray(x), jax.numpy.asarray(w)

    def step() -> tuple[Any, ...]:
        value, gradients = jax.block_until_ready(both(*arguments))
        return value, *gradients

    return step


def pennylane_jax(job: Job, circuit: GateList, x: Any, w: Any) -> list[Step]:
    import pennylane as qml
    from cases import CASES

    qnode = qml.QNode(CASES[job.name].circuit[0], qml.device("default.qubit"), interface="jax")
    return [_jitted(lambda x, w: sum(z.sum() for z in qnode(x, **_named(w, circuit))), job, x, w)]


def _angle(circuit: GateList, node: int, x: Any, w: Any) -> Any:
    operation, operands, value = circuit.nodes[node]
    if operands:
        function = getattr(operator, operation.replace("div", "truediv"))
        return function(*(_angle(circuit, operand, x, w) for operand in operands))
    return value if operation == "constant" else (x if operation == "input" else w)[..., int(value)]


def tensorcircuit(job: Job, circuit: GateList, x: Any, w: Any) -> list[Step]:
    import tensorcircuit as tc

    backend = tc.set_backend("jax")
    tc.set_dtype(dtype := "complex128" if job.precision == "float64" else "complex64")

    def one_row(x: Any, w: Any) -> Any:
        start = (x / backend.norm(x)).astype(dtype) if circuit.preparation.wires else None
        built = tc.Circuit(circuit.wire_count, inputs=start)
        for name, wires, angle in circuit.gates:
            matrix, with_cos, with_sin = matrix_parts(name).astype(dtype)
            if angle is not None:
                argument = ROTATIONS[name].frequency * _angle(circuit, angle, x, w)
                matrix = (
                    matrix + backend.cos(argument) * with_cos + backend.sin(argument) * with_sin
                )
            built.unitary(*wires, unitary=matrix)
        bits = np.arange(2**circuit.wire_count)[:, None] >> np.arange(circuit.wire_count)[::-1] & 1
        summed_z = sum(1 - 2 * bits[:, wires[0]] for _, wires, _ in circuit.measurements)
        state = built.state()
        return backend.sum(backend.real(backend.conj(state) * state) * summed_z)

    return [_jitted(lambda x, w: backend.vmap(one_row, 0)(x, w).sum(), job, x, w)]


def mindquantum(job: Job, circuit: GateList, x: Any, w: Any) -> list[Step]:
    import mindquantum as mq

    if circuit.preparation.wires:
        return []
    built, varies = mq.Circuit(), circuit.depends_on("input")
    for name, wires, angle in circuit.gates:
        controls = list(wires[:1]) if name[0] == "C" else []
        base, targets = name.removeprefix("C"), list(wires[len(controls) :])
        if angle is None:
            gate = getattr(mq, base)
        elif base in ("RXY", "RXZ", "RYX", "RYZ", "RZX", "RZY"):
            gate = mq.RotPauliString(base[1:], f"n{angle}")
        else:
            names = {"P": "PhaseShift", "RXX": "Rxx", "RYY": "Ryy", "RZZ": "Rzz"}
            gate = getattr(mq, names.get(base, base))(f"n{angle}")
        part = mq.Circuit(gate.on(targets, controls))
        built += part.as_encoder() if angle is not None and varies[angle] else part.as_ansatz()
    observable = sum(mq.QubitOperator(f"Z{wires[0]}") for _, wires, _ in circuit.measurements)
    encoded, trained = (
        np.array([_angle(circuit, int(name[1:]), x, w) for name in names]).T
        for names in (built.encoder_params_name, built.ansatz_params_name)
    )
    has_plain_angles = not any(node.operands for node in circuit.nodes)

    def step(gradient: Any) -> tuple[Any, ...]:
        values, for_inputs, for_weights = gradient(encoded, trained)
        gradients = (for_inputs.real, for_weights.real.sum(0)) if has_plain_angles else ()
        return values.real.sum(), *gradients

    def infer(simulator: Any, summed: Any) -> tuple[Any, ...]:
        names = built.encoder_params_name + built.ansatz_params_name
        rows = (dict(zip(names, [*row, *trained], strict=True)) for row in encoded)
        return (sum(simulator.get_expectation(summed, built, pr=row).real for row in rows),)

    steps: list[Step] = []
    for dtype in [mq.complex128, mq.complex64] if job.precision == "float32" else [mq.complex128]:
        simulator = mq.Simulator("mqvector", circuit.wire_count, dtype=dtype)
        summed = mq.Hamiltonian(observable).astype(dtype)
        if not job.has_gradients:
            steps.append(partial(infer, simulator, summed))
        for workers in {1, min(job.batch, os.cpu_count() or 1)}:
            gradient = simulator.get_expectation_with_grad(summed, built, parallel_worker=workers)
            steps.append(partial(step, gradient))
    return steps


def qulacs(job: Job, circuit: GateList, x: Any, w: Any) -> list[Step]:
    """It has float64 alone, and differentiates only rotations about Pauli words."""
    import qulacs as ql

    if circuit.preparation.wires:
        return []
    built, angles = ql.ParametricQuantumCircuit(circuit.wire_count), []
    for name, wires, angle in circuit.gates:
        if angle is None:
            native = getattr(ql.gate, name.replace("CX", "CNOT"), None)
            built.add_gate(
                native(*wires) if native else ql.gate.DenseMatrix(wires[::-1], FIXED[name])
            )
            continue
        for word in product("IXYZ", repeat=len(wires)):
            matrix = reduce(np.kron, [PAULIS.get(letter, np.eye(2)) for letter in word])
            share = np.vdot(matrix, ROTATIONS[name].generator).real / len(matrix)
            on = {wire: letter for wire, letter in zip(wires, word, strict=True) if letter != "I"}
            if not (share and on):
                continue
            if len(on) == 1:
                getattr(built, f"add_parametric_R{''.join(on.values())}_gate")(*on, 0)
            else:
                paulis = ["IXYZ".index(letter) for letter in on.values()]
                built.add_parametric_multi_Pauli_rotation_gate(list(on), paulis, 0)
            angles.append(-2 * ROTATIONS[name].frequency * share * _angle(circuit, angle, x, w))
    observable, state = ql.Observable(circuit.wire_count), ql.QuantumState(circuit.wire_count)
    for _, wires, _ in circuit.measurements:
        observable.add_operator(1.0, f"Z {wires[0]}")
    shared = [(place, float(own)) for place, own in enumerate(angles) if np.ndim(own) == 0]
    varying = [(place, own.tolist()) for place, own in enumerate(angles) if np.ndim(own)]

    def step() -> tuple[Any, ...]:
        total = 0.0
        for place, angle in shared:
            built.set_parameter(place, angle)
        for row in range(len(x)):
            for place, own in varying:
                built.set_parameter(place, own[row])
            state.set_zero_state()
            built.update_quantum_state(state)
            total += observable.get_expectation_value(state)
            if job.has_gradients:
                built.backprop(observable)
        return (total,)

    return [step]


def _plain_gates(circuit: GateList, x: Any, w: Any) -> Iterator[tuple[str, list[int], list[Any]]]:
    """Names, wires and angles, with RZ for the phase gates that equal it up to a global phase."""
    for name, wires, angle in circuit.gates:
        angles = [] if angle is None else [_angle(circuit, angle, x, w)]
        if name in ("P", "T"):
            yield "RZ", list(wires), angles or [np.pi / 4]
        elif name != "GPHASE":
            yield name, list(wires), angles


def _is_pauli_rotation(name: str) -> bool:
    return name[0] == "R" and len(name) == 3


def catalyst(job: Job, circuit: GateList, x: Any, w: Any) -> list[Step]:
    """On lightning.qubit with adjoint gradients, in float64."""
    import catalyst
    import jax
    import pennylane as qml

    if circuit.preparation.wires:
        return []
    names = {"CX": "CNOT", "CP": "CPhase", "RXX": "IsingXX", "RYY": "IsingYY", "RZZ": "IsingZZ"}

    @qml.qnode(qml.device("lightning.qubit", wires=circuit.wire_count), diff_method="adjoint")
    def one_row(x: Any, w: Any) -> Any:
        for name, wires, angles in _plain_gates(circuit, x, w):
            if name not in names and _is_pauli_rotation(name):
                qml.PauliRot.compute_decomposition(*angles, wires, name[1:])
            else:
                getattr(qml, names.get(name, name))(*angles, wires=wires)
        summed = [qml.Z(wires[0]) for _, wires, _ in circuit.measurements]
        return qml.expval(qml.Hamiltonian([1.0] * len(summed), summed))

    def all_rows(x: Any, w: Any) -> Any:
        if not job.has_gradients:
            return catalyst.vmap(one_row, in_axes=(0, None))(x, w).sum(), ()
        both = catalyst.value_and_grad(one_row, argnums=(0, 1))
        values, (for_inputs, for_weights) = catalyst.vmap(lambda row: both(row, w))(x)
        return values.sum(), (for_inputs, for_weights.sum(0))

    compiled = qml.qjit(lambda x, w: all_rows(x, w))  # it would take annotations for types
    arguments = [jax.numpy.asarray(own, float) for own in (x, w)]

    def step() -> tuple[Any, ...]:
        value, gradients = compiled(*arguments)
        return value, *gradients

    return [step]


def jaqsi(job: Job, circuit: GateList, x: Any, w: Any) -> list[Step]:
    import jax

    jax.config.update("jax_enable_x64", job.precision == "float64")
    from jaqsi import Script, gateset

    names = {"CP": "ControlledPhaseShift", "X": "PauliX", "Y": "PauliY", "Z": "PauliZ"}

    def one_row(x: Any, w: Any) -> None:
        for name, wires, angles in _plain_gates(circuit, x, w):
            if not hasattr(gateset, name) and _is_pauli_rotation(name):
                gateset.PauliRot(*angles, name[1:], wires=wires)
            else:
                getattr(gateset, names.get(name, name))(*angles, wires=wires)

    script = Script(one_row, n_qubits=circuit.wire_count)
    observables = [gateset.PauliZ(wires=wires[0]) for _, wires, _ in circuit.measurements]

    def total(x: Any, w: Any) -> Any:
        start = None
        if circuit.preparation.wires:
            start = (x / jax.numpy.linalg.norm(x, axis=1, keepdims=True)) + 0j
        options = {"args": (x, w), "in_axes": (0, None), "initial_state": start}
        return script.execute("expval", observables, **options).sum()

    return [_jitted(total, job, x, w)]


TOOLS: dict[str, Callable[..., list[Step]]] = {
    "qstudy.TorchLayer": partial(_torch_layer, True, "default.qubit"),
    "qstudy, NumPy": qstudy_numpy,
    "default.qubit": partial(_torch_layer, False, "default.qubit"),
    "lightning.qubit": partial(_torch_layer, False, "lightning.qubit"),
    "PennyLane + JAX": pennylane_jax,
    "TensorCircuit-NG": tensorcircuit,
    "MindQuantum": mindquantum,
    "Qulacs": qulacs,
    "Catalyst": catalyst,
    "jaqsi": jaqsi,
}
