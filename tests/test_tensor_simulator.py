"""The simulator for GPUs: on CPU tensors, on meta ones, and on a GPU if there is one."""

import re
import runpy
from pathlib import Path

import pennylane as qml
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from qstudy.circuits.builtin.strongly_entangling import strongly_entangling
from qstudy.errors import FallbackNotice, QStudyError
from qstudy.models import circuit_layers
from qstudy.simulator import autograd
from qstudy.simulator.autograd import TorchSimulator
from qstudy.simulator.tensors.runner import TensorSimulator, pays_off
from qstudy.tracing.from_pennylane import trace
from random_circuits import INPUTS, WEIGHTS, assert_layers_agree, circuits, layer_pair, uniform
from tasks import gate_list, trained

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
GPU = pytest.param("cuda", marks=NEEDS_GPU)


@pytest.fixture(params=["cpu", GPU])
def on_tensors(request, monkeypatch):
    """Every batch then takes the path of a large one."""
    start = TorchSimulator.__init__

    def with_gpu(simulator, *arguments):
        start(simulator, *arguments)
        simulator.gpu = torch.device(request.param)

    monkeypatch.setattr(TorchSimulator, "__init__", with_gpu)
    monkeypatch.setattr(TorchSimulator, "_on_cpu", None)
    monkeypatch.setattr(autograd, "pays_off", lambda *_: True)


