"""Quantum kernels, against PennyLane, Qiskit and scikit-learn."""

import pickle

import numpy as np
import pennylane as qml
import pytest
import qstudy
from hypothesis import given, settings
from hypothesis import strategies as st
from in_process import train_study
from qiskit.circuit.library import zz_feature_map
from qiskit.quantum_info import Statevector
from qstudy import QuantumKernel
from qstudy.config.conditions import Condition
from qstudy.core.hdf5 import load_arrays
from qstudy.errors import QStudyError, TooLargeError
from qstudy.models.kernels import diagnostics, fidelity, kernel
from qstudy.models.kernels.machine import fit_machine, machine_outputs
from qstudy.models.stored import StoredModel
from qstudy.studies import reporting
from qstudy.studies.config import validate
from scipy.linalg import sqrtm
from sklearn.datasets import load_diabetes, load_iris
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import KernelCenterer
from sklearn.svm import SVC, SVR

X, Y = np.split(np.random.default_rng(0).uniform(-1.5, 1.5, (12, 3)), [7])
DEVICE = qml.device("default.qubit")


def squared_overlaps(states, others):
    return abs(np.array(states) @ np.array(others).conj().T) ** 2


@pytest.mark.parametrize(("repeats", "known"), [(1, 0.359552), (2, 0.484081), (5, 0.057925)])
def test_the_iqp_kernel_is_pennylanes(repeats, known):
    @qml.qnode(DEVICE)
    def state(x):
        qml.IQPEmbedding(x, range(3), n_repeats=repeats)
        return qml.state()

    own = QuantumKernel("iqp", 3, repeats)
    np.testing.assert_allclose(own(X, Y), squared_overlaps(state(X), state(Y)), atol=1e-12)
    np.testing.assert_allclose(own(X), squared_overlaps(state(X), state(X)), atol=1e-12)
    assert own([0.3, -0.7, 1.1], [0.5, 0.2, -0.4]).item() == pytest.approx(known, abs=1e-6)


def test_a_qiskit_circuit_and_the_built_in_map_give_qiskits_kernel():
    circuit = zz_feature_map(3, reps=2)
    states = [Statevector(circuit.assign_parameters(row)).data for row in 0.5 * X]
    for own in (circuit, "zz_feature_map"):
        gram = QuantumKernel(own, 3, 2, bandwidth=0.5)(X)
        np.testing.assert_allclose(gram, squared_overlaps(states, states), atol=1e-12)


def in_groups(qubits, layers):
    """Wires 0 and 2 hold amplitudes, 1 and 3 are joined by a gate, and 4 stands alone."""

    def circuit(inputs, turn):
        qml.AmplitudeEmbedding(inputs, [2, 0], pad_with=0.3)
        qml.RX(inputs[..., 0], 1)
        qml.CRY(inputs[..., 1] * turn[0], [1, 3])
        qml.RY(inputs[..., 2], 4)
        qml.RX(inputs[..., 0], 0)
        return qml.probs(range(5))

    return circuit, {"turn": (1,)}


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(1, 8))
def test_groups_and_blocks_change_nothing(block):
    @qml.qnode(DEVICE)
    def state(x):
        with qml.queuing.AnnotatedQueue() as queue:
            in_groups(5, 1)[0](x, [0.7])
        for operation in qml.tape.QuantumScript.from_queue(queue).operations:
            qml.apply(operation)
        return qml.state()

    own = QuantumKernel(in_groups, 5, weights=[0.7])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fidelity, "MOST_BLOCK_ROWS", block)
        np.testing.assert_allclose(own(X), squared_overlaps(state(X), state(X)), atol=1e-12)
        np.testing.assert_allclose(own(X, Y), squared_overlaps(state(X), state(Y)), atol=1e-12)


def rotations(qubits, layers):
    def circuit(inputs):
        qml.AngleEmbedding(inputs, range(qubits), "Y")
        return qml.expval(qml.Z(0))

    return circuit, {}


def test_wide_circuits():
    wide = np.random.default_rng(1).normal(0, 0.1, (4, 40))
    expected = (np.cos((wide[:, None] - wide) / 2) ** 2).prod(-1)
    np.testing.assert_allclose(QuantumKernel(rotations, 40)(wide), expected, atol=1e-12)
    with pytest.raises(TooLargeError, match="projected kernel needs only light cones"):
        QuantumKernel("enc_angle", 40)(wide)
    assert QuantumKernel("enc_angle", 40, kind="projected")(wide).shape == (4, 4)


