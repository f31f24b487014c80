import copy
import io
import math
import subprocess
import sys
import warnings
from functools import partial

import numpy as np
import pennylane as qml
import pytest
import qstudy
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from qstudy.circuits.node_values import node_values
from qstudy.errors import FallbackNotice, QStudyError, TooLargeError
from qstudy.simulator.runner import Simulator
from qstudy.tracing.from_pennylane import trace
from random_circuits import assert_layers_agree, layer_pair, uniform, values_and_gradients
from torch.autograd import forward_ad
from torch.jit._trace import trace as jit_trace

WIRES = ["a", 7, "out"]
CHAIN = 0.7 * qml.X("a") @ qml.X(7) + qml.Z(7) - 0.4 * qml.Y(7) @ qml.Z("out")
MIXING = uniform(3, 3)
HERMITIAN = np.array([[1, 2j, 0, 1], [-2j, 0, 3, 0], [0, 3, -1, 1j], [1, 0, -1j, 2]])


def z_values():
    return [qml.expval(qml.Z(wire)) for wire in WIRES]


def angles(x):
    qml.AngleEmbedding(x, WIRES, rotation="Y")


def layers_for(encode=angles, returns=z_values, device="default.qubit", **options):
    @qml.qnode(qml.device(device, wires=[*WIRES, "spare"]), **options)
    def circuit(inputs, weights):
        encode(inputs)
        qml.StronglyEntanglingLayers(weights, WIRES)
        return returns()

    return layer_pair(circuit, {"weights": (2, 3, 3)})


def scaled_in_place(x):
    y = x.clone()
    y[..., 0] = 2 * y[..., 1]
    y *= 0.5
    angles(y)


def measured(x, reset=False):
    angles(x)
    qml.cond(qml.measure("a", reset=reset), qml.RX, qml.RY)(0.4, wires=7)


