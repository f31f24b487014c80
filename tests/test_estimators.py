"""The scikit-learn estimators."""

import pickle
import random

import numpy as np
import pennylane as qml
import pytest
import torch
from qiskit.circuit.library import real_amplitudes, z_feature_map
from qstudy import QuantumClassifier, QuantumRegressor
from qstudy.errors import QStudyError
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_iris, make_moons
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

X, Y = make_moons(120, noise=0.1, random_state=0)
SMALL = {"qubits": 2, "layers": 1, "epochs": 8}
AS_ANGLES = {"standardise": False, "reducer": "none", "scaling": "none"}
AXIS, BUILT = "Y", []


def build(qubits, layers):
    BUILT.append(layers)

    def circuit(inputs, scale, turns):
        qml.AngleEmbedding(scale * inputs, range(qubits), rotation=AXIS)
        qml.StronglyEntanglingLayers(turns, range(qubits))
        return qml.expval(qml.Z(0))

    return circuit, {"scale": (qubits,), "turns": (layers, qubits, 3)}


@pytest.mark.parametrize("kind", [QuantumClassifier, QuantumRegressor])
def test_scikit_learns_checks_pass(kind):
    check_estimator(kind(layers=1, epochs=10, circuit_learning_rate=0.05), on_skip=None)


def test_a_grid_search_traces_each_circuit_once_and_sees_a_change(monkeypatch):
    BUILT.clear()
    pipeline = make_pipeline(StandardScaler(), QuantumClassifier(build, **SMALL))
    grid = {"quantumclassifier__epochs": np.array([2, 20]), "quantumclassifier__start": [None, 1]}
    found = GridSearchCV(pipeline, grid, cv=2, scoring="roc_auc", error_score="raise").fit(X, Y)
    assert found.best_score_ > 0.85 and BUILT == [1]
    monkeypatch.setitem(globals(), "AXIS", "X")
    assert clone(found.best_estimator_).fit(X, Y)[-1].circuit_.gates[0].name == "RX"


def test_without_a_head_it_predicts_what_pennylane_measures():
    own = {"head": "none", "loss": "hinge", "start": {"scale": "ones"}}
    model = QuantumClassifier(build, **SMALL, **AS_ANGLES, **own).fit(X, Y)
    qnode = qml.QNode(build(2, 1)[0], qml.device("default.qubit"))
    measured = qnode(X, model.weights_[:2], model.weights_[2:].reshape(1, 2, 3))
    np.testing.assert_allclose(model.decision_function(X), 2 * measured, atol=1e-10)


def test_a_qiskit_circuit_may_be_changed_in_place():
    circuit = z_feature_map(2, reps=1).compose(real_amplitudes(2, reps=1))
    model = QuantumClassifier(circuit, **SMALL)
    first = model.fit(X, Y).circuit_
    assert clone(model).fit(X, Y).circuit_ is first
    circuit.rx(0.3, 0)
    assert model.fit(X, Y).circuit_ != first


def test_it_pickles_and_leaves_global_generators_alone():
    def states():
        return random.getstate(), np.random.get_state()[1:3], torch.get_rng_state().tolist()

    flowers, before = load_iris(as_frame=True), pickle.dumps(states())
    names = flowers.target_names[flowers.target]
    model = QuantumClassifier("qattn_angle", 3, 1, epochs=5, tuning_folds=2, random_state=None)
    expected = model.fit(flowers.data, names).predict_proba(flowers.data)
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.predict_proba(flowers.data), expected)
    assert pickle.dumps(states()) == before and [*copy.classes_] == [*flowers.target_names]


def test_a_regression_does_not_depend_on_units():
    inputs, targets = load_diabetes(return_X_y=True)
    model = QuantumRegressor("enc_reupload", layers=1, epochs=25, precision="float64")
    assert cross_val_score(model, inputs, targets, cv=3).mean() > 0.4
    usual = model.fit(inputs, targets).predict(inputs)
    for factor, shift in [(1e9, 1e13), (1e-12, 0)]:
        scaled = model.fit(inputs, factor * targets + shift).predict(inputs)
        np.testing.assert_allclose((scaled - shift) / factor, usual, rtol=1e-6)


def test_a_constant_target_is_predicted():
    model = QuantumRegressor(**SMALL).fit(X, np.full(len(X), 1e-7 / 3))
    np.testing.assert_allclose(model.predict(X), 1e-7 / 3, rtol=1e-6)


def test_shots_reach_the_predictions():
    model = QuantumClassifier(**SMALL, condition={"shots": 64}).fit(X, Y)
    assert model.score(X, Y) > 0.7 and len({*model.decision_function(X[[0] * 9])}) > 1


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"circuit": "enc_angel"}, "did you mean 'enc_angle'"),
        ({"qubits": 0}, "qubits: expected"),
        ({"epochs": [3, -1]}, "epochs: expected"),
        ({"scoring": "rocauc"}, "scoring: .*roc_auc"),
        ({"validation": None, "learning_rate": [0.1, 0.2]}, "tuning_folds"),
        ({"condition": {"shot": 3}}, "did you mean 'shots'"),
        ({"start": {"turn": 1}}, "no weight 'turn'"),
        ({"qubits": 1, "reducer": "none"}, "takes 1 features, and X has 2"),
    ],
)
def test_a_wrong_argument_is_named(given, words):
    with pytest.raises(QStudyError, match=words):
        QuantumClassifier(**SMALL | given).fit(X, Y)