def test_the_projected_kernel_takes_gamma_from_the_second_rows():
    @qml.qnode(DEVICE)
    def paulis(x):
        qml.IQPEmbedding(x, range(3))
        return [qml.expval(own(wire)) for wire in range(3) for own in (qml.X, qml.Y, qml.Z)]

    left, right = np.transpose(paulis(X)), np.transpose(paulis(Y))
    expected = rbf_kernel(left, right, gamma=0.4 / (3 * right.var()))
    own = QuantumKernel("iqp", 3, kind="projected", gamma=0.4)
    np.testing.assert_allclose(own(X, Y), expected, atol=1e-12)
    np.testing.assert_allclose(own(X[:1], Y), expected[:1], atol=1e-12)


def test_under_noise_it_is_the_trace_of_two_mixed_states():
    def build(qubits, layers):
        def circuit(inputs):
            qml.AngleEmbedding(inputs, range(3), "Y")
            qml.CNOT([0, 1])
            return qml.probs(range(3))

        return circuit, {}

    @qml.qnode(qml.device("default.mixed", wires=3))
    def state(x):
        qml.AngleEmbedding(x, range(3), "Y")
        for wire in range(3):
            qml.AmplitudeDamping(0.1, wire)
        qml.CNOT([0, 1])
        for wire in range(2):
            qml.AmplitudeDamping(0.1, wire)
        return qml.density_matrix(range(3))

    states = np.array([state(row) for row in X])
    gram = QuantumKernel(build, 3, condition={"amplitude_damping": 0.1})(X)
    np.testing.assert_allclose(gram, np.einsum("aij,bji->ab", states, states).real, atol=1e-12)


def test_shots_are_binomial_and_the_training_matrix_is_semidefinite():
    rows = np.random.default_rng(2).uniform(-1, 1, (120, 3))
    exact, sampled = QuantumKernel("iqp", 3), QuantumKernel("iqp", 3, condition={"shots": 50})
    chances, found = exact(rows[:60], rows[60:]), sampled(rows[:60], rows[60:])
    np.testing.assert_allclose(50 * found, np.round(50 * found), atol=1e-9)
    variance = (chances * (1 - chances) / 50).mean()
    assert ((found - chances) ** 2).mean() == pytest.approx(variance, rel=0.1)
    assert np.linalg.eigvalsh(sampled(rows)).min() > -1e-12


def test_the_control_of_amplitudes_has_no_entanglement_left():
    def build(qubits, layers):
        def circuit(inputs):
            qml.AmplitudeEmbedding(inputs, range(2), normalize=True)
            return qml.probs(range(2))

        return circuit, {}

    circuit, _ = QuantumKernel(build, 2)._traced(4)
    bells = np.array([[1.0, 0, 0, 1], [0, 1, 1, 0]])  # orthogonal, and each wire is fully mixed
    gram = kernel.WireFidelity(circuit, Condition()).compare(bells, None, np.empty(0), None)
    np.testing.assert_allclose(gram, 0.25)


def test_it_serves_scikit_learn():
    rows, labels = load_iris(return_X_y=True)
    grid = {"kernel__bandwidth": [0.2, 20]}
    search = GridSearchCV(SVC(kernel=QuantumKernel("iqp", 4)), grid, cv=3).fit(rows, labels)
    assert search.best_params_ == {"kernel__bandwidth": 0.2}
    assert pickle.loads(pickle.dumps(search)).score(rows, labels) > 0.9


@pytest.mark.parametrize(
    ("options", "rows", "message"),
    [
        ({"kind": "projection"}, X, "did you mean 'projected'"),
        ({}, X[:, :2], "takes 3 features, and X has 2"),
        ({}, X * np.nan, "NaN"),
        ({"weights": [1]}, X, "expected 0 weights"),
        ({"bandwidth": 0}, X, "above 0"),
        ({"condition": {"shot": 3}}, X, "did you mean 'shots'"),
        ({}, np.zeros((20_001, 3)), "the limit is 20,000"),
    ],
)
def test_bad_input(options, rows, message):
    with pytest.raises(QStudyError, match=message):
        QuantumKernel("iqp", 3, **options)(rows)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_the_stored_machine_is_scikit_learns(classes):
    draw = np.random.default_rng(classes)
    gram = rbf_kernel(rows := draw.normal(size=(50, 3)))
    targets = draw.integers(classes, size=50) if classes else 100 + 30 * rows[:, 0]
    support, machine = fit_machine(gram, targets, 3, None, not classes)
    found = machine_outputs(gram[:, support], machine, classes or 1)
    if classes:
        expected = SVC(C=3, kernel="precomputed").fit(gram, targets).decision_function(gram)
    else:
        scaled = (targets - targets.mean()) / targets.std()
        expected = SVR(C=3, kernel="precomputed").fit(gram, scaled).predict(gram)
        expected = expected * targets.std() + targets.mean()
    np.testing.assert_allclose(found if classes > 2 else found[:, -1], expected, atol=1e-9)


