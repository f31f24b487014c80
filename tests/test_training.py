import logging
import math

import numpy as np
import pennylane as qml
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from qstudy.config.models import Model
from qstudy.config.training import Training
from qstudy.core import progress
from qstudy.errors import QStudyError
from qstudy.metrics import meyer_wallach
from qstudy.simulator.runner import Simulator
from qstudy.tracing.from_pennylane import trace
from qstudy.training import rows
from qstudy.training.course import Course, Epoch
from qstudy.training.front_ends import joint_front_end
from qstudy.training.models import build
from qstudy.training.networks import rows_of, start
from qstudy.training.run import train_and_test
from qstudy.training.scores import classification_scores
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from tasks import DIGITS, IMAGES, features, gate_list, task
from torch import nn


def started(own, **settings):
    return start(own, Training(**settings), rows_of(own, "train"))


@pytest.mark.parametrize("as_images", [False, True])
def test_test_rows_reach_nothing_that_is_fitted_or_chosen(as_images):
    def run(dataset):
        given = {"images": dataset} if as_images else {"parts": features(dataset=dataset)}
        return train_and_test(task(**given, epochs=3, learning_rate=[0.001, 0.05]))

    dataset = IMAGES if as_images else DIGITS
    clean, inputs = run(dataset), dataset["inputs"].copy()
    inputs[clean.test["rows"]] = 255
    spoilt = run(dataset | {"inputs": inputs})
    np.testing.assert_equal(clean.weights, spoilt.weights)
    assert clean.record["metrics"]["test_accuracy"] > 2 * spoilt.record["metrics"]["test_accuracy"]


def test_the_same_seed_gives_the_same_run():
    runs = [train_and_test(task(seed=seed, epochs=2, dropout=0.2)).record for seed in (1, 1, 2)]
    assert runs[0] == runs[1]
    assert runs[0]["history"] != runs[2]["history"]


@pytest.mark.parametrize("backend", ["default.qubit", "lightning.qubit"])
def test_pennylanes_devices_give_the_same_run(backend):
    parts = features(limits=dict.fromkeys(("train", "validation", "test"), 24))
    small = task(parts=parts, precision="float64", epochs=2, batch_size=8)
    ours, theirs = (train_and_test(small._replace(simulator=s)).record for s in ("qstudy", backend))
    assert theirs["metrics"] == pytest.approx(ours["metrics"], abs=1e-7)
    assert theirs["test"] == ours["test"]


def test_the_linear_baseline_is_as_good_as_logistic_regression():
    data = features(8)
    record = train_and_test(task("linear", data)).record
    reference = LogisticRegression(C=100, max_iter=1000)
    reference.fit(data["train_features"], data["train_labels"])
    score = reference.score(data["test_features"], data["test_labels"])
    assert record["metrics"]["test_accuracy"] == pytest.approx(score, abs=0.025)


@pytest.mark.parametrize("classes", [[], [3, 8], [1, 7, 9]])
@pytest.mark.parametrize(
    ("kind", "steps"),
    [
        ("logistic", [StandardScaler(), LogisticRegression(max_iter=2000)]),
        ("logistic_cos", [FunctionTransformer(np.cos), StandardScaler(), LogisticRegression()]),
        ("svm", [StandardScaler(), SVC()]),
    ],
)
def test_fitted_models_predict_from_arrays_as_scikit_learn_does(kind, steps, classes):
    data = features(classes=classes)
    reference = make_pipeline(*steps).fit(data["train_features"], data["train_labels"])
    ours = train_and_test(task(kind, data)).record["test"]["prediction"]
    assert ours == reference.predict(data["test_features"]).tolist()


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=30))
def test_scores_match_scikit_learn(pairs):
    labels, predictions = np.array(pairs).T
    expected = metrics.precision_recall_fscore_support(
        labels, predictions, average="weighted", zero_division=0
    )
    accuracy, *ours = classification_scores(labels, predictions).values()
    assert (accuracy, *ours) == pytest.approx((np.mean(labels == predictions), *expected[:3]))


