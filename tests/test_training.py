"""The loop, the search and the built-in models."""

import logging
import math

import numpy as np
import pennylane as qml
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from qstudy.config.training import Training
from qstudy.core import progress
from qstudy.errors import QStudyError
from qstudy.models import circuit_layers
from qstudy.models.blueprint import Blueprint, Setup
from qstudy.models.front_ends import joint_front_end
from qstudy.models.learners import learner_for
from qstudy.simulator.runner import Simulator
from qstudy.tasks import task_for
from qstudy.tracing.from_pennylane import trace
from qstudy.tracing.on_pennylane import on_pennylane
from qstudy.training import rows
from qstudy.training.early_stopping import EarlyStopping
from qstudy.training.learner import Member, Objective
from qstudy.training.loop import Loop
from qstudy.training.rows import Rows
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from tasks import DIGITS, IMAGES, features, gate_list, trained
from torch import nn

ACCURACY = Objective(task_for("classify"), "accuracy")
DOUBLE = {"precision": "float64"}


def learner(kind="circuit", circuit="qcnn", training=None, **blueprint):
    own = {"classes": [*"abc"], "width": 4, **DOUBLE} | blueprint
    gates = gate_list(circuit, own["width"]) if kind in ("circuit", "frozen") else None
    return learner_for(Blueprint(kind=kind, circuit=gates, **own), Setup(training or {}))


def random_rows(count, seed=0, width=4, shape=None):
    draw = np.random.default_rng(seed)
    return Rows(draw.normal(size=(count, *(shape or [width]))), draw.integers(3, size=count))


def fitted(own, *members, objective=ACCURACY):
    return [fit for _, fit in sorted(own.fit(members, objective), key=lambda pair: pair[0])]


@pytest.mark.parametrize(
    ("kind", "dataset"), [("circuit", DIGITS), ("circuit", IMAGES), ("all_columns", DIGITS)]
)
def test_test_rows_reach_nothing_that_is_fitted_or_chosen(kind, dataset):
    options = {"epochs": 3, "learning_rate": [0.001, 0.05], "split": {"limits": {"train": 300}}}
    clean, inputs = trained(kind, dataset, **options), dataset["inputs"].copy()
    inputs[clean.test["rows"]] = 255
    spoilt = trained(kind, dataset | {"inputs": inputs}, **options)
    assert clean.record["tuning"] == spoilt.record["tuning"]
    for name in clean.model.keys() - {"weights.skops"}:  # whose archive holds dates
        np.testing.assert_equal(clean.model[name], spoilt.model[name])
    assert clean.record["metrics"]["test_accuracy"] > 2 * spoilt.record["metrics"]["test_accuracy"]


def test_the_same_seed_gives_the_same_run():
    before = torch.get_rng_state()
    runs = [trained(seed=seed, epochs=2, dropout=0.2).record for seed in (1, 1, 2)]
    assert runs[0] == runs[1]
    assert runs[0]["history"] != runs[2]["history"]
    assert torch.equal(before, torch.get_rng_state())


@settings(max_examples=12)
@given(
    st.sampled_from(["circuit", "frozen", "mlp"]),
    st.sampled_from(["float32", "float64"]),
    st.lists(
        st.tuples(
            st.sampled_from([0.01, 0.3]), st.sampled_from([0, 0.3]), *[st.integers(0, 2)] * 2
        ),
        min_size=2,
        max_size=5,
    ),
)
def test_a_member_of_a_stack_ends_bit_for_bit_as_it_does_alone(kind, precision, drawn):
    training = {"learning_rate": [0.01, 0.3], "dropout": [0, 0.3], "batch_size": 8, "plateau": 1}
    own = learner(kind, training=training | {"epochs": 6, "patience": 2}, precision=precision)
    folds = [random_rows(count, seed) for seed, count in enumerate([21, 17, 24, 9])]
    folds = [Rows(fold.inputs.astype(precision), fold.targets) for fold in folds]
    members = [
        Member({"learning_rate": rate, "dropout": dropout}, seed, folds[fold], folds[3])
        for rate, dropout, seed, fold in drawn
    ]
    for member, together in zip(members, fitted(own, *members), strict=True):
        (alone,) = fitted(own, member)
        assert together.history == alone.history
        np.testing.assert_equal(together.predictor.arrays(), alone.predictor.arrays())