ENCODINGS = {
    "angle": lambda x: qml.AngleEmbedding(x, WIRES),
    "iqp": lambda x: qml.IQPEmbedding(x, WIRES, n_repeats=2),
    "amplitude": lambda x: qml.AmplitudeEmbedding(x, WIRES, pad_with=0.25),
    "amplitude, normalised by hand": lambda x: qml.AmplitudeEmbedding(
        torch.nn.functional.normalize(x[..., :2], dim=-1), 7
    ),
    "amplitude after a gate": lambda x: [
        qml.H("a"),
        qml.AmplitudeEmbedding(x, ["out", 7], pad_with=0.5),
    ],
    "two amplitude embeddings, with a gate between": lambda x: [
        qml.AmplitudeEmbedding(x, ["out", "a"], pad_with=0.5),
        qml.RX(x[..., 0], "out"),
        qml.AmplitudeEmbedding(x[..., 1:], 7, normalize=True),
    ],
    "amplitudes between constant states": lambda x: [
        qml.StatePrep(np.array([0.6, -0.8]), 7),
        qml.AmplitudeEmbedding(x[..., :2], "a", normalize=True),
        qml.StatePrep(np.array([0.8, 0.6j]), "out"),
    ],
    "basis state": lambda x: [qml.BasisState(np.array([1, 0, 1]), WIRES), angles(x)],
    "basis state after gates": lambda x: [angles(x), qml.BasisState(np.array([1, 0, 1]), WIRES)],
    "complex state": lambda x: [qml.StatePrep(np.array([1, 1j, -1, 1]) / 2, WIRES[:2]), angles(x)],
    "fixed unitary": lambda x: [
        angles(x),
        qml.QubitUnitary(qml.matrix(qml.QFT([0, 1])), WIRES[1:]),
    ],
    "fourier": lambda x: [angles(x), qml.QFT(WIRES), qml.Barrier(), qml.GlobalPhase(0.3)],
    "arcsin": lambda x: angles(torch.arcsin(x) * qml.math.arccos(x**2)),
    "operators": lambda x: angles((1 - x) / (2 + x) * -np.pi + 2**x),
    "matrix": lambda x: angles(torch.tanh(x @ MIXING)),
    "linear": lambda x: angles(torch.nn.functional.linear(x, MIXING, MIXING[0])),
    "row statistics": lambda x: angles((x - x.mean(-1, keepdim=True)) / x.norm(dim=-1)[..., None]),
    "reordered": lambda x: angles(torch.cat([x[..., 1:], x[..., [0]]], -1).flip(-1).clamp(0, 0.5)),
    "in place on a copy": scaled_in_place,
    "reupload": lambda x: [[angles(x), qml.CNOT(WIRES[:2])] for _ in range(3)],
    "detached": lambda x: angles(x * x.detach() + x.data),
    "where": lambda x: angles(torch.where((x > 0) & ~(x >= 0.5), x.sin(), 2) + (x < x.flip(-1))),
    "rounded": lambda x: angles(x * (3 * x).round() + x.sign() + (2 * x).long() - (x + 1).ceil()),
    "masked softmax": lambda x: angles(x.masked_fill(MIXING[0] < 0, 0).softmax(-1)),
    "batch size": lambda x: angles(x / len(x)),
    "large batches differ": lambda x: angles(x if x.shape[0] < 5 else 2 * x),
}
TEMPLATES = {
    "basic": (lambda w: qml.BasicEntanglerLayers(w, WIRES, rotation=qml.RY), (2, 3)),
    "random": (lambda w: qml.RandomLayers(w, WIRES, seed=3), (2, 4)),
    "two design": (lambda w: qml.SimplifiedTwoDesign(w[0, 0, [0, 1, 0]], w, WIRES), (2, 2, 2)),
    "arbitrary": (lambda w: qml.ArbitraryUnitary(w, WIRES), 63),
    "state preparation": (lambda w: qml.ArbitraryStatePreparation(w, WIRES[:2]), 6),
    "evolution": (lambda w: qml.ApproxTimeEvolution(qml.X("a") @ qml.Z(7) + qml.Y(7), w, 2), 1),
    "trotter": (lambda w: qml.TrotterProduct(CHAIN, w, n=2, order=2), 1),
    "evolve": (lambda w: qml.evolve(0.3 * qml.X(7) @ qml.X("a") - qml.Z(7) @ qml.Z("a"), w), 1),
    "evolve, controlled": (lambda w: qml.ctrl(qml.evolve(qml.Y(7) + 2 * qml.I(7), w), "a"), 1),
    "coupled cluster": (
        lambda w: qml.UCCSD(w, WIRES, s_wires=[WIRES], init_state=np.array([1, 0, 0])),
        (1, 1),
    ),
    "exchange": (lambda w: qml.IsingXY(w, WIRES[:2]), 1),
    "mps": (
        lambda w: qml.MPS(WIRES, 2, lambda weights, wires: qml.CRY(weights[0], wires), 1, w),
        (2, 1),
    ),
}
RETURNS = {
    "one number": lambda: qml.expval(qml.Y(7)),
    "list of one": lambda: [qml.expval(qml.Y(7))],
    "tuple of one": lambda: (qml.expval(qml.Y(7)),),
    "tuple of lists": lambda: (z_values(), [qml.probs(7), qml.expval(qml.X(7))]),
    "probs": lambda: qml.probs(["out", "a"]),
    "all probs": lambda: qml.probs(),
    "hamiltonian": lambda: qml.expval(
        qml.Hamiltonian([2.0, 0.5], [qml.X(7) @ qml.Y("a"), qml.I(7)])
    ),
    "hermitian": lambda: qml.expval(qml.Hermitian(np.array([[1, 2j], [-2j, 0]]), 7) @ qml.H("a")),
    "projector": lambda: qml.expval(qml.Projector([0, 1], [7, "a"])),
    "diagonal": lambda: qml.expval(qml.Hermitian(np.diag(np.arange(8.0) ** 2), ["out", "a", 7])),
    "projector on a state": lambda: qml.expval(qml.Projector(np.array([0.6, 0.8j]), [7])),
    "variance": lambda: qml.var(qml.Z(7) @ qml.X("a")),
    "variances among others": lambda: [
        qml.probs(7),
        qml.var(0.5 * qml.X(7) @ qml.Y("a") - qml.Z(7) + 2 * qml.Y("out")),
        qml.expval(qml.X(7)),
        qml.var(qml.Hermitian(HERMITIAN, ["out", "a"])),
    ],
    "probs in a basis": lambda: qml.probs(op=qml.Y("out") @ qml.X("a")),
    "probs in an entangled basis": lambda: qml.probs(op=qml.Hermitian(HERMITIAN, ["out", "a"])),
    "probs in two bases": lambda: [qml.probs(op=qml.X(7) @ qml.Y("a")), qml.probs(7), *z_values()],
}
SHAPES = [(3,), (1, 3), (3, 3), (6, 3), (2, 4, 3)]