@pytest.mark.parametrize("monitor", ["accuracy", "loss"])
def test_training_stops_early_and_returns_to_the_best_epoch(monitor):
    own = task("linear")
    fit = started(own, patience=3, learning_rate=1, monitor=monitor)
    validation = rows_of(own, "validation")
    course = fit.run(rows_of(own, "train"), validation)
    assert course.best == max(course.history, key=lambda epoch: epoch.score(monitor))
    assert len(course.history) == course.best.epoch + 3
    loss = nn.functional.cross_entropy(fit.model(validation.inputs), validation.labels)
    assert loss.item() == course.best.validation_loss


@given(
    st.lists(st.sampled_from([0.2, 0.5, 0.50001, 0.7, 0.9]), max_size=25),
    st.integers(1, 4),
    st.booleans(),
)
def test_the_plateau_schedule_is_pytorchs(scores, wait, on_loss):
    course = Course(Training(plateau=wait, plateau_monitor="loss" if on_loss else "accuracy"))
    optimiser = torch.optim.SGD([nn.Parameter()], lr=1)
    schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(
        optimiser, "min" if on_loss else "max", factor=0.5, patience=wait - 1, eps=0
    )
    for number, score in enumerate(scores, 1):
        course.add(Epoch(number, 0, score, score, 0, 1))
        schedule.step(score)
        assert course.rate_factor == optimiser.param_groups[0]["lr"]


def test_steps_equal_pytorchs_adam_with_the_penalty_in_the_loss():
    own = task("cnn", images=IMAGES, precision="float64")
    fit, plain = (
        started(own, learning_rate=0.01, kernel_penalty=0.3, weight_decay=0.1) for _ in "ab"
    )
    fit.course.rate_factor = 0.5
    optimiser = torch.optim.Adam(plain.model.parameters(), lr=0.005, weight_decay=0.1)
    images, labels = rows_of(own, "train")
    for _ in range(3):
        fit.step(images, labels)
        optimiser.zero_grad()
        penalty = sum(c.weight.square().sum() for c in plain.model.front_end.convolutions)
        (nn.functional.cross_entropy(plain.model(images), labels) + 0.3 * penalty).backward()
        optimiser.step()
    torch.testing.assert_close(fit.model.state_dict(), plain.model.state_dict())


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
    changes = {"model": Model(kind=kind), "width": width, "classes": ["c"] * classes}
    changes |= {"input_shape": (28, 28, 1), "circuit": circuit and gate_list(circuit, width)}
    network = build(task().blueprint.model_copy(update=changes), Training())
    assert sum(weight.numel() for weight in network.parameters()) == count


def test_quantum_attention_weights_the_unscaled_features():
    circuit, model = gate_list("enc_angle"), Model(kind="circuit", circuit="c", head="attention")
    own = task(circuit=circuit, precision="float64")
    own = own._replace(blueprint=own.blueprint.model_copy(update={"model": model}))
    layer, parts = started(own).model.circuit, own.parts
    odds = np.exp(Simulator(circuit)(parts["test_features"], layer.weights.detach().numpy()))
    expected = 4 * odds / odds.sum(1, keepdims=True) * parts["test_components"]
    np.testing.assert_allclose(layer(rows_of(own, "test").inputs).detach(), expected)


def test_models_of_one_seed_share_the_front_ends_start_and_the_batches():
    seen = []
    for kind in ("circuit", "no_entanglement", "frozen", "no_circuit"):
        own = task(kind, images=IMAGES)
        fit, batches = started(own, epochs=2, dropout=0.5 * (kind == "frozen")), []
        seen.append({k: v.clone() for k, v in fit.model.front_end.state_dict().items()})
        fit.model.register_forward_pre_hook(lambda _, inputs, to=batches: to.append(inputs[0]))
        fit.run(rows_of(own, "train"), rows_of(own, "validation"))
        seen[-1]["batches"] = torch.cat(batches)
    torch.testing.assert_close(seen[1:], seen[:1] * 3, rtol=0, atol=0)


