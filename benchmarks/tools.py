"""One forward and backward pass in each tool: the sum of all outputs, and both its gradients
unless the case has none.

Each function returns the ways its tool can do that; the fastest counts. TensorCircuit and
MindQuantum get the gate list and one summed observable, which is their cheapest form of the job.
MindQuantum is also spared any arithmetic on the angles, and takes no amplitudes.
"""

import operator
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pennylane as qml
from cases import Case
from qstudy.circuits.gate_list import GateList

Step = Callable[[], tuple[Any, ...]]


def _named(flat: Any, circuit: GateList) -> dict[str, Any]:
    spans = zip(circuit.weight_shapes, circuit.weight_spans, strict=True)
    return {name: flat[span].reshape(shape) for name, (span, shape) in spans}


def _torch_layer(
    layer_type: Any, device: str, case: Case, circuit: GateList, x: Any, w: Any
) -> list[Step]:
    import torch

    function, shapes = case.circuit
    method = "best"
    if device == "lightning.qubit":  # its adjoint method takes no mid-circuit measurement
        function, method = qml.defer_measurements(function), "adjoint"
    if device == "lightning.qubit" and circuit.preparation.wires:
        return []  # it has no gradient for amplitudes
    qnode = qml.QNode(function, qml.device(device, wires=case.qubits), diff_method=method)
    layer = layer_type(qnode, shapes)
    layer = layer.to(getattr(torch, case.precision))
    for weight, value in zip(layer.parameters(), _named(w, circuit).values(), strict=True):
        weight.data = torch.tensor(value)
    inputs = torch.tensor(x, requires_grad=True)
    leaves = inputs, *layer.parameters()

    def step() -> tuple[Any, ...]:
        total = layer(inputs).sum()
        return total.detach(), *torch.autograd.grad(total, leaves)

    return [step if case.has_gradients else torch.no_grad()(lambda: (layer(inputs).sum(),))]


def qstudy_layer(*arguments: Any) -> list[Step]:
    import qstudy

    return _torch_layer(qstudy.TorchLayer, "default.qubit", *arguments)


def qstudy_numpy(case: Case, circuit: GateList, x: Any, w: Any) -> list[Step]:
    from qstudy.simulator.runner import Simulator

    simulator = Simulator(circuit, case.precision)

    def step() -> tuple[Any, ...]:
        done = simulator.forward(x, w)
        return done.outputs.sum(), *simulator.backward(done, 1)

    return [step if case.has_gradients else lambda: (simulator(x, w).sum(),)]


def _jitted(total: Callable[..., Any], case: Case, x: Any, w: Any) -> Step:
    import jax

    jax.config.update("jax_enable_x64", case.precision == "float64")
    with_gradients = jax.value_and_grad(total, argnums=(0, 1))
    both = jax.jit(with_gradients if case.has_gradients else lambda x, w: (total(x, w), ()))
    arguments = jax.numpy.asarray(x), jax.numpy.asarray(w)

    def step() -> tuple[Any, ...]:
        value, gradients = jax.block_until_ready(both(*arguments))
        return value, *gradients

    return step


def pennylane_jax(case: Case, circuit: GateList, x: Any, w: Any) -> list[Step]:
    qnode = qml.QNode(case.circuit[0], qml.device("default.qubit"), interface="jax")
    return [_jitted(lambda x, w: sum(z.sum() for z in qnode(x, **_named(w, circuit))), case, x, w)]


def _angle(circuit: GateList, node: int, x: Any, w: Any) -> Any:
    operation, operands, value = circuit.nodes[node]
    if operands:
        function = getattr(operator, operation.replace("div", "truediv"))
        return function(*(_angle(circuit, operand, x, w) for operand in operands))
    return value if operation == "constant" else (x if operation == "input" else w)[..., int(value)]


def tensorcircuit(case: Case, circuit: GateList, x: Any, w: Any) -> list[Step]:
    import tensorcircuit as tc
    from qstudy.circuits.gates import ROTATIONS, matrix_parts

    backend = tc.set_backend("jax")
    tc.set_dtype(dtype := "complex128" if case.precision == "float64" else "complex64")

    def one_row(x: Any, w: Any) -> Any:
        start = (x / backend.norm(x)).astype(dtype) if circuit.preparation.wires else None
        built = tc.Circuit(circuit.wire_count, inputs=start)
        for name, wires, angle in circuit.gates:
            matrix, with_cos, with_sin = matrix_parts(name).astype(dtype)
            if angle is not None:
                turn = ROTATIONS[name].frequency * _angle(circuit, angle, x, w)
                matrix = matrix + backend.cos(turn) * with_cos + backend.sin(turn) * with_sin
            built.unitary(*wires, unitary=matrix)
        bits = np.arange(2**circuit.wire_count)[:, None] >> np.arange(circuit.wire_count)[::-1] & 1
        summed_z = sum(1 - 2 * bits[:, wires[0]] for _, wires, _ in circuit.measurements)
        state = built.state()
        return backend.sum(backend.real(backend.conj(state) * state) * summed_z)

    return [_jitted(lambda x, w: backend.vmap(one_row, 0)(x, w).sum(), case, x, w)]


def mindquantum(case: Case, circuit: GateList, x: Any, w: Any) -> list[Step]:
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
    for dtype in [mq.complex128, *[mq.complex64] * (case.precision == "float32")]:
        simulator = mq.Simulator("mqvector", circuit.wire_count, dtype=dtype)
        summed = mq.Hamiltonian(observable).astype(dtype)
        steps += [partial(infer, simulator, summed)] * (not case.has_gradients)
        for workers in {1, min(case.batch, os.cpu_count() or 1)}:
            gradient = simulator.get_expectation_with_grad(summed, built, parallel_worker=workers)
            steps.append(partial(step, gradient))
    return steps


TOOLS: dict[str, Callable[..., list[Step]]] = {
    "qstudy.TorchLayer": qstudy_layer,
    "qstudy, NumPy": qstudy_numpy,
    "default.qubit": partial(_torch_layer, qml.qnn.TorchLayer, "default.qubit"),
    "lightning.qubit": partial(_torch_layer, qml.qnn.TorchLayer, "lightning.qubit"),
    "PennyLane + JAX": pennylane_jax,
    "TensorCircuit-NG": tensorcircuit,
    "MindQuantum": mindquantum,
}