@pytest.mark.parametrize("name", ENCODINGS)
def test_encodings_compile_and_agree(name):
    ours, theirs = layers_for(ENCODINGS[name])
    for shape in SHAPES:
        assert_layers_agree(ours, theirs, uniform(*shape))


@pytest.mark.parametrize("name", TEMPLATES)
def test_templates_compile_and_agree(name):
    template, shape = TEMPLATES[name]

    @qml.qnode(qml.device("default.qubit"))
    def circuit(inputs, embedding, weights):
        qml.QAOAEmbedding(inputs, embedding, WIRES)
        template(weights)
        return z_values()

    assert_layers_agree(
        *layer_pair(circuit, {"embedding": (1, 6), "weights": shape}), uniform(4, 3)
    )


@pytest.mark.parametrize("name", RETURNS)
def test_results_have_pennylanes_shapes(name):
    ours, theirs = layers_for(returns=RETURNS[name])
    for shape in SHAPES:
        assert_layers_agree(ours, theirs, uniform(*shape))


def test_a_projector_on_many_wires_needs_no_matrix():
    def pair(wires):
        @qml.qnode(qml.device("default.qubit"))
        def overlap(inputs, weights):
            qml.AngleEmbedding(inputs, range(wires))
            qml.BasicEntanglerLayers(weights / 9, range(wires))
            return qml.expval(qml.Projector([0] * wires, range(wires)))

        return *layer_pair(overlap, {"weights": (1, wires)}), uniform(2, wires) / 3

    assert_layers_agree(*pair(12))
    with pytest.warns(FallbackNotice, match="a matrix on 15 wires"):
        assert_layers_agree(*pair(15))


def test_a_lightning_qnode_compiles():
    assert_layers_agree(*layers_for(device="lightning.qubit"), uniform(4, 3), 1e-6)


@pytest.mark.parametrize("reset", [False, True])
def test_wires_reused_after_measurement(reset):
    @qml.qnode(qml.device("default.qubit"))
    def circuit(inputs, weights):
        measured(inputs, reset)
        qml.BasicEntanglerLayers(weights, WIRES)
        outcome = qml.measure(7)
        return [*z_values(), qml.expval(outcome)]

    assert_layers_agree(*layer_pair(circuit, {"weights": (1, 3)}), uniform(4, 3))


def test_measurement_gives_the_same_batched_and_singly():
    @qml.qnode(qml.device("default.qubit"))
    def circuit(inputs):
        qml.RY(inputs[..., 0], 0)
        qml.cond(qml.measure(0), qml.X)(1)
        return qml.expval(qml.Z(1))

    layer, inputs = qstudy.TorchLayer(circuit, {}), torch.tensor([[0.4], [0.6]])
    assert layer(inputs).tolist() == pytest.approx([0.92106, 0.82534], abs=1e-5)
    assert [layer(x).item() for x in inputs] == pytest.approx([0.92106, 0.82534], abs=1e-5)


def test_a_wire_measured_and_reused_100_times_is_refused():
    @qml.qnode(qml.device("default.qubit"))
    def circuit(inputs):
        for _ in range(100):
            qml.RY(inputs[..., 0], 0)
            qml.measure(0)
        return qml.expval(qml.Z(0))

    with pytest.raises(TooLargeError, match="101 wires, 100 of them to hold the outcomes"):
        qstudy.TorchLayer(circuit, {})(torch.zeros(2, 1))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_the_output_has_the_inputs_precision(dtype):
    layer, head = layers_for()[0].float(), torch.nn.Linear(3, 2, dtype=dtype)
    outputs = head(layer(uniform(4, 3, dtype=dtype)))
    outputs.sum().backward()
    assert (outputs.dtype, layer.weights.grad.dtype) == (dtype, torch.float32)


def test_numpy_functions_on_inputs():
    ours, theirs = layers_for(lambda x: angles(np.arcsin(x) * np.array([1, 2, 3]) + np.abs(x)))
    torch.testing.assert_close(ours(uniform(4, 3)), theirs(uniform(4, 3)))


def test_amplitudes_must_be_normalised():
    ours, theirs = layers_for(lambda x: qml.AmplitudeEmbedding(x, WIRES[:2]))
    assert_layers_agree(ours, theirs, torch.full((2, 4), 0.5, dtype=torch.float64))
    with pytest.raises(QStudyError, match="norm 1"):
        ours(uniform(2, 4))


