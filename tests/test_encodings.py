"""The four encodings and their gradient variances, against the published values."""

import numpy as np
import pytest
import torch
from qstudy.circuits.loading import gate_list_of
from qstudy.config.circuits import parse_circuit
from qstudy.metrics import audit
from qstudy.metrics.gradient_variance import (
    data_gradients,
    measure_gradients,
    summed_output_gradients,
)
from qstudy.simulator.runner import Simulator
from qstudy.tracing.on_pennylane import on_pennylane
from scipy.special import expit
from tasks import features, gate_list

ANGLES = np.pi * expit((np.arange(8) - 3.5) / 2)


def encoding(name, qubits=8, layers=1, **settings):
    return gate_list_of(parse_circuit({"builtin": f"enc_{name}", **settings}), qubits, layers)


def outputs(circuit, angles=ANGLES):
    return Simulator(circuit)([angles], 0.1 * np.arange(1, circuit.weight_count + 1))[0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("angle", "-.314102 -.231734 -.031630 .138292 .290347 .505299 .666293 .702910"),
        ("dense", ".439515 .259478 -.215737 -.196585"),
        ("iqp", ".335825 -.062479 -.360320 -.480121 .222991 -.146893 .101454 -.505232"),
        ("reupload", "-.644402 -.553697 -.240002 .184018 .505115 .379503 -.029589 -.345292"),
    ],
)
def test_the_test_vectors(name, expected):
    assert outputs(encoding(name)) == pytest.approx([*map(float, expected.split())], abs=1e-6)


def test_the_input_scale_and_odd_widths():
    halved = outputs(encoding("reupload", input_scale=0.5))
    np.testing.assert_allclose(halved, outputs(encoding("reupload"), ANGLES / 2))
    found = audit(encoding("dense", 5, 2))
    assert (found.wires, found.weights, found.unseen_inputs) == (3, 18, [])
    assert audit(encoding("iqp", 1)).two_qubit_gates == 0


@pytest.mark.parametrize(
    ("name", "mean", "largest", "absolute"),
    [
        ("angle", 9.757, 23.546, 2.009),
        ("dense", 0.855, 1.817, 0.578),
        ("iqp", 0.899, 2.687, 0.582),
        ("reupload", 9.098, 24.136, 1.978),
    ],
)
def test_the_published_gradient_variances(name, mean, largest, absolute):
    found = measure_gradients(encoding(name), features(8), draws=100, rows=10, seed=42).estimates
    names = "gradient_variance", "gradient_variance_largest", "gradient_mean_absolute"
    assert [found[name].value for name in names] == pytest.approx(
        [mean, largest, absolute], abs=6e-4
    )
    # The last RZ on each wire is dead.
    assert found["gradient_variance_live"].value == pytest.approx(mean * 4 / 3, abs=1e-3)


@pytest.mark.parametrize(
    ("qubits", "layers", "mean"),
    [(4, 1, 10.629), (6, 1, 10.467), (10, 1, 10.038), (8, 2, 8.237), (8, 3, 6.007)],
)
def test_the_published_scans(qubits, layers, mean):
    gradients = summed_output_gradients(encoding("angle", qubits, layers))
    assert gradients.var(axis=0).mean() == pytest.approx(mean, abs=6e-4)


def test_the_bootstrap_error_is_the_spread_over_seeds():
    circuit, data = gate_list("enc_angle"), features()
    runs = [measure_gradients(circuit, data, 50, 4, seed).estimates for seed in range(20)]
    for name in ("gradient_variance", "loss_gradient_variance"):
        values, errors = np.array([run[name] for run in runs]).T
        assert errors.mean() == pytest.approx(values.std(ddof=1), rel=0.4)


def test_the_loss_gradient_is_pennylanes():
    circuit, data = gate_list("enc_iqp"), features()
    for_rows, for_weights, for_head = np.random.default_rng(3).spawn(3)
    batch = for_rows.integers(len(data["train_labels"]), size=6)
    weights = torch.tensor(for_weights.uniform(0, 2 * np.pi, 16), requires_grad=True)
    head = torch.tensor(for_head.uniform(-0.5, 0.5, (5, 10)))
    z = on_pennylane(circuit, "default.qubit", torch.tensor(data["train_features"][batch]), weights)
    labels = torch.tensor(data["train_labels"][batch])
    torch.nn.functional.cross_entropy(z @ head[:4] + head[4], labels).backward()
    ours = data_gradients(circuit, data, 1, 6, 3, "loss", near_zero=False)
    np.testing.assert_allclose(ours[0], weights.grad, atol=1e-12)
