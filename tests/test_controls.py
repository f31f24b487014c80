"""Controls are fair: each changes one thing, and classical ones are not handicapped."""

from dataclasses import replace

import numpy as np
import pennylane as qml
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qstudy.circuits.gate_list import Gate, GateList, Measurement, Node, PauliTerm, Preparation
from qstudy.circuits.loading import checked_trace, gate_list_of
from qstudy.config.choices import candidate_count
from qstudy.config.circuits import parse_circuit
from qstudy.metrics import meyer_wallach
from qstudy.models.estimators import all_columns, svm
from qstudy.models.networks.no_entanglement import without_entanglement
from qstudy.models.saved import SavedModel
from qstudy.simulator.runner import Simulator
from qstudy.studies.config import validate
from qstudy.studies.run_key import RunKey
from tasks import DIGITS, IMAGES, gate_list, trained


def seen_inputs(circuit):
    """By moving each input in turn, and not by gradients as the control does."""
    draw, count = np.random.default_rng(5), circuit.input_count
    weights, inputs = draw.uniform(0, 6, circuit.weight_count), draw.uniform(0.2, 1, count)
    outputs = Simulator(circuit)(inputs + 0.3 * np.eye(count + 1, count), weights)
    return set(np.flatnonzero(abs(outputs[:-1] - outputs[-1]).max(1) > 1e-8))


def check_control(circuit):
    control = without_entanglement(circuit)
    assert seen_inputs(control) >= seen_inputs(circuit)
    assert all(len(gate.wires) == 1 or gate.name == "SWAP" for gate in control.gates)
    assert control.weight_shapes == circuit.weight_shapes
    return control


@pytest.mark.parametrize(
    ("name", "keeps_measurements"),
    [("qcnn", False), ("dilated_qcnn", False), ("strongly_entangling", True), ("enc_iqp", True)],
)
def test_no_entanglement_has_none_and_sees_every_input(name, keeps_measurements):
    whole, draw = gate_list(name), np.random.default_rng(0).normal
    control = check_control(whole)
    assert (control.measurements == whole.measurements) == keeps_measurements
    arguments = draw(size=(5, 4)), draw(size=whole.weight_count)
    assert meyer_wallach(Simulator(control).states(*arguments)).max() < 1e-12
    assert meyer_wallach(Simulator(whole).states(*arguments)).min() > 0.01


GATES = st.tuples(
    st.sampled_from(["RX", "RY", "RZ", "H", "CX", "CRY", "RZZ", "RXX", "SWAP"]),
    st.permutations(range(3)),
    st.integers(0, 5),
)


@settings(max_examples=40)
@given(st.lists(GATES, min_size=1, max_size=12), st.integers(0, 2))
def test_it_sees_every_input_of_a_random_circuit(drawn, measured):
    nodes = (*(Node("input", (), n) for n in range(4)), *(Node("weight", (), n) for n in range(2)))
    gates = [
        Gate(
            name,
            tuple(wires[: 1 if name in ("RX", "RY", "RZ", "H") else 2]),
            node if "R" in name else None,
        )
        for name, wires, node in drawn
    ]
    z = Measurement("expval", (measured,), (PauliTerm(1, "Z", (measured,)),))
    check_control(GateList((*"012",), 4, {"w": (2,)}, nodes, Preparation(), (*gates,), (z,)))


def test_amplitudes_are_measured_one_wire_at_a_time():
    def circuit(inputs, weights):
        qml.AmplitudeEmbedding(inputs, range(2), normalize=True)
        qml.RY(weights[0], 0)
        qml.CNOT([0, 1])
        return qml.probs([0, 1])

    control = check_control(checked_trace(circuit, {"weights": (1,)}, 4))
    assert {len(own.wires) for own in control.measurements} == {1}


@pytest.mark.parametrize("name", ["qcnn", "dilated_qcnn"])
def test_a_pooled_circuits_control_learns_the_digits(name):
    options = {"circuit": gate_list(name, 8, 2), "width": 8, "standardise": False}
    assert trained("no_entanglement", **options).record["metrics"]["test_accuracy"] > 0.85


def test_the_control_of_a_one_number_readout_has_one_number_too():
    circuit = gate_list_of(parse_circuit({"builtin": "qcnn", "readout": "first_z"}), 4, 1)
    control = trained("no_entanglement", circuit=circuit, epochs=1)
    assert (control.weights["readout.weight"].shape, control.weights["head.weight"].shape) == (
        (1, 12),
        (10, 1),
    )
    kept = sum(gate.angle is not None and len(gate.wires) == 1 for gate in circuit.gates) - 4
    assert control.record["metrics"]["circuit_weights"] <= kept < circuit.weight_count
    scores = SavedModel(control.model).scores(DIGITS["inputs"][control.test["rows"]])
    np.testing.assert_allclose(scores, control.test["scores"], atol=1e-5)