def test_initialisation_and_state_dict():
    ours, theirs = layers_for()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=0, rtol=0)
    ours(uniform(2, 3))
    other = qml.qnn.TorchLayer(theirs.qnode, {"weights": (2, 3, 3)}, torch.nn.init.normal_).double()
    ours.load_state_dict(other.state_dict())
    assert_layers_agree(ours, other, uniform(2, 3))


def test_a_copy_has_weights_of_its_own():
    ours, theirs = layers_for()
    ours(uniform(2, 3))
    twin = copy.deepcopy(ours)
    torch.nn.init.zeros_(ours.weights)
    assert_layers_agree(twin, theirs, uniform(2, 3))
    torch.save(twin.state_dict(), io.BytesIO())


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_a_first_call_without_gradients(mode):
    ours, theirs = layers_for(scaled_in_place)
    with mode():
        torch.testing.assert_close(ours(uniform(2, 3)), theirs(uniform(2, 3)))
    assert_layers_agree(ours, theirs, uniform(2, 3))


def test_two_passes_back_through_two_calls():
    def gradient(layer):
        total = layer(layer(uniform(4, 3))).square().sum()
        total.backward(retain_graph=True)
        total.backward()
        return layer.weights.grad

    torch.testing.assert_close(*map(gradient, layers_for()))


def test_tracing_leaves_the_random_state_alone():
    ours, _ = layers_for()
    before = torch.get_rng_state()
    ours(uniform(2, 3))
    assert torch.equal(before, torch.get_rng_state())


class RoundedForward(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: 2 * x)
    backward = staticmethod(lambda ctx, gradient: gradient)


TRAINABLE = torch.ones(3, dtype=torch.float64, requires_grad=True)
FALLBACKS = {
    "branches on": {"encode": lambda x: angles(x if x.sum() > 0 else -x)},
    "mixes rows": {"encode": lambda x: angles(x - x.mean(0))},
    "torch.sort": {"encode": lambda x: angles(x.sort().values)},
    "indexes by": {"encode": lambda x: angles(MIXING[0][(x > 0).long()] * x)},
    "changes the gradient of": {"encode": lambda x: angles(RoundedForward.apply(x))},
    "trainable tensor": {"encode": lambda x: angles(x * TRAINABLE)},
    "rows of a batch differently": {"encode": lambda x: angles(x * torch.arange(len(x))[:, None])},
    "no sum of commuting": {"encode": lambda x: [angles(x), qml.evolve(CHAIN, x[..., 0])]},
    "expected qml.expval": {"returns": lambda: qml.purity(7)},
}


@pytest.mark.parametrize("reason", FALLBACKS)
def test_fallback_gives_one_notice_and_pennylanes_answer(reason):
    ours, theirs = layers_for(**FALLBACKS[reason])
    with pytest.warns(FallbackNotice, match=reason) as notices:
        for rows in (4, 1, 5):
            assert_layers_agree(ours, theirs, uniform(rows, 3))
    assert sum(notice.category is FallbackNotice for notice in notices) == 1


def test_a_transform_is_not_dropped():
    with pytest.warns(FallbackNotice, match="transform"):
        qstudy.TorchLayer(qml.compile(layers_for()[1].qnode), {"weights": (2, 3, 3)})(uniform(3))


@pytest.mark.parametrize(
    "draw", [np.random.random, np.random.default_rng(0).random, lambda: torch.rand(1)]
)
def test_rare_random_gates_are_not_frozen(draw):
    ours, _ = layers_for(lambda x: angles(x) if draw() > 1e-9 else None)
    with pytest.warns(FallbackNotice, match="random numbers"):
        ours(uniform(2, 3))


class Model(torch.nn.Module):
    depth = 1

    def __init__(self):
        super().__init__()
        self.options = {"scales": [1.0]}
        self.register_buffer("shift", torch.zeros(3, dtype=torch.float64))

    @property
    def scale(self):
        return self.options["scales"][0] * GLOBAL_SCALE

    def encode(self, x):
        for _ in range(self.depth):
            angles(x * self.scale + self.shift + self.training)


GLOBAL_SCALE = 1.0


