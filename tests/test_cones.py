"""Light cones against whole states, and circuits that are too wide for those."""

from dataclasses import replace

import numpy as np
import pennylane as qml
import pytest
import qstudy
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from qstudy.circuits.builtin import encodings
from qstudy.circuits.gate_list import Measurement
from qstudy.circuits.readout import outputs_from, plan_readout
from qstudy.circuits.to_qiskit import fake_backend
from qstudy.config.hardware import Execution
from qstudy.errors import TooLargeError
from qstudy.hardware.programs import describe, transpile
from qstudy.hardware.rehearsal import rehearse
from qstudy.hardware.verification import verify
from qstudy.hardware.workload import Workload
from qstudy.metrics.audit import audit
from qstudy.metrics.gradient_variance import summed_output_gradients
from qstudy.simulator import light_cones
from qstudy.simulator.runner import Simulator
from qstudy.tracing.by_cones import by_light_cones
from qstudy.tracing.from_pennylane import trace
from random_circuits import INPUTS, WEIGHTS, circuits, uniform
from tasks import gate_list

SHAPES = {"weights": (WEIGHTS,)}


def results(simulator, inputs, weights, columns):
    done = simulator.forward(inputs, weights)
    seed = np.zeros(done.outputs.shape)
    seed[:, :columns] = np.cos(np.arange(columns))
    return done.outputs[:, :columns], *simulator.backward(done, seed)


@settings(max_examples=2 * settings().max_examples)
@given(circuits(2, 11, 40), st.sampled_from([1, 3, 20]), st.booleans(), st.booleans())
def test_cones_give_what_the_whole_state_gives(function, rows, is_merged, has_own_weights):
    circuit = trace(function, INPUTS, SHAPES).circuit
    # A circuit that returns its state is simulated whole.
    state = Measurement("state", tuple(range(circuit.wire_count)))
    whole = Simulator(replace(circuit, measurements=(*circuit.measurements, state)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(light_cones, "CONE_COST", light_cones.CONE_COST if is_merged else -(10**9))
        by_cones = Simulator(circuit)
    weights = uniform(rows, WEIGHTS) if has_own_weights else uniform(WEIGHTS)
    arguments = uniform(rows, INPUTS).numpy(), weights.numpy(), circuit.output_count
    for ours, expected in zip(
        results(by_cones, *arguments), results(whole, *arguments), strict=True
    ):
        np.testing.assert_allclose(ours, expected, atol=1e-11)


@settings(max_examples=20)
@given(circuits(2, 7), st.sampled_from(["default.qubit", "lightning.qubit"]))
def test_pennylane_by_cones_gives_what_it_gives_whole(function, device):
    qnode = qml.QNode(function.__call__, qml.device("default.qubit"))
    arguments = uniform(2, INPUTS), uniform(WEIGHTS)
    for part, expected in zip(
        by_light_cones(qnode, device)(*arguments), qnode(*arguments), strict=True
    ):
        torch.testing.assert_close(torch.as_tensor(part), expected)


@pytest.mark.parametrize("name", ["enc_angle", "enc_iqp"])
def test_a_hundred_qubits_agree_with_pennylane_on_a_window(name):
    def layer(kind, qubits):
        function, shapes = getattr(encodings, name)(qubits, 1)
        return kind(qml.QNode(function, qml.device("default.qubit", wires=qubits)), shapes).double()

    wide, window = layer(qstudy.TorchLayer, 100), layer(qml.qnn.TorchLayer, 7)
    window.weights.data = wide.weights.data[..., 60:67]
    inputs = uniform(3, 100)
    ours, expected = wide(inputs)[:, 63], window(inputs[:, 60:67])[:, 3]
    (ours.sum() + expected.sum()).backward()
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(wide.weights.grad[..., 60:67], window.weights.grad)
    assert wide.weights.grad[..., :60].abs().max() < 1e-12


def test_metrics_of_a_hundred_qubits():
    circuit = gate_list("enc_angle", 100)
    found = audit(circuit)
    assert [output.effective_volume for output in found.outputs] == [1, *[2] * 98, 1]
    assert (found.live_weights, found.outputs[50].inputs) == (300, [49, 50, 51])
    narrow, wide = (
        summed_output_gradients(own).var(0).mean() for own in (gate_list("enc_angle", 10), circuit)
    )
    assert wide == pytest.approx(narrow, rel=0.25)


def test_the_work_grows_linearly_with_the_width():
    def work(qubits):
        function, shapes = encodings.enc_iqp(qubits, 1)
        plan = Simulator(trace(function, qubits, shapes).circuit).plan(0, False)
        return np.array([plan.steps["size"].sum(), len(plan.factors)])

    np.testing.assert_allclose(work(400) / work(100), 4, rtol=0.1)


def test_a_wide_cone_is_refused_with_its_size():
    @qml.qnode(qml.device("default.qubit"))
    def circuit(inputs, weights):
        qml.AngleEmbedding(inputs, range(40))
        qml.BasicEntanglerLayers(weights, range(40), rotation=qml.RY)
        return qml.expval(qml.Z(39))

    with pytest.raises(TooLargeError, match="40 wires, whose state would take 16 TiB"):
        qstudy.TorchLayer(circuit, {"weights": (1, 40)})(torch.zeros(2, 40))


@pytest.mark.parametrize(
    ("name", "primitive"), [("enc_angle", "sampler"), ("enc_iqp", "estimator")]
)
def test_a_hundred_qubits_on_a_device(name, primitive):
    circuit, backend = gate_list(name, 100), fake_backend("fake_fez")
    weights, inputs = uniform(circuit.weight_count).numpy(), uniform(1, 100).numpy()
    work, execution = (
        Workload(circuit, weights, inputs, plan_readout(circuit)),
        Execution(shots=32, primitive=primitive),
    )
    program = transpile(work, backend, execution)
    assert verify(program, work) < 1e-9
    assert describe(program, work, backend)["two_qubit_gates"] == 99 * (1 + 2 * (name == "enc_iqp"))
    if primitive == "sampler":
        outcomes = rehearse(program, backend, execution, 1)["outcomes"]
        measured = outputs_from(circuit, work.readout, outcomes)
        assert np.corrcoef(measured[0], Simulator(circuit)(inputs, weights)[0])[0, 1] > 0.7