def plain_forward(kind, weights, inputs):
    """The same model in PyTorch and PennyLane."""
    if kind == "mlp":
        hidden = (inputs @ weights["hidden.weight"].T + weights["hidden.bias"]).relu()
    else:
        circuit = gate_list("enc_angle")
        hidden = on_pennylane(circuit, "default.qubit", inputs[:, :4], weights["circuit.weights"])
    if kind == "attention":
        hidden = 4 * hidden.softmax(1) * inputs[:, 4:]
    return hidden @ weights["head.weight"].T + weights["head.bias"]


@pytest.mark.parametrize(
    ("kind", "loss", "is_balanced"),
    [
        ("mlp", "cross_entropy", True),
        ("mlp", "hinge", False),
        ("circuit", "squared_error", False),
        ("attention", "cross_entropy", False),
    ],
)
def test_training_equals_pytorchs_autograd_and_adam(kind, loss, is_balanced):
    training = {"epochs": 3, "batch_size": 99, "weight_decay": 0.1, "loss": loss}
    head = "attention" if kind == "attention" else "linear"
    own = learner("mlp" if kind == "mlp" else "circuit", "enc_angle", training, head=head)
    train = random_rows(20, width=8 if kind == "attention" else 4)
    objective = ACCURACY._replace(is_balanced=is_balanced)
    (fit,) = fitted(own, Member({}, 1, train), objective=objective)

    start = own.network({}).initialise(Training(), 1)
    weights = {name: torch.tensor(start.arrays[name], requires_grad=True) for name in start.rates}
    groups = [{"params": tensor, "lr": start.rates[name]} for name, tensor in weights.items()]
    optimiser, labels = torch.optim.Adam(groups, weight_decay=0.1), torch.tensor(train.targets)
    signs = 2 * nn.functional.one_hot(labels) - 1
    for reported in fit.history["train_loss"]:
        outputs = plain_forward(kind, weights, torch.tensor(train.inputs))
        shares = 1 / labels.bincount().double() if is_balanced else None
        value = {
            "cross_entropy": nn.functional.cross_entropy(outputs, labels, shares),
            "hinge": (1 - signs * outputs).relu().mean(),
            "squared_error": (outputs - signs).square().mean(),
        }[loss]
        assert value.item() == pytest.approx(reported, abs=1e-9)
        optimiser.zero_grad()
        value.backward()
        optimiser.step()
    for name, tensor in weights.items():
        np.testing.assert_allclose(fit.predictor.arrays()[name], tensor.detach(), atol=1e-7)


def test_a_cnns_steps_equal_pytorchs_adam_with_the_penalty_in_the_loss():
    training = {"epochs": 3, "learning_rate": 0.01, "kernel_penalty": 0.3, "weight_decay": 0.1}
    own, train = (
        learner("cnn", training=training, raw_shape=(10, 10, 1)),
        random_rows(9, shape=(10, 10, 1)),
    )
    (fit,) = fitted(own, Member({}, 1, train))
    start = own.network({}).initialise(Training(), 1, train)
    front_end, head = start.modules["front_end"], nn.Linear(64, 3).double()
    head.load_state_dict(
        {key: torch.tensor(start.arrays[f"head.{key}"]) for key in head.state_dict()}
    )
    model = nn.ModuleDict({"front_end": front_end, "head": head})
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=0.1)
    for _ in range(3):
        optimiser.zero_grad()
        penalty = sum(layer.weight.square().sum() for layer in front_end.convolutions)
        outputs = head(front_end(torch.tensor(train.inputs)))
        (
            nn.functional.cross_entropy(outputs, torch.tensor(train.targets)) + 0.3 * penalty
        ).backward()
        optimiser.step()
    for name, tensor in model.state_dict().items():
        np.testing.assert_allclose(fit.predictor.arrays()[name], tensor, atol=1e-7)


@pytest.mark.parametrize("backend", ["default.qubit", "lightning.qubit"])
def test_pennylanes_devices_give_the_same_run(backend):
    options = {"split": {"limits": dict.fromkeys(("train", "validation", "test"), 24)}, "epochs": 2}
    ours, theirs = (
        trained(protocol=DOUBLE | {"simulator": simulator}, batch_size=8, **options).record
        for simulator in ("qstudy", backend)
    )
    assert theirs["metrics"] == pytest.approx(ours["metrics"], abs=1e-7)
    assert theirs["test"] == ours["test"]


def test_the_linear_baseline_is_as_good_as_logistic_regression():
    data, record = features(8), trained("linear", width=8).record
    reference = LogisticRegression(alpha=0.01, max_iter=1000)
    reference.fit(data["train_features"], data["train_labels"])
    score = reference.score(data["test_features"], data["test_labels"])
    assert record["metrics"]["test_accuracy"] == pytest.approx(score, abs=0.025)


