"""`TorchLayer` with channels, noise models and shots, against PennyLane's own layer."""

import numpy as np
import pennylane as qml
import pytest
import qstudy
import torch
from qstudy.circuits.channels import has_channels
from qstudy.circuits.loading import checked_trace
from qstudy.errors import FallbackNotice
from random_circuits import assert_layers_agree, layer_pair, uniform

pytestmark = pytest.mark.usefixtures("double_precision")
SHAPES = {"weights": (1, 3, 3)}
ISOMETRY = np.linalg.qr(np.random.default_rng(0).normal(size=(8, 4, 2)) @ [1, 1j])[0]


def qnode_with(noise=lambda x, w: None, device="default.mixed", wires=3, **options):
    @qml.qnode(qml.device(device, wires=wires, **options))
    def circuit(inputs, weights):
        qml.AngleEmbedding(inputs, range(3), rotation="Y")
        qml.StronglyEntanglingLayers(weights, range(3))
        noise(inputs, torch.sin(weights[0].flatten()) ** 2 / 2)
        qml.RY(inputs[..., 0], 0)
        qml.RY(inputs[..., 0], 0)
        qml.CNOT([0, 2])
        return [qml.expval(qml.X(0) @ qml.Y(1)), qml.var(qml.Z(2)), qml.probs([2])]

    return circuit


def every_channel(strengths):
    qml.DepolarizingChannel(strengths[0], 0)
    qml.AmplitudeDamping(strengths[1], 1)
    qml.GeneralizedAmplitudeDamping(strengths[2], strengths[3], 2)
    qml.PhaseDamping(strengths[4], 0)
    qml.BitFlip(strengths[5], 1)
    qml.PhaseFlip(strengths[6], 0)
    qml.ResetError(strengths[7], strengths[8], 2)


def constant_channels(x, w):
    every_channel(np.linspace(0.02, 0.2, 9).tolist())
    qml.PauliError("YIX", 0.1, [2, 0, 1])
    qml.PauliError("XZY", 0.2, [0, 1, 2])
    qml.ThermalRelaxationError(0.2, 1.2, 0.9, 0.1, 0)
    qml.ThermalRelaxationError(0.1, 1.0, 1.7, 0.2, 2)
    qml.QubitChannel([ISOMETRY[:4], ISOMETRY[4:]], [2, 0])


def measured(x, w):
    qml.CNOT([1, 3])
    qml.BitFlip(0.2, 3)
    qml.cond(qml.measure(3), qml.RX)(w[0], 2)
    qml.AmplitudeDamping(0.1, 2)


MODEL = qml.NoiseModel(
    {
        qml.noise.op_eq(qml.CNOT): lambda op, **kw: qml.DepolarizingChannel(
            kw["rate"], op.wires[1]
        ),
        qml.noise.op_eq(qml.RY) & qml.noise.wires_in([0, 1]): lambda op, **_: [
            qml.PhaseDamping(0.1, op.wires),
            qml.apply(op),
            qml.RY(0.05 * op.data[0], op.wires),
        ],
    },
    rate=0.03,
)
READOUT = qml.NoiseModel(
    {}, {qml.noise.meas_eq(qml.expval): lambda own, **_: [qml.BitFlip(0.1, w) for w in own.wires]}
)


def on_noisy_device():
    return qml.QNode(qnode_with().func, qml.add_noise(qml.device("default.mixed", wires=3), MODEL))


QNODES = {
    "no channel": qnode_with,
    "constant channels": lambda: qnode_with(constant_channels),
    "trained channels": lambda: qnode_with(lambda x, w: every_channel(w)),
    "measurement": lambda: qnode_with(measured, wires=4),
    "noise model": lambda: qml.add_noise(qnode_with(), MODEL),
    "read-out model": lambda: qml.add_noise(qnode_with(), READOUT),
    "noisy device": on_noisy_device,
    "inserted": lambda: qml.noise.insert(qnode_with(), qml.AmplitudeDamping, 0.05),
    "checked without channels": lambda: qml.add_noise(qnode_with(wires=7), MODEL),
}


