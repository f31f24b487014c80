"""Studies under conditions: their plan, their tests, the optimisers and the cost on a device."""

import numpy as np
import pennylane as qml
import pytest
from qstudy.circuits.loading import checked_trace
from qstudy.config.conditions import Condition
from qstudy.core.hdf5 import load_arrays
from qstudy.core.records import read_record
from qstudy.errors import QStudyError
from qstudy.metrics.gradient_variance import summed_output_gradients
from qstudy.models.natural_gradient import REGULARISATION, NaturalGradient
from qstudy.models.spsa import perturbed_gradients
from qstudy.models.stored import StoredModel
from qstudy.simulator.conditions import simulator_for
from qstudy.studies.config import validate
from qstudy.studies.supervised.testing_job import run_tests
from qstudy.studies.supervised.training_job import train
from tasks import gate_list, prepare, results, trained

CONDITIONS = {"noisy": {"depolarizing": 0.01}, "few": {"shots": [4, 64]}}


def study_with(conditions=CONDITIONS, **keys):
    own = {"kind": "classify", "dataset": "digits", "models": "enc_angle", "seeds": 1, **keys}
    return validate({"conditions": conditions, "studies": {"s": own}}).all_studies["s"]


def test_a_test_condition_changes_no_training():
    plain, tested = study_with(), study_with(test_under=["noisy", "few"])
    key = plain.runs[0].folder
    assert plain.train_model(key) == tested.train_model(key)
    assert tested.axes["test_under"] == ["noisy", "few-4", "few-64"]
    assert tested.resolved["curves"] == {
        "few": {"key": "shots", "values": {"few-4": 4, "few-64": 64}}
    }
    assert "train_under" not in tested.axes and "conditions" not in plain.resolved


def test_a_classical_model_is_trained_and_tested_once():
    study = study_with(train_under=["exact", "noisy"], test_under=["exact", "noisy"])
    key = study.runs[0].folder.removesuffix("/tested-exact").replace("exact", "noisy")
    assert study.train_model(key).settings["job"]["condition"]["depolarizing"] == 0.01
    assert [own is None for _, own in study.test_model(key).settings["conditions"]] == [False, True]
    key = key.replace("enc_angle", "no_circuit")
    assert study.train_model(key).script == "copy_run"
    assert all(own is None for _, own in study.test_model(key).settings["conditions"])


@pytest.mark.parametrize(
    ("conditions", "keys", "message"),
    [
        (CONDITIONS, {"test_under": "nosy"}, "test_under: unknown condition 'nosy'; did you mean"),
        (CONDITIONS, {"train_under": "noisy", "simulator": "default.qubit"}, "own simulator"),
        ({"a": {"shots": [1, 2], "readout": [0, 0.1]}}, {}, "a.readout: shots is a list already"),
        ({"a": {"shots": [1, 1]}}, {}, "a.shots: a value is listed twice"),
        ({"a": {"depolarizing": {"two_qubit": [0.1, 2]}}}, {}, "conditions.a.depolarizing"),
        ({"a": {"depolarising": 0.1}}, {}, "did you mean 'depolarizing'"),
        ({"a": {"shots": [1, 2]}, "a-1": {}}, {}, "a-1 is taken"),
        ({"exact": {"shots": 1}}, {}, "exact is taken"),
    ],
)
def test_faults(conditions, keys, message):
    with pytest.raises(QStudyError, match=message):
        study_with(conditions, **keys)


def test_a_trained_run_is_tested_under_other_conditions(tmp_path):
    job = prepare(tmp_path, circuit=gate_list("enc_angle"), epochs=3)
    train(*job, "code")
    (own,), inputs = results(job[-1]), {name: paths[0] for name, paths in job[-1].items()}
    conditions = {
        "same": None,
        "exact": Condition(),
        "mixed": Condition(depolarizing=0.75),
        "few": Condition(shots=1),
    }
    files = {"record": "run.json", "test": "test.h5"}
    outputs = {key: [tmp_path / name / file for name in conditions] for key, file in files.items()}
    run_tests(job[0][0], conditions, inputs, outputs)
    same, exact, mixed, few = (load_arrays(path)["scores"] for path in outputs["test"])
    assert np.array_equal(same, own.test["scores"]) and np.array_equal(exact, same)
    np.testing.assert_allclose(
        mixed, np.broadcast_to(own.weights["head.bias"], mixed.shape), atol=1e-6
    )
    records = [read_record(path) for path in outputs["record"]]
    assert records[1]["metrics"] == own.record["metrics"]
    assert records[3]["metrics"]["test_accuracy"] < own.record["metrics"]["test_accuracy"] - 0.1
    assert [record["run"]["test_under"] for record in records] == list(conditions)
    run_tests(job[0][0], {"few": conditions["few"]}, inputs, outputs)
    assert np.array_equal(load_arrays(outputs["test"][0])["scores"], few)

    # Two shifts for each of 16 weights, beside the circuit itself.
    rows = own.record["rows"]
    assert own.record["device_cost"]["device_circuits"] == 3 * (
        33 * rows["train"] + rows["validation"]
    )