@pytest.mark.parametrize("classes", [[], [3, 8]])
@pytest.mark.parametrize(
    ("kind", "steps"),
    [
        ("logistic", [StandardScaler(), LogisticRegression(max_iter=2000)]),
        ("logistic_cos", [FunctionTransformer(np.cos), StandardScaler(), LogisticRegression()]),
        ("svm", [StandardScaler(), SVC()]),
    ],
)
def test_fitted_models_store_scikit_learns_decision_values(kind, steps, classes):
    data = features(classes=classes)
    reference = make_pipeline(*steps).fit(data["train_features"], data["train_labels"])
    values, ours = (
        reference.decision_function(data["test_features"]),
        trained(kind, split={"classes": classes}),
    )
    scores = ours.test["scores"]
    np.testing.assert_allclose(
        scores[:, 1] - scores[:, 0] if classes else scores, values, atol=1e-6
    )
    if classes:
        area = metrics.roc_auc_score(data["test_labels"], values)
        assert ours.record["metrics"]["test_roc_auc"] == pytest.approx(area)


@pytest.mark.parametrize("monitor", ["accuracy", "loss", "roc_auc"])
def test_training_stops_early_and_returns_to_the_best_epoch(monitor):
    own = learner("linear", training={"patience": 3, "learning_rate": 1, "monitor": monitor})
    validation = random_rows(30, 1)
    (fit,) = fitted(own, Member({}, 1, random_rows(50), validation))
    watched = np.array(fit.history[f"validation_{monitor}"]) * (-1 if monitor == "loss" else 1)
    assert fit.metrics["best_epoch"] == watched.argmax() + 1 == len(watched) - 3
    outputs = torch.tensor(fit.predictor(validation.inputs))
    loss = nn.functional.cross_entropy(outputs, torch.tensor(validation.targets))
    assert loss.item() == pytest.approx(fit.history["validation_loss"][watched.argmax()])


@given(
    st.lists(st.sampled_from([0.2, 0.5, 0.50001, 0.7, 0.9]), max_size=25),
    st.integers(1, 4),
    st.booleans(),
)
def test_the_plateau_schedule_is_pytorchs(scores, wait, on_loss):
    training = Training(plateau=wait, plateau_monitor="loss" if on_loss else "score")
    stopping, optimiser = EarlyStopping(training, ACCURACY), torch.optim.SGD([nn.Parameter()], lr=1)
    schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(
        optimiser, "min" if on_loss else "max", factor=0.5, patience=wait - 1, eps=0
    )
    for number, score in enumerate(scores, 1):
        stopping.add({"epoch": number, "validation_loss": score, "validation_accuracy": score})
        schedule.step(score)
        assert stopping.rate_factor == optimiser.param_groups[0]["lr"]


def test_the_joint_front_end_is_the_published_network():
    ours, images = joint_front_end((12, 9, 3), 8), torch.rand(5, 12, 9, 3)
    dense = nn.Linear(32 * 3 * 2, 8)
    weight = ours.dense.weight.view(8, 3, 2, 32).permute(0, 3, 1, 2).flatten(1)
    dense.load_state_dict({"weight": weight, "bias": ours.dense.bias})
    stages = [(convolution, nn.ReLU(), nn.MaxPool2d(2)) for convolution in ours.convolutions]
    plain = nn.Sequential(*stages[0], *stages[1], nn.Flatten(), dense, nn.Tanh())
    torch.testing.assert_close(ours(images), plain(images.permute(0, 3, 1, 2).contiguous()))


@pytest.mark.parametrize(
    ("kind", "circuit", "width", "classes", "count"),
    [
        ("cnn", None, 4, 10, 56_714),
        ("mlp", None, 4, 10, 490),
        ("baseline", None, 8, 2, 18),
        ("attention", None, 8, 2, 306),
        ("circuit", "enc_angle", 8, 2, 32 + 18),
        ("circuit", "enc_dense", 8, 2, 16 + 10),
    ],
)
def test_models_have_their_published_sizes(kind, circuit, width, classes, count):
    own = learner(kind, circuit, width=width, classes=["c"] * classes, raw_shape=(28, 28, 1))
    assert own.network({}).initialise(Training(), 1).count() == count


def test_quantum_attention_weights_the_unscaled_features():
    circuit, data = gate_list("enc_angle"), features()
    found = trained(circuit=circuit, model={"head": "attention"}, protocol=DOUBLE, epochs=1)
    odds = np.exp(Simulator(circuit)(data["test_features"], found.weights["circuit.weights"]))
    weighted = 4 * odds / odds.sum(1, keepdims=True) * data["test_components"]
    expected = weighted @ found.weights["head.weight"].T + found.weights["head.bias"]
    np.testing.assert_allclose(found.test["scores"], expected)