def test_diagnostics_follow_their_definitions():
    gram, classical = QuantumKernel("iqp", 3)(X), rbf_kernel(X)
    root = sqrtm(gram)
    inner = root @ np.linalg.inv(classical + 0.01 * np.eye(7)) @ root
    found = diagnostics.geometric_difference(2 * gram, classical)
    assert found == pytest.approx(np.linalg.norm(inner, 2) ** 0.5)
    signs = np.sign(X[:, :1])
    a, b = (KernelCenterer().fit_transform(own) for own in (gram, signs @ signs.T))
    expected = (a * b).sum() / np.linalg.norm(a) / np.linalg.norm(b)
    assert diagnostics.alignment(gram, np.hstack([signs > 0, signs < 0])) == pytest.approx(expected)
    assert diagnostics.spectrum(gram).sum() == pytest.approx(1)


def study(model=None, **keys):
    own = {"kind": "classify", "dataset": "iris", "models": "k", "qubits": 4, "layers": 1}
    return {
        "models": {"k": {"kernel": "fidelity", "circuit": "enc_iqp"} | (model or {})},
        "studies": {"s": own | {"seeds": 1, "controls": []} | keys},
    }


def test_a_study_with_controls_and_diagnostics(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = study({"kernel": "projected"}, controls=["no_entanglement", "frozen", "svm"])
    records = {run.model: record for run, record in train_study(config, "s").items()}
    assert list(records) == ["k", "k.no_entanglement", "rbf"]
    assert {len(own["tuning"]) for own in records.values()} == {32}
    assert all(own["metrics"]["test_accuracy"] > 0.8 for own in records.values())

    folder = tmp_path / "results/s"
    for name in records:
        test = load_arrays((run := folder / f"runs/{name}/q4_l1/seed1") / "test.h5")
        found = qstudy.load_model(run).scores(load_iris().data[test["rows"]])
        np.testing.assert_allclose(found, test["scores"], atol=1e-5)
    run = folder / "runs/k/q4_l1/seed1"
    test, noisy = load_arrays(run / "test.h5"), Condition(depolarizing=0.3)
    tested = StoredModel(load_arrays(run / "model.h5"), condition=noisy).predictor
    assert not np.allclose(tested(test["circuit_inputs"]), test["scores"], atol=0.01)

    own = validate(config).all_studies["s"]
    qstudy.core.files.write_json(folder / "settings.json", own.resolved, 1)
    reporting.collect_tables(folder, own.records)
    reporting.compare_models(folder)
    reporting.write_table(folder, "kernels")
    difference = records["k"]["metrics"]["geometric_difference"]
    assert f"{difference:.2f}" in (folder / "tables/kernels.tex").read_text()


def test_a_regression(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = {"circuit": "iqp", "settings": {"C": 1}}
    (record,) = train_study(study(model, kind="regress", dataset="diabetes"), "s").values()
    assert record["metrics"]["test_r2"] > 0.2
    rows = load_diabetes().data[record["test"]["row"]]
    found = qstudy.load_model("results/s/runs/k/q4_l1/seed1").predict(rows)
    np.testing.assert_allclose(found, record["test"]["prediction"], rtol=1e-4)


@pytest.mark.parametrize(("scaling", "searched"), [("none", 1), ("minmax", 3)])
def test_states_serve_every_c_and_all_folds_with_equal_features(
    tmp_path, monkeypatch, scaling, searched
):
    monkeypatch.chdir(tmp_path)
    calls = []

    def overlaps(groups, weights, x, y):
        calls.append(len(x))
        return fidelity.overlaps(groups, weights, x, y)

    monkeypatch.setattr(kernel, "overlaps", overlaps)
    features = {"scaling": scaling, "standardise": False}
    config = study({"settings": {"bandwidth": 0.3}}, tuning={"folds": 3}, features=features)
    train_study(config, "s")
    assert len(calls) == searched + 3  # then the refit, the test and the diagnostics


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"circuit": "iqq"}, r"models.k.circuit: unknown circuit 'iqq'; did you mean 'iqp'"),
        ({"settings": {"c": 1}}, r"settings.c: unknown key; did you mean 'C'"),
        ({"settings": {"gamma": 1}}, "a fidelity kernel has none"),
        ({"settings": {"C": [1, 0]}}, "settings.C"),
    ],
)
def test_a_wrong_entry(model, message):
    with pytest.raises(QStudyError, match=message):
        validate(study(model))