@settings(max_examples=settings().max_examples // 2)
@given(circuits(max_wires=9), st.sampled_from([1, 5]), st.booleans())
def test_values_and_gradients_match_default_qubit(on_tensors, circuit, rows, is_single):
    dtype, tolerance = (torch.float32, 1e-4) if is_single else (torch.float64, 1e-10)
    qnode = qml.QNode(circuit.__call__, qml.device("default.qubit", wires=circuit.wires))
    pair = layer_pair(qnode, {"weights": (WEIGHTS,)}, dtype)
    assert_layers_agree(*pair, uniform(rows, INPUTS, dtype=dtype), tolerance)


@NEEDS_GPU
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_large_batch_on_cuda_gives_the_cpus_result_and_the_same_bits_each_time(dtype):
    def circuit(inputs, weights):
        for layer in weights:
            qml.AngleEmbedding(inputs * layer[:, 0], range(18))
            qml.StronglyEntanglingLayers(layer[None], range(18))
        return qml.expval(qml.sum(*map(qml.Z, range(18)), qml.X(3) @ qml.Y(17))), qml.probs([9, 2])

    simulate = TorchSimulator(trace(circuit, 18, {"weights": (3, 18, 3)}).circuit, dtype)
    given = uniform(64, 18, dtype=dtype), uniform(3, 18, 3, dtype=dtype)
    assert simulate.pays_off(torch.device("cuda"), 64)

    def step(place):
        leaves = [own.detach().to(place).requires_grad_() for own in given]
        outputs = simulate(*leaves)
        return [own.cpu() for own in (outputs, *torch.autograd.grad(outputs.sin().sum(), leaves))]

    first, tolerance = step("cuda"), 1e-4 if dtype == torch.float32 else 1e-10
    torch.testing.assert_close(first, step("cpu"), atol=tolerance, rtol=tolerance)
    for _ in range(5):
        torch.testing.assert_close(step("cuda"), first, atol=0, rtol=0)


def test_amplitudes_and_higher_derivatives(on_tensors):
    @qml.qnode(qml.device("default.qubit"))
    def circuit(inputs, weights):
        qml.AmplitudeEmbedding(inputs, range(6), normalize=True)
        qml.BasicEntanglerLayers(weights, range(7))
        return qml.probs([6, 0, 3])

    ours, theirs = layer_pair(circuit, {"weights": (2, 7)})
    assert_layers_agree(ours, theirs, inputs := uniform(3, 64))
    with pytest.raises(QStudyError, match="norm 1"):
        ours(0 * inputs)

    def curvature(layer):
        (slope,) = torch.autograd.grad(layer(inputs)[0, 1], layer.weights, create_graph=True)
        return torch.autograd.grad(slope.square().sum(), layer.weights)

    with pytest.warns(FallbackNotice):
        torch.testing.assert_close(curvature(ours), curvature(theirs))


@pytest.mark.parametrize(
    "spoil", [lambda z: z + 0.01, lambda z: 2 * z - z.detach()], ids=["values", "gradients"]
)
def test_a_device_that_gives_a_wrong_result_steps_aside(monkeypatch, spoil):
    run, calls = TensorSimulator.__call__, []
    monkeypatch.setattr(TensorSimulator, "__call__", lambda *a: calls.append(1) or spoil(run(*a)))
    monkeypatch.setattr(autograd, "pays_off", lambda *_: True)
    simulate = TorchSimulator(circuit := gate_list("enc_angle", 3), torch.float64)
    simulate.gpu, inputs, weights = (
        torch.device("cpu"),
        uniform(4, 3),
        uniform(circuit.weight_count),
    )
    with pytest.warns(FallbackNotice, match="differs from the CPU's"):
        first = simulate(inputs, weights)
    expected = simulate.simulator(inputs.numpy(force=True), weights.numpy(force=True))
    assert first.tolist() == simulate(inputs, weights).tolist() == expected.tolist()
    assert len(calls) == 1


@pytest.mark.parametrize("place", ["cpu", GPU])
@pytest.mark.parametrize("least_rows", [1, 6, 100])
def test_training_beside_a_gpu_sends_it_only_large_batches(monkeypatch, least_rows, place):
    settings = {"width": 2, "circuit": gate_list("enc_angle", 2), "epochs": 1, "batch_size": 6}
    settings |= {"split": {"limits": {"train": 6, "validation": 2, "test": 2}, "classes": [0, 1]}}
    settings |= {"learning_rate": [0.05, 0.2]}
    expected, run, rows = trained(**settings), TensorSimulator.__call__, []
    monkeypatch.setattr(TensorSimulator, "__call__", lambda *a: rows.append(len(a[1])) or run(*a))
    monkeypatch.setattr(autograd, "pays_off", lambda plan, rows, *_: rows >= least_rows)
    monkeypatch.setattr(circuit_layers, "_gpu", lambda _: torch.device(place))
    found = trained(**settings)
    assert set(rows) == {own for own in (2, 6) if own >= least_rows}
    torch.testing.assert_close(found.weights, expected.weights, atol=1e-4, rtol=0)


def test_no_tensor_is_left_on_the_cpu():
    """Tensors of the meta device, like CUDA ones, cannot be mixed with others."""
    circuit, meta = gate_list("enc_iqp", 12), torch.device("meta")
    inputs = torch.empty((4, 12), device=meta, requires_grad=True)
    weights = torch.empty(circuit.weight_count, device=meta, requires_grad=True)
    TorchSimulator(circuit, torch.float32).on_device(meta)(inputs, weights).sum().backward()
    assert inputs.grad.is_meta and weights.grad.shape == weights.shape


def test_it_keeps_the_same_states_at_any_depth():
    def states_kept(layers):
        function, shapes = strongly_entangling(10, layers)
        circuit, sizes = trace(function, 10, shapes).circuit, []
        simulate = TorchSimulator(circuit, torch.float32).on_device(torch.device("cpu"))
        with torch.autograd.graph.saved_tensors_hooks(lambda t: sizes.append(t.shape), print):
            simulate(torch.rand(3, 10), torch.rand(circuit.weight_count, requires_grad=True))
        return sizes.count((3, 1024))

    assert states_kept(3) == states_kept(9) > 0


def test_only_large_batches_that_fit_go_to_a_gpu():
    def goes(name, qubits, rows):
        function, shapes = strongly_entangling(qubits, 4)
        circuit = gate_list(name, qubits) if name else trace(function, qubits, shapes).circuit
        return pays_off(
            TorchSimulator(circuit, torch.float32).simulator.plan(0, False), rows, 4, 40 << 30
        )

    assert goes("", 20, 32)
    assert not (goes("qcnn", 8, 32) or goes("enc_angle", 100, 4096) or goes("", 26, 32))


def test_the_gpu_command_runs_on_cpu_tensors(capsys, monkeypatch):
    monkeypatch.syspath_prepend(folder := Path(__file__).parents[1] / "benchmarks")
    main = runpy.run_path(str(folder / "gpu.py"))["main"]
    main.__globals__["REPEATS"] = 1
    main("cpu")
    assert len(re.findall(r"\dx \|", capsys.readouterr().out)) == 7  # each agreed with the CPU
