"""One forward and backward pass in each tool: the sum of all outputs, and both its gradients.

Each function returns the ways its tool can do that; the fastest counts. TensorCircuit and
MindQuantum get the gate list and one summed observable, which is their cheapest form of the job.
"""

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
    qnode = qml.QNode(function, qml.device(device, wires=case.qubits), diff_method=method)
    layer = layer_type(qnode, shapes, _named(torch.tensor(w), circuit))
    inputs = torch.tensor(x, requires_grad=True)
    leaves = inputs, *layer.parameters()

    def step() -> tuple[Any, ...]:
        total = layer(inputs).sum()
        return total.detach(), *torch.autograd.grad(total, leaves)

    return [step]


def qstudy_layer(*arguments: Any) -> list[Step]:
    import qstudy

    return _torch_layer(qstudy.TorchLayer, "default.qubit", *arguments)


def qstudy_numpy(case: Case, circuit: GateList, x: Any, w: Any) -> list[Step]:
    from qstudy.simulator.runner import Simulator

    simulator = Simulator(circuit, np.float32)

    def step() -> tuple[Any, ...]:
        done = simulator.forward(x, w)
        return done.outputs.sum(), *simulator.backward(done, 1)

    return [step]


def _jitted(total: Callable[..., Any], x: Any, w: Any) -> Step:
    import jax

    both = jax.jit(jax.value_and_grad(total, argnums=(0, 1)))
    arguments = jax.numpy.asarray(x), jax.numpy.asarray(w)

    def step() -> tuple[Any, ...]:
        value, gradients = jax.block_until_ready(both(*arguments))
        return value, *gradients

    return step


def pennylane_jax(case: Case, circuit: GateList, x: Any, w: Any) -> list[Step]:
    qnode = qml.QNode(case.circuit[0], qml.device("default.qubit"), interface="jax")
    return [_jitted(lambda x, w: sum(z.sum() for z in qnode(x, **_named(w, circuit))), x, w)]


def tensorcircuit(case: Case, circuit: GateList, x: Any, w: Any) -> list[Step]:
    import tensorcircuit as tc
    from qstudy.circuits.gates import ROTATIONS, matrix_parts

    backend = tc.set_backend("jax")
    tc.set_dtype("complex64")

    def one_row(x: Any, w: Any) -> Any:
        built = tc.Circuit(circuit.wire_count)
        for name, wires, angle in circuit.gates:
            matrix, with_cos, with_sin = matrix_parts(name).astype("complex64")
            if angle is not None:
                operation, _, value = circuit.nodes[angle]
                turn = ROTATIONS[name].frequency * {"input": x, "weight": w}[operation][int(value)]
                matrix = matrix + backend.cos(turn) * with_cos + backend.sin(turn) * with_sin
            built.unitary(*wires, unitary=matrix)
        bits = np.arange(2**circuit.wire_count)[:, None] >> np.arange(circuit.wire_count)[::-1] & 1
        summed_z = sum(1 - 2 * bits[:, wires[0]] for _, wires, _ in circuit.measurements)
        state = built.state()
        return backend.sum(backend.real(backend.conj(state) * state) * summed_z)

    return [_jitted(lambda x, w: backend.vmap(one_row, 0)(x, w).sum(), x, w)]


def mindquantum(case: Case, circuit: GateList, x: Any, w: Any) -> list[Step]:
    import mindquantum as mq

    encoder, ansatz = mq.Circuit(), mq.Circuit()
    for name, wires, angle in circuit.gates:
        controls = list(wires[:1]) if name[0] == "C" else []
        base, targets = name.removeprefix("C"), list(wires[len(controls) :])
        if angle is None:
            ansatz += getattr(mq, base).on(targets, controls)
            continue
        operation, _, value = circuit.nodes[angle]
        parameter = f"{operation}{int(value)}"
        if base in ("RXY", "RXZ", "RYX", "RYZ", "RZX", "RZY"):
            gate = mq.RotPauliString(base[1:], parameter)
        else:
            names = {"P": "PhaseShift", "RXX": "Rxx", "RYY": "Ryy", "RZZ": "Rzz"}
            gate = getattr(mq, names.get(base, base))(parameter)
        part = encoder if operation == "input" else ansatz
        part += gate.on(targets, controls)
    observable = sum(mq.QubitOperator(f"Z{wires[0]}") for _, wires, _ in circuit.measurements)
    ordered = w[[int(name.removeprefix("weight")) for name in ansatz.params_name]]

    def step(gradient: Any) -> tuple[Any, ...]:
        values, for_inputs, for_weights = gradient(x, ordered)
        return values.real.sum(), for_inputs.real, for_weights.real.sum(0)

    return [
        partial(
            step,
            mq.Simulator("mqvector", circuit.wire_count, dtype=dtype).get_expectation_with_grad(
                mq.Hamiltonian(observable).astype(dtype),
                encoder.as_encoder() + ansatz.as_ansatz(),
                parallel_worker=workers,
            ),
        )
        for dtype in (mq.complex64, mq.complex128)
        for workers in {1, os.cpu_count()}
    ]


TOOLS: dict[str, Callable[..., list[Step]]] = {
    "qstudy.TorchLayer": qstudy_layer,
    "qstudy, NumPy": qstudy_numpy,
    "default.qubit": partial(_torch_layer, qml.qnn.TorchLayer, "default.qubit"),
    "lightning.qubit": partial(_torch_layer, qml.qnn.TorchLayer, "lightning.qubit"),
    "PennyLane + JAX": pennylane_jax,
    "TensorCircuit-NG": tensorcircuit,
    "MindQuantum": mindquantum,
}