def test_changes_to_what_the_circuit_reads_are_followed(monkeypatch):
    model = Model()
    ours, theirs = layers_for(model.encode)
    for change in (
        lambda: monkeypatch.setitem(globals(), "GLOBAL_SCALE", 0.5),
        lambda: monkeypatch.setattr(Model, "depth", 2),
        lambda: setattr(model, "depth", 3),
        lambda: model.options["scales"].insert(0, 3.0),
        lambda: model.shift.data.add_(0.2),
        model.eval,
    ):
        before = ours(uniform(2, 3))
        change()
        assert not torch.allclose(before, ours(uniform(2, 3)))
        assert_layers_agree(ours, theirs, uniform(2, 3))


def test_a_variable_that_changes_on_every_call_ends_the_tracing():
    scale = 0
    ours, theirs = layers_for(lambda x: angles(scale * x))
    with pytest.warns(FallbackNotice, match="`scale`, which it reads, keeps changing"):
        for scale in range(12):  # noqa: B007
            assert_layers_agree(ours, theirs, uniform(2, 3))


def test_second_derivatives():
    def curvature(layer):
        inputs = uniform(4, 3).requires_grad_()
        (slope,) = torch.autograd.grad(
            layer(inputs * layer.weights.sum()).sum(), inputs, create_graph=True
        )
        return torch.autograd.grad(slope.square().sum(), (inputs, layer.weights))

    ours, theirs = layers_for()
    with pytest.warns(FallbackNotice, match="higher derivative"):
        torch.testing.assert_close(curvature(ours), curvature(theirs))


def tangent(layer, x):
    with torch.no_grad(), forward_ad.dual_level():
        return forward_ad.unpack_dual(layer(forward_ad.make_dual(x, x))).tangent


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "use",
    [
        tangent,
        lambda layer, x: torch.func.jacrev(layer)(x),
        lambda layer, x: torch.autograd.functional.jacobian(layer, x, vectorize=True),
        torch.no_grad()(lambda layer, x: jit_trace(layer, x, check_trace=False)(2 * x)),
    ],
)
def test_pytorchs_transforms_see_through_the_layer(use):
    ours, theirs = layers_for()
    ours(uniform(2, 3))
    with pytest.warns(FallbackNotice):
        torch.testing.assert_close(use(ours, uniform(2, 3)), use(theirs, uniform(2, 3)))


def test_pennylanes_own_errors_come_through():
    ours, _ = layers_for()
    with (
        warnings.catch_warnings(action="ignore"),
        pytest.raises(ValueError, match="length 3 or less"),
    ):
        values_and_gradients(ours, uniform(2, 5))


def layer_of(function, shapes=None, device="default.qubit", **options):
    return qstudy.TorchLayer(qml.QNode(function, qml.device(device), **options), shapes or {})


def assert_close(outputs, expected):
    torch.testing.assert_close(outputs, torch.tensor(expected), atol=1e-5, rtol=0)


@pytest.fixture(params=["best", "finite-diff"], ids=["traced", "on PennyLane"])
def either_way(request):
    """Makes layers that trace, and then layers that fall back."""
    with warnings.catch_warnings():
        if request.param != "best":
            warnings.simplefilter("ignore")
        yield partial(layer_of, diff_method=request.param)


def test_a_tuple_of_measurements_gives_a_column_for_each(either_way):
    def circuit(inputs):
        qml.AngleEmbedding(inputs, [0, 1])
        return qml.expval(qml.Z(0)), qml.expval(qml.Z(1))

    layer, inputs = either_way(circuit), torch.tensor([[0.3, 1.1], [0.4, 0.6]])
    expected = [[0.95534, 0.45360], [0.92106, 0.82534]]
    assert_close(layer(inputs), expected)
    assert_close(layer(inputs[0]), expected[0])
    assert_close(layer(inputs[None]), [expected])


def test_integer_inputs_are_real_numbers(either_way):
    def circuit(inputs, turn):
        qml.AmplitudeEmbedding(inputs, [0, 1], normalize=True)
        qml.RY(turn, 2)
        return [qml.expval(qml.Z(wire)) for wire in range(3)]

    layer = either_way(circuit, {"turn": 1})
    torch.nn.init.constant_(layer.turn, 0.3)
    assert_close(layer(torch.tensor([[1, 2, 2, 4]])), [[-0.6, -0.6, 0.95534]])
    assert_close(layer(torch.tensor([True, False, False, False])), [1, 1, 0.95534])