@pytest.mark.parametrize("name", QNODES)
def test_values_and_gradients(name):
    assert_layers_agree(*layer_pair(QNODES[name](), SHAPES), uniform(2, 3), 1e-9)


def test_a_trained_relaxation():
    def relaxing(time):
        return lambda x, w: qml.ThermalRelaxationError(0.2, 1.2, 1.9, time(w), 0)

    layer = qstudy.TorchLayer(qnode_with(relaxing(lambda w: w[0])), SHAPES)
    time = float(torch.sin(layer.weights.detach()[0, 0, 0]) ** 2 / 2)
    fixed = qml.qnn.TorchLayer(
        qnode_with(relaxing(lambda w: time)), SHAPES, {"weights": layer.weights.data}
    )
    torch.testing.assert_close(layer(uniform(3)), fixed(uniform(3)))


def test_a_strength_past_one_is_no_number():
    layer = qstudy.TorchLayer(qnode_with(lambda x, w: qml.BitFlip(x[..., 1], 2)), SHAPES)
    assert layer(torch.tensor([0, 0.5, 0])).isfinite().all()
    assert layer(torch.tensor([0, 1.5, 0])).isnan().any()


def test_a_changed_noise_model_is_traced_again():
    model = qml.NoiseModel(dict(MODEL.model_map), rate=0.03)
    layers = layer_pair(qml.add_noise(qnode_with(), model), SHAPES)
    layers[0](uniform(2, 3))
    model.metadata["rate"] = 0.3
    assert_layers_agree(*layers, uniform(2, 3), 1e-9)


def test_second_derivatives_come_from_the_device():
    def circuit(inputs, weights):
        qml.RY(inputs[..., 0] * weights, 0)
        qml.BitFlip(0.1, 0)
        return qml.expval(qml.Z(0))

    layer = qstudy.TorchLayer(qml.QNode(circuit, qml.device("default.mixed")), {"weights": 1})
    with pytest.warns(FallbackNotice, match="differentiates `circuit` on default.mixed"):
        found = torch.autograd.functional.hessian(layer, torch.ones(1))
    torch.testing.assert_close(found.squeeze(), -0.8 * layer.weights**2 * layer.weights.cos())


def test_channels_on_a_pure_device_fail_as_in_pennylane():
    layer = qstudy.TorchLayer(qnode_with(constant_channels, "default.qubit"), SHAPES)
    with (
        pytest.warns(FallbackNotice, match="has channels"),
        pytest.raises(qml.exceptions.DeviceError),
    ):
        layer(uniform(3))


@pytest.mark.parametrize("device", ["default.qubit", "lightning.qubit", "default.mixed"])
def test_shots_follow_the_devices_seed_and_estimate_the_exact_gradient(device):
    noise = constant_channels if device == "default.mixed" else lambda x, w: None

    def step(shots, seed=1):
        layer = layer_pair(qml.set_shots(qnode_with(noise, device, seed=seed), shots), SHAPES)[0]
        inputs = uniform(2, 3).requires_grad_()
        outputs = layer(inputs)
        outputs[:, :3].sum().backward()
        return torch.cat([outputs.flatten(), layer.weights.grad.flatten(), inputs.grad.flatten()])

    exact, drawn = step(None), step(100_000)
    assert 1e-4 < (drawn - exact).abs().max() < 0.03
    assert torch.equal(drawn, step(100_000))


def test_a_study_takes_a_circuit_with_channels():
    def circuit(inputs, weights):
        qml.RY(inputs[..., 0] * weights, 0)
        qml.BitFlip(0.1, 0)
        return qml.expval(qml.Z(0))

    assert has_channels(checked_trace(circuit, {"weights": 1}, 1))
