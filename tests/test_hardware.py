"""From gate lists to device programs, and the analysis of their results."""

import json
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pennylane as qml
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qiskit import qasm3
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Pauli, Statevector
from qstudy.circuits import to_qiskit
from qstudy.circuits.gate_list import Gate, GateList, Measurement, Node, PauliTerm, Preparation
from qstudy.circuits.gates import FIXED, ROTATIONS, matrix_parts
from qstudy.circuits.loading import checked_trace
from qstudy.circuits.readout import outputs_from, plan_readout
from qstudy.circuits.to_qiskit import fake_backend
from qstudy.config.hardware import Execution, Hardware
from qstudy.errors import QStudyError
from qstudy.hardware import steps as hardware_steps
from qstudy.hardware.programs import describe, transpile
from qstudy.hardware.rehearsal import rehearse
from qstudy.hardware.trained import balanced_sample
from qstudy.hardware.verification import verify
from qstudy.hardware.workload import Workload
from qstudy.simulator.runner import Simulator
from qstudy.statistics.samples import fit_line
from qstudy.studies.config import validate
from qstudy.studies.hardware.report.summaries import fit_table
from statsmodels.api import OLS, add_constant
from tasks import gate_list

backend = cache(fake_backend)
LINE = [[a, b] for a in range(6) for b in range(6) if abs(a - b) == 1]


def work_of(circuit, rows=3):
    draw = np.random.default_rng(0).normal
    inputs = draw(size=(rows, circuit.input_count))
    return Workload(circuit, draw(size=circuit.weight_count), inputs, plan_readout(circuit))


def test_the_published_rows_are_drawn():
    expected = [1766, 11919, 8909, 4963, 10099, 23559, 19772, 22220, 17452, 19251]
    assert balanced_sample(np.repeat([0, 1], 12_500), 5).tolist() == expected
    assert sorted(balanced_sample(np.array([0, 1, 1]), 2)) == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "depth", "gates", "volume"),
    [("angle", 19, 7, 2), ("dense", 18, 3, 2), ("iqp", 42, 21, 10), ("reupload", 21, 7, 2)],
)
def test_the_encodings_on_fez(name, depth, gates, volume):
    work = work_of(gate_list(f"enc_{name}", 8))
    program = transpile(work, backend("fake_fez"), Execution())
    found = describe(program, work, backend("fake_fez"))
    assert found["depth"] <= depth
    assert found["two_qubit_gates"] == gates
    # An upper bound: once transpiled, an RZZ no longer looks diagonal.
    assert volume <= max(found["effective_volumes"]) <= volume + 2 * (name == "iqp")
    assert verify(program, work) < 1e-9


GATES = st.tuples(
    st.sampled_from([*FIXED, *ROTATIONS]), st.permutations(range(3)), st.integers(0, 3)
)
WORDS = st.tuples(st.text("XYZ", max_size=3), st.permutations(range(3)), st.floats(-2, 2))