def test_a_circuit_in_which_no_gate_reads_a_tensor(either_way):
    def circuit(inputs):
        qml.RY(0.3, 0)
        return [qml.expval(qml.Z(0)), qml.expval(qml.X(0))]

    assert_close(either_way(circuit)(torch.ones(1)), [0.95534, 0.29552])
    assert_close(either_way(circuit)(torch.ones(3, 1)), [[0.95534, 0.29552]] * 3)


def rotation(inputs, turn):
    qml.RX(inputs[..., 0] * turn, 0)
    return qml.expval(qml.Z(0))


@pytest.mark.parametrize("device", ["default.qubit", "lightning.qubit"])
def test_a_layer_is_copied_and_saved_after_a_call(either_way, device):
    layer, inputs = either_way(rotation, {"turn": 1}, device), uniform(1)
    layer(inputs).backward()
    torch.testing.assert_close(copy.deepcopy(layer)(inputs), layer(inputs))
    torch.save(layer, io.BytesIO())


def test_half_precision_and_empty_batches():
    layer = layer_of(rotation, {"turn": 1})
    inputs = torch.tensor([[0.5]], dtype=torch.bfloat16)
    torch.testing.assert_close(layer(inputs), (0.5 * layer.turn).cos()[None].bfloat16())
    assert layer(torch.ones(0, 1)).shape == (0,)


def test_errors_are_at_hand_straight_after_the_import():
    subprocess.run([sys.executable, "-c", "import qstudy; qstudy.errors.TraceError"], check=True)


@pytest.mark.parametrize("bits", [lambda x: x, lambda x: x > 0.5, lambda x: [*x.long()]])
def test_basis_embedding(bits):
    ours, theirs = layers_for(lambda x: qml.BasisEmbedding(bits(x), WIRES))
    for row in torch.tensor([[1, 0, 1], [0, 1, 1]]).double():
        assert_layers_agree(ours, theirs, row)


def test_basis_embedding_takes_a_batch_and_nothing_but_bits():
    ours, theirs = layers_for(lambda x: qml.BasisEmbedding(x, WIRES))
    rows = torch.tensor([[1, 0, 1], [0, 1, 1], [0, 0, 0]])
    torch.testing.assert_close(ours(rows), torch.stack([theirs(row) for row in rows.double()]))
    with pytest.raises(ValueError, match="0s and 1s"):
        ours(2 * rows)


def test_a_threshold_is_met_as_in_float32():
    def circuit(inputs):
        qml.RX(torch.where(inputs > 0.1, 1.0, 0.0)[..., 0] + (10 * inputs[..., 1]).floor(), 0)
        return qml.expval(qml.Z(0))

    assert_close(layer_of(circuit)(torch.tensor([[0.1, 0.7]])), [math.cos(7)])


def test_a_circuit_with_a_domain_of_its_own_is_checked_on_its_inputs():
    assert_layers_agree(*layers_for(lambda x: angles((x - 2).log())), uniform(4, 3, low=3, high=4))


CHOICES = [
    lambda a, b: torch.where(a >= b, a, b * b),
    lambda a, b: torch.where((a > 0) | (b == 0.5), a.detach(), b),
    lambda a, b: torch.where(a > 0, a.abs().sqrt(), b.trunc()),
    lambda a, b: a * (a != b) + (b <= 0.5).double(),
    lambda a, b: (2 * a).round() + b.sign() * b.ceil(),
]


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from(CHOICES), min_size=1, max_size=3),
    st.tuples(*[st.sampled_from([-1.25, -0.5, 0.25, 0.5, 0.75, 2.0])] * 2),
)
def test_choices_at_ties_and_thresholds(steps, row):
    def angle(inputs):
        a, b = inputs.unbind(-1)
        for step in steps:
            a, b = b, step(a, b)
        return b + 0 * a

    def circuit(inputs):
        qml.RX(angle(inputs), 0)
        return qml.expval(qml.Z(0))

    inputs = torch.tensor([row], dtype=torch.float64, requires_grad=True)
    expected = angle(inputs).cos()
    (slopes,) = torch.autograd.grad(expected, inputs)
    gate_list = trace(circuit, 2, {}).circuit
    simulator = Simulator(gate_list)
    done = simulator.forward([row], [])
    assert done.outputs.item() == pytest.approx(expected.item())
    if slopes.isfinite().all():
        assert simulator.backward(done, 1)[0] == pytest.approx(slopes.numpy())
    values = node_values(gate_list, inputs, torch.empty(0))
    torch.testing.assert_close(values[gate_list.gates[0].angle], angle(inputs))