@pytest.mark.parametrize("begin", ["zero", "normal"])
def test_a_frozen_circuit_is_random_and_stays_so(begin):
    result = train_and_test(task("frozen", images=IMAGES, epochs=3, circuit_start=begin))
    np.testing.assert_array_equal(
        result.weights["circuit.weights"], result.weights["circuit.start"]
    )
    assert result.weights["circuit.weights"].std() > 0.5
    assert result.record["metrics"]["circuit_weights"] == 0
    assert result.record["metrics"]["test_accuracy"] > 0.3


@pytest.mark.parametrize("name", ["qcnn", "strongly_entangling", "enc_iqp"])
def test_the_control_without_entanglement_has_none(name):
    whole, draw = gate_list(name), np.random.default_rng(0).normal
    control = task("no_entanglement", circuit=whole).blueprint.circuit
    arguments = draw(size=(5, 4)), draw(size=whole.weight_count)
    assert meyer_wallach(Simulator(control).states(*arguments)).max() < 1e-12
    assert meyer_wallach(Simulator(whole).states(*arguments)).min() > 0.01


def test_a_list_of_settings_gives_the_run_that_is_best_on_validation():
    rates = [1e-5, 0.05, 1e-4]
    tuned = train_and_test(task(epochs=2, learning_rate=rates))
    singles = [train_and_test(task(epochs=2, learning_rate=rate)) for rate in rates]
    assert [(one["validation_accuracy"], one["chosen"]) for one in tuned.record["tuning"]] == [
        (single.record["metrics"]["validation_accuracy"], single is singles[1])
        for single in singles
    ]
    np.testing.assert_equal(tuned.weights, singles[1].weights)
    tries = train_and_test(task("svm")._replace(budget=3)).record["tuning"]
    assert [one["C"] for one in tries] == pytest.approx([10**-0.5, 1, 10**0.5])


def test_images_on_disk_train_as_those_in_memory(monkeypatch):
    in_memory = train_and_test(task(images=IMAGES, epochs=2))
    monkeypatch.setattr(rows, "IN_MEMORY_BYTES", 0)
    np.testing.assert_equal(train_and_test(task(images=IMAGES, epochs=2)), in_memory)
    train = IMAGES["inputs"][task(images=IMAGES).parts["train_rows"]]
    assert in_memory.weights["front_end.deviation"] == pytest.approx(train.std())


@pytest.mark.parametrize(("rate", "is_saturated"), [(None, False), (0.001, True)])
def test_the_default_rate_keeps_the_front_end_alive_on_large_images(rate, is_saturated):
    large = IMAGES | {
        "inputs": IMAGES["inputs"][:400].repeat(8, 1).repeat(8, 2),
        "labels": DIGITS["labels"][:400],
    }
    result = train_and_test(
        task(images=large, epochs=1, batch_size=16, front_end_learning_rate=rate)
    )
    assert (np.mean(np.abs(result.test["circuit_inputs"]) > 0.99) > 0.5) == is_saturated


def test_long_runs_show_progress(monkeypatch, caplog):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_PROGRESS_LINES", 0)
    with caplog.at_level(logging.INFO, "qstudy"):
        train_and_test(task("linear", epochs=2))
    assert "model: epoch 2 of 2, loss" in caplog.text


@pytest.mark.parametrize(
    ("begin", "mean", "deviation"),
    [("normal", 0, 1), ("small", 0, 0.1), ("zero", 0, 0), ("uniform", math.pi, math.pi / 3**0.5)],
)
def test_the_starting_weights_are_saved_with_the_trained_ones(begin, mean, deviation):
    weights = train_and_test(task(epochs=1, circuit_start=begin)).weights
    first = weights["circuit.start"]
    assert (first.mean(), first.std()) == pytest.approx((mean, deviation), abs=0.3 * deviation)
    assert not np.allclose(weights["circuit.weights"], first)


def test_a_nan_loss_stops_the_run():
    def circuit(inputs):
        qml.RX(torch.arcsin(inputs[0]), 0)
        return qml.expval(qml.Z(0))

    with pytest.raises(QStudyError, match="loss is nan in epoch 1"):
        train_and_test(task(circuit=trace(circuit, 4, {}).circuit))