@settings(max_examples=40)
@given(
    st.lists(GATES, min_size=4, max_size=20),
    st.lists(WORDS, min_size=1, max_size=4),
    st.booleans(),
    st.integers(0, 3),
)
def test_any_gate_list_is_verified_equal_after_routing(gates, words, is_sampled, level):
    nodes = Node("input"), Node("input", value=1), Node("weight"), Node("mul", (0, 2))
    start = [Gate("RY", (wire,), wire) for wire in range(3)]
    own = [
        Gate(name, (*wires[: matrix_parts(name).shape[-1] // 2],), None if name in FIXED else node)
        for name, wires, node in gates
    ]
    terms = [PauliTerm(factor, word, (*wires[: len(word)],)) for word, wires, factor in words]
    measurements = [
        Measurement("expval", (0, 1, 2), (PauliTerm(1, "XY", (2, 0)), *terms[1:])),
        Measurement("expval", terms[0].wires, (terms[0]._replace(coefficient=1),)),
        *[Measurement("probs", (2, 0))] * is_sampled,
    ]
    circuit = GateList(
        (*"abc",), 2, {"w": (1,)}, nodes, Preparation(), (*start, *own), (*measurements,)
    )
    execution = Execution(
        primitive="sampler" if is_sampled else "estimator", optimization_level=level
    )
    work = work_of(circuit)
    assert verify(transpile(work, backend("fake_manila"), execution), work) < 1e-6


def test_amplitude_embedding():
    def circuit(inputs, weights):
        qml.AmplitudeEmbedding(inputs, [2, 0, 1], normalize=True)
        qml.BasicEntanglerLayers(weights, range(3))
        return qml.probs([1, 0, 2])

    work = work_of(checked_trace(circuit, {"weights": (1, 3)}, 8))
    assert verify(transpile(work, backend("fake_manila"), Execution()), work) < 1e-9
    with pytest.raises(QStudyError, match="need primitive: sampler"):
        transpile(work, backend("fake_manila"), Execution(primitive="estimator"))


def measured(work, device, execution):
    result = rehearse(transpile(work, device, execution), device, execution, seed=1)
    return (
        result["outputs"]
        if "outputs" in result
        else outputs_from(work.circuit, work.readout, result["outcomes"])
    )


@pytest.mark.filterwarnings("ignore:.*has no QubitProperties")
@pytest.mark.parametrize("primitive", ["sampler", "estimator"])
def test_a_pooled_qcnn_with_pauli_outputs_on_a_noiseless_line(primitive):
    work = work_of(gate_list("dilated_qcnn", 4))
    device = GenericBackendV2(6, coupling_map=LINE, noise_info=False)
    found = measured(work, device, Execution(primitive=primitive, resilience_level=0))
    assert (len(work.readout.bases), found.shape) == (9, (3, 15))
    np.testing.assert_allclose(found, Simulator(work.circuit)(work.inputs, work.weights), atol=0.06)


def test_wires_keep_their_order_on_other_physical_qubits():
    work = work_of(gate_list("enc_angle", 3))
    work = work._replace(weights=0 * work.weights, inputs=np.array([[np.pi, 0, 0]] * 3))
    execution = Execution(optimization_level=3)
    assert transpile(work, backend("fake_fez"), execution).places != [0, 1, 2]
    found = measured(work, backend("fake_fez"), execution)
    np.testing.assert_allclose(found, [[-1, 1, 1]] * 3, atol=0.1)
    assert np.abs(found).max() < 1  # the noise model is on


@pytest.mark.filterwarnings("ignore:.*has no QubitProperties")
def test_physical_qubits_are_read_as_logical_ones(monkeypatch):
    placed = partial(to_qiskit.generate_preset_pass_manager, initial_layout=[4, 2, 3])
    monkeypatch.setattr(to_qiskit, "generate_preset_pass_manager", placed)
    work = work_of(gate_list("enc_angle", 3))
    work = work._replace(weights=0 * work.weights, inputs=np.array([[np.pi, 0, 0]] * 3))
    noiseless = GenericBackendV2(5, noise_info=False)
    assert transpile(work, noiseless, Execution()).places == [4, 2, 3]
    np.testing.assert_allclose(measured(work, noiseless, Execution()), [[-1, 1, 1]] * 3)


def test_the_exported_circuit_gives_the_simulators_outputs():
    work = work_of(gate_list("enc_iqp", 4), rows=1)
    program = transpile(work, backend("fake_manila"), Execution())
    found = describe(program, work, backend("fake_manila"))
    values = dict(zip(found["parameters"], program.values[0, 0], strict=True))
    circuit = qasm3.loads(found["qasm"]).assign_parameters(values)
    state = Statevector(circuit.remove_final_measurements(inplace=False))
    z = [state.expectation_value(Pauli("Z"), [qubit]) for qubit in found["layout"]]
    np.testing.assert_allclose([z], Simulator(work.circuit)(work.inputs, work.weights), atol=1e-9)


def test_an_unknown_fake_backend():
    with pytest.raises(QStudyError, match="did you mean 'fake_fez'"):
        fake_backend("fake_fezz")


def test_the_fit_finds_t1_decay_as_statsmodels_does():
    draw = np.random.default_rng(0)
    exact = draw.uniform(-1, 1, 30)
    decayed = 0.9 * exact + 0.1 + draw.normal(0, 0.01, 30)
    fixed = {"effective_volume": 2, "predicted_fidelity": 0.9, "readout_fidelity": 0.5}
    keys = {"model": "m", "qubits": 1, "layers": 1, "output": "Z(0)"}
    row = fit_table(pd.DataFrame({**keys, "exact": exact, "measured": decayed, **fixed}), []).iloc[
        1
    ]
    reference = OLS(decayed, add_constant(exact)).fit()
    ends = row[["offset_low", "offset_high", "slope_low", "slope_high"]].tolist()
    assert ends == pytest.approx(reference.conf_int().ravel())
    assert (row["offset_p"], row["predicted_with_readout"]) == pytest.approx(
        (reference.pvalues[0], 0.45), rel=1e-9, abs=0
    )
    assert np.isnan(fit_line([1, 1, 1], [1, 2, 3]).slope)


@pytest.mark.parametrize(
    ("wires", "settings", "rows"),
    [
        *[(8, {}, 20), (9, {}, 10), (12, {}, 5), (12, {"rows_per_class": 30}, 30)],
        *[(2, {"rows_per_class": 5}, 5), (2, {"primitive": "estimator"}, 5)],
        (2, {"backend": "ibm_none"}, 5),
    ],
)
def test_a_rehearsal_draws_fewer_rows_of_a_circuit_with_more_wires(
    wires, settings, rows, tmp_path, monkeypatch
):
    """The study's `qubits` is 4 throughout."""
    trained = {"kind": "classify", "dataset": "digits", "models": "enc_angle", "qubits": 4}
    studies = {"trained": trained, "check": {"kind": "hardware", "study": "trained"} | settings}
    study = validate({"studies": studies}).all_studies["check"]
    model = SimpleNamespace(circuit=SimpleNamespace(wire_count=wires))
    monkeypatch.setattr(hardware_steps, "load_trained", lambda *_: model)
    for name in ("_rehearse", "_send"):
        monkeypatch.setattr(hardware_steps, name, lambda *_: [{}])
    own, submitted = Hardware(**study.submit_jobs().settings["study"]), tmp_path / "submitted.json"
    hardware_steps.submit_jobs("check", own, ["model.h5"], tmp_path, submitted)
    assert json.loads(submitted.read_text())["rows_per_class"] == rows
    assert study.resolved["study"].get("rows_per_class", rows) == rows