@pytest.mark.parametrize(
    ("optimiser", "condition"),
    [("adam", {"shots": 32}), ("spsa", {"shots": 256}), ("qng", {"depolarizing": 0.01})],
)
def test_each_optimiser_trains_the_circuit(optimiser, condition):
    def function(inputs, weights):
        qml.RY(inputs[..., 0], 0)
        qml.RY(weights[0], 0)
        qml.BitFlip(0.01, 0)
        return qml.expval(qml.Z(0))

    values = np.random.default_rng(0).uniform(-1, 1, (200, 1))
    data = {"inputs": values, "labels": (values[:, 0] > 0).astype(int), "parts": np.zeros(200, int)}
    found = trained(
        dataset=data | {"classes": np.array(["a", "b"])},
        circuit=checked_trace(function, {"weights": (1,)}, 1),
        width=1,
        model={"head": "none"},
        protocol={"condition": Condition(**condition)},
        circuit_optimiser=optimiser,
        circuit_start=2.5,
        circuit_learning_rate=0.2,
        monitor="loss",
        epochs=12,
    )
    if not condition.get("shots"):  # a stored model runs as it was trained
        scores = StoredModel(found.model).predictor(found.test["circuit_inputs"])
        assert np.array_equal(scores, found.test["scores"])
    losses = found.record["history"]["train_loss"]
    assert losses[-1] < 0.8 * losses[0] and found.record["metrics"]["test_accuracy"] > 0.8


def test_spsa_estimates_the_gradient():
    runner, generator = simulator_for(gate_list("enc_angle", 2)), np.random.default_rng(0)
    inputs, weights = generator.normal(size=(2, 2)), generator.normal(size=8)
    direction = generator.normal(size=(2, 2))
    expected = runner.backward(runner.forward(inputs, weights), direction)
    draws = [
        perturbed_gradients(runner, inputs, weights, direction, True, 10**12, generator)
        for _ in range(3000)
    ]
    for found, gradient in zip(zip(*draws, strict=True), expected, strict=True):
        error = np.std(found, 0) / np.sqrt(len(found))
        assert (np.abs(np.mean(found, 0) - gradient) < 4 * error).all()
        assert np.abs(gradient).max() > 10 * error.max()


def test_the_natural_gradient_divides_by_pennylanes_metric():
    def function(inputs, weights):
        qml.RX(inputs[0], 0)
        qml.RX(inputs[1], 1)
        qml.RY(weights[0], 0)
        qml.CRX(weights[1], [0, 1])
        qml.RZ(weights[2], 1)
        return qml.expval(qml.Z(0))

    inputs, weights = np.array([[0.3, 1.1], [2.0, -0.4]]), qml.numpy.array([0.5, 1.2, -0.7])
    qnode = qml.QNode(function, qml.device("default.qubit"))
    metric = np.mean([qml.adjoint_metric_tensor(qnode)(row, weights) for row in inputs], 0)
    natural = NaturalGradient(checked_trace(function, {"weights": (3,)}, 2))
    step = natural(inputs, np.array(weights), np.array([1.0, 2, 3]))
    np.testing.assert_allclose((metric + REGULARISATION * np.eye(3)) @ step, [1, 2, 3])


def test_noise_shrinks_gradients_with_depth():
    def share(layers):
        circuit, noise = gate_list("enc_angle", 3, layers), Condition(depolarizing=0.05)
        noisy = summed_output_gradients(circuit, 20, condition=noise)
        return noisy.var(0).mean() / summed_output_gradients(circuit, 20).var(0).mean()

    assert share(6) < 0.1 * share(1) < 0.1