@pytest.mark.parametrize("start", ["zero", "small", "normal"])
def test_a_frozen_circuit_stays_at_the_circuits_own_start(start):
    whole, frozen = (trained(kind, epochs=1, circuit_start=start) for kind in ("circuit", "frozen"))
    np.testing.assert_array_equal(frozen.weights["circuit.weights"], whole.weights["circuit.start"])
    assert frozen.record["metrics"]["circuit_weights"] == 0


def test_all_columns_sees_every_pixel():
    found = trained("all_columns", standardise=False)
    assert found.record["metrics"]["test_accuracy"] >= 0.96
    assert {one["estimator"] for one in found.record["tuning"]} == {"svm", "linear", "forest"}
    scores = SavedModel(found.model).scores(DIGITS["inputs"][found.test["rows"]])
    np.testing.assert_allclose(scores, found.test["scores"], atol=1e-4)


def test_all_columns_takes_large_images_in_blocks():
    large = {key: IMAGES[key][:300] for key in ("labels", "classes")}
    large["inputs"] = IMAGES["inputs"][:300].repeat(5, 1).repeat(5, 2)
    found = trained("all_columns", large, standardise=False)
    assert found.record["features"] == {"reducer": "none", "columns": 6400, "count": 3200}
    assert found.record["metrics"]["test_accuracy"] > 0.9
    assert SavedModel(found.model).predict(large["inputs"][:2]).tolist() == ["0", "1"]


def test_on_many_rows_the_svm_is_approximated_and_as_good(monkeypatch):
    exact = trained("svm", width=8).record
    monkeypatch.setattr(svm, "MOST_EXACT_ROWS", 1000)
    approximate = trained("svm", width=8).record
    assert "Nystroem" in approximate["description"] and "Nystroem" not in exact["description"]
    assert approximate["metrics"]["test_accuracy"] > exact["metrics"]["test_accuracy"] - 0.015


@pytest.mark.parametrize(
    ("setting", "tries"),
    [
        ({}, 3),
        ({"training": {"dropout": [0, 0.3]}}, 6),
        ({"training": {"learning_rate": 0.05}}, 1),
        ({"dataset": "mnist", "models": ["qcnn", "mlp"]}, 1),
    ],
)
def test_every_model_without_a_joint_front_end_gets_the_same_search(setting, tries):
    given = {"kind": "classify", "dataset": "digits", "models": ["qcnn", "mlp", "svm"]} | setting
    study = validate({"studies": {"s": given}}).all_studies["s"]
    for name, model in study.lineup.models.items():
        protocol = study.protocol(model, RunKey(name, 1, 8, 2))
        if name != "all_columns":
            assert (
                candidate_count(model.training) if model.has_epochs else protocol.budget
            ) == tries


def test_equal_models_are_trained_once():
    given = {"kind": "classify", "dataset": "digits", "models": ["qcnn", "linear"], "seeds": 1}
    study = validate({"studies": {"s": given | {"qubits": [4, 8], "layers": [1, 2]}}}).all_studies[
        "s"
    ]
    trainings = [run for run in study.runs if study.train_model(run.folder).script == "train_model"]
    counts = {name: sum(run.model == name for run in trainings) for name in study.models}
    assert counts == {
        **dict.fromkeys(["qcnn", "qcnn.no_entanglement", "qcnn.frozen"], 4),
        **{"linear": 2, "no_circuit": 0, "logistic": 2, "svm": 2, "all_columns": 1},
    }
    assert study.original(RunKey("no_circuit", 1, 8, 2)) == replace(trainings[5], qubits=8)


@pytest.mark.parametrize("kind", ["linear", "svm"])
def test_unbalanced_classes_are_weighed_and_scored_as_equals(kind):
    draw, labels = np.random.default_rng(0), np.repeat([0, 1], [357, 40])
    inputs = draw.normal(size=(397, 4)) + 0.6 * labels[:, None]
    rare = {"inputs": inputs, "labels": labels, "classes": np.array(["benign", "malignant"])}
    usual = trained(kind, rare).record
    assert (usual["score"], usual["class_weights"]) == ("balanced_accuracy", "balanced")
    assert usual["class_counts"]["test"] == [71, 8]
    plain = trained(kind, rare, protocol={"score": "accuracy"}).record
    found = [sum(own["test"]["prediction"]) for own in (usual, plain)]
    assert found[0] > found[1] + 5


def test_quick_boosting_still_learns(monkeypatch):
    monkeypatch.setattr(all_columns, "FOREST_ROWS", 100)
    monkeypatch.setattr(all_columns, "MOST_SLOW_CELLS", 0)
    last = trained("all_columns", split={"classes": [3, 8]}).record["tuning"][-1]
    assert last["estimator"] == "boosting"
    assert last["validation_accuracy"] > 0.9