def test_models_of_one_seed_share_the_front_ends_start_and_the_batches(monkeypatch):
    seen, step = [], Loop.step

    def watched(loop, batches):
        if not seen[-1]:
            start = loop._trainees[0].weights.copy()
            seen[-1] |= {name: start[name] for name in start if name.startswith("front_end")}
        seen[-1][len(seen[-1])] = batches.copy()
        step(loop, batches)

    monkeypatch.setattr(Loop, "step", watched)
    for kind in ("circuit", "no_entanglement", "frozen", "no_circuit"):
        seen.append({})
        trained(kind, IMAGES, epochs=2, dropout=0.5 if kind == "frozen" else 0)
    np.testing.assert_equal(seen[1:], seen[:1] * 3)


def test_a_frozen_circuits_outputs_are_computed_once(monkeypatch):
    simulated, forward = [], circuit_layers.Circuit.forward

    def counted(layer, inputs, stack):
        simulated.append(inputs.shape[0] * inputs.shape[1])
        return forward(layer, inputs, stack)

    monkeypatch.setattr(circuit_layers.Circuit, "forward", counted)
    trained("frozen", epochs=3, learning_rate=[0.01, 0.1])
    assert sum(simulated) == len(DIGITS["labels"])


def test_a_list_of_settings_gives_the_run_that_is_best_on_validation():
    rates = [1e-5, 0.05, 1e-4]
    tuned = trained(epochs=2, learning_rate=rates)
    singles = [trained(epochs=2, learning_rate=rate) for rate in rates]
    assert [(one["validation_accuracy"], one["chosen"]) for one in tuned.record["tuning"]] == [
        (single.record["metrics"]["validation_accuracy"], single is singles[1])
        for single in singles
    ]
    np.testing.assert_equal(tuned.weights, singles[1].weights)
    tries = trained("svm", protocol={"budget": 3}).record["tuning"]
    assert [one["C"] for one in tries] == pytest.approx([10**-0.5, 1, 10**0.5])


def test_images_on_disk_train_as_those_in_memory(monkeypatch):
    in_memory = trained(dataset=IMAGES, epochs=2)
    monkeypatch.setattr(rows, "IN_MEMORY_BYTES", 0)
    np.testing.assert_equal(trained(dataset=IMAGES, epochs=2), in_memory)
    train = IMAGES["inputs"][features(limits={"train": 300})["train_rows"]]
    assert in_memory.weights["front_end.deviation"] == pytest.approx(train.std())


@pytest.mark.parametrize(("rate", "is_saturated"), [(None, False), (0.001, True)])
def test_the_default_rate_keeps_the_front_end_alive_on_large_images(rate, is_saturated):
    large = IMAGES | {
        "inputs": IMAGES["inputs"][:400].repeat(8, 1).repeat(8, 2),
        "labels": DIGITS["labels"][:400],
    }
    result = trained(dataset=large, epochs=1, batch_size=16, front_end_learning_rate=rate)
    assert (np.mean(np.abs(result.test["circuit_inputs"]) > 0.99) > 0.5) == is_saturated


def test_long_runs_show_progress(monkeypatch, caplog):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_PROGRESS_LINES", 0)
    with caplog.at_level(logging.INFO, "qstudy"):
        trained("linear", epochs=2)
    assert "model (seed 1, qubits 4, layers 1): epoch 2 of 2, at most" in caplog.text


@pytest.mark.parametrize(
    ("begin", "mean", "deviation"),
    [
        *[("normal", 0, 1), ("small", 0, 0.1), ("zero", 0, 0), ("ones", 1, 0), (0.5, 0.5, 0)],
        ("uniform", math.pi, math.pi / 3**0.5),
    ],
)
def test_the_starting_weights_are_saved_with_the_trained_ones(begin, mean, deviation):
    weights = trained(epochs=1, circuit_start=begin).weights
    first = weights["circuit.start"]
    assert (first.mean(), first.std()) == pytest.approx((mean, deviation), abs=0.3 * deviation)
    assert not np.allclose(weights["circuit.weights"], first)


def test_a_nan_loss_stops_the_run():
    def circuit(inputs):
        qml.RX(torch.arcsin(inputs[0]), 0)
        return qml.expval(qml.Z(0))

    with pytest.raises(QStudyError, match="loss is nan in epoch 1"):
        trained(circuit=trace(circuit, 4, {}).circuit)
