import logging

import numpy as np
import pennylane as qml
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from qstudy import jobs
from qstudy.circuits.loading import gate_list_of
from qstudy.circuits.tracing import trace
from qstudy.config.circuits import BUILTIN_CIRCUITS
from qstudy.config.classify import Features, Split, Training
from qstudy.config.datasets import Digits
from qstudy.config.study import Run
from qstudy.data.digits import digits
from qstudy.data.features import extract_features, split_rows
from qstudy.data.store import load_arrays, save_arrays
from qstudy.errors import QStudyError
from qstudy.files import atomic
from qstudy.training.loop import Rows, fit
from qstudy.training.run import train_and_test
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

DIGITS = digits()


def features(count=4, dataset=DIGITS, seed=1, split=None, standardise=False):
    return extract_features(
        dataset, count, split or Split(), Features(standardise=standardise), seed
    )


@pytest.fixture(scope="module")
def qcnn():
    return gate_list_of(BUILTIN_CIRCUITS["qcnn"], 4, 1)


def test_the_configuration_knows_the_digits():
    assert DIGITS["inputs"].shape == (Digits.row_count, Digits.column_count)
    assert len(DIGITS["classes"]) == Digits.class_count


@settings(max_examples=20)
@given(st.floats(0.05, 0.45), st.floats(0.05, 0.45), st.integers(0, 2**32 - 1))
def test_a_split_is_a_stratified_partition(validation, test, seed):
    labels, split = DIGITS["labels"], Split(validation=validation, test=test)
    parts = split_rows(labels, split, seed)
    assert sorted(np.concatenate([*parts.values()])) == [*range(len(labels))]
    assert {name: len(rows) for name, rows in parts.items()} == split.sizes(len(labels))
    for rows in parts.values():
        expected = np.bincount(labels) * len(rows) / len(labels)
        assert np.abs(np.bincount(labels[rows]) - expected).max() < 2


@pytest.mark.parametrize("standardise", [False, True])
def test_features_match_a_pipeline_fitted_on_train(standardise):
    ours = features(6, standardise=standardise)
    angles = MinMaxScaler((-np.pi / 2, np.pi / 2), clip=True)
    pipeline = make_pipeline(
        StandardScaler(with_std=standardise), PCA(6, svd_solver="full"), angles
    )
    pipeline.fit(DIGITS["inputs"][ours["train_rows"]])
    expected = pipeline.transform(DIGITS["inputs"][ours["test_rows"]])
    np.testing.assert_allclose(ours["test_features"], expected, atol=1e-9)


def test_test_rows_reach_nothing_that_is_fitted(qcnn):
    clean = features(standardise=True)
    inputs = DIGITS["inputs"].copy()
    inputs[clean["test_rows"]] = 1000
    spoilt = features(dataset=DIGITS | {"inputs": inputs}, standardise=True)
    first, second = (
        train_and_test(Run("qcnn", 4, 1, 1), qcnn, data, Training(epochs=3))
        for data in (clean, spoilt)
    )
    np.testing.assert_equal(first.weights, second.weights)
    assert first.record["metrics"]["test_accuracy"] > 2 * second.record["metrics"]["test_accuracy"]


def test_more_features_than_the_data_span():
    with pytest.raises(QStudyError, match="takes 64 features, but the training rows span"):
        features(64)


def test_the_same_seed_gives_the_same_run(qcnn):
    runs = [
        train_and_test(Run("qcnn", 4, 1, seed), qcnn, features(), Training(epochs=2)).record
        for seed in (1, 1, 2)
    ]
    assert runs[0] == runs[1]
    assert runs[0]["history"] != runs[2]["history"]


@pytest.mark.parametrize("backend", ["default.qubit", "lightning.qubit"])
def test_pennylanes_devices_give_the_same_run(qcnn, backend):
    small = {name: array[:24] for name, array in features().items()}
    ours, theirs = (
        train_and_test(
            Run("qcnn", 4, 1, 1), qcnn, small, Training(epochs=2, batch_size=8), name, "float64"
        ).record
        for name in ("qstudy", backend)
    )
    assert theirs["metrics"] == pytest.approx(ours["metrics"], abs=1e-7)
    assert theirs["test"] == ours["test"]


def test_the_linear_baseline_is_as_good_as_logistic_regression():
    data = features(8)
    record = train_and_test(Run("linear", 8, 1, 1), None, data, Training()).record
    reference = LogisticRegression(C=100, max_iter=1000).fit(
        data["train_features"], data["train_labels"]
    )
    score = reference.score(data["test_features"], data["test_labels"])
    assert record["metrics"]["test_accuracy"] == pytest.approx(score, abs=0.02)


def fit_linear(outputs=10, **settings):
    data, model = features(), torch.nn.Linear(4, outputs).double()
    train, validation = (
        Rows(torch.tensor(data[f"{part}_features"]), torch.tensor(data[f"{part}_labels"]))
        for part in ("train", "validation")
    )
    batches = []
    model.register_forward_pre_hook(lambda _, inputs: batches.append(inputs[0]))
    optimiser = torch.optim.Adam(model.parameters(), lr=1)
    history, best = fit(model, optimiser, train, validation, Training(**settings), 1, "toy")
    accuracy = (model(validation.features).argmax(1) == validation.labels).double().mean().item()
    return history, best, accuracy, torch.cat(batches)


def test_training_stops_early_and_returns_to_the_best_epoch():
    history, best, accuracy, _ = fit_linear(patience=3)
    assert best == max(history, key=lambda epoch: epoch.validation_accuracy)
    assert (len(history), accuracy) == (best.epoch + 3, pytest.approx(best.validation_accuracy))


def test_models_of_one_seed_get_the_same_batches():
    assert torch.equal(fit_linear(10, epochs=2)[-1], fit_linear(99, epochs=2)[-1])


def test_long_runs_show_progress(monkeypatch, caplog):
    monkeypatch.setattr(jobs, "SECONDS_BETWEEN_PROGRESS_LINES", 0)
    with caplog.at_level(logging.INFO, "qstudy"):
        fit_linear(epochs=2)
    assert "toy: epoch 2 of 2, loss" in caplog.text


def test_the_starting_weights_are_saved_with_the_trained_ones(qcnn):
    weights = train_and_test(Run("qcnn", 4, 1, 7), qcnn, features(), Training(epochs=1)).weights
    start = torch.randn(qcnn.weight_count, generator=torch.Generator().manual_seed(7)).numpy()
    np.testing.assert_array_equal(weights["circuit.start"], start)
    assert not np.allclose(weights["circuit.weights"], start)


def test_a_nan_loss_stops_the_run():
    def circuit(inputs):
        qml.RX(torch.arcsin(inputs[0]), 0)
        return qml.expval(qml.Z(0))

    with pytest.raises(QStudyError, match="loss is nan in epoch 1"):
        train_and_test(Run("mine", 4, 1, 1), trace(circuit, 4, {}).circuit, features(), Training())


def test_arrays_survive_their_file(tmp_path):
    arrays = {"classes": np.array(["é", "<b>"]), "inputs": np.eye(2)}
    save_arrays(tmp_path / "a.h5", arrays)
    np.testing.assert_equal(load_arrays(tmp_path / "a.h5"), arrays)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "a") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
