import json
from dataclasses import replace
from itertools import compress

import numpy as np
import pennylane as qml
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qstudy.circuits.loading import checked_trace, gate_list_of
from qstudy.config.circuits import parse_circuit
from qstudy.metrics import audit, effective_volume, measure
from qstudy.metrics.audit_file import write_audits
from qstudy.metrics.light_cones import light_cones
from qstudy.report.results import Results
from qstudy.report.tables import audit_table
from qstudy.simulator.runner import Simulator
from qstudy.studies.audit_remarks import audit_remarks
from qstudy.tracing.from_pennylane import trace
from random_circuits import INPUTS, WEIGHTS, circuits, uniform


def builtin(name, qubits=8, layers=2, **options):
    return audit(gate_list_of(parse_circuit({"builtin": name, **options}), qubits, layers))


def test_the_dilated_circuit_without_pooling_is_two_circuits():
    found = builtin("dilated_qcnn", pooling=False, readout="first_z")
    assert found.warnings == [
        "is 2 separate circuits: no gate joins wires (0, 2, 4, 6) and (1, 3, 5, 7)",
        "has inputs that reach no output: 1, 3, 5, 7",
    ]
    assert builtin("dilated_qcnn").warnings == builtin("qcnn", pooling=False).warnings == []


@pytest.mark.parametrize(
    ("name", "blocks"), [("qcnn", 10), ("dilated_qcnn", 8), ("dilated_qcnn_published", 5)]
)
def test_blocks(name, blocks):
    found = builtin(name, pooling=False)
    assert (found.blocks, found.two_qubit_gates) == (blocks, 3 * blocks)


def test_the_last_rz_of_the_strongly_entangling_circuit_is_dead():
    found = builtin("strongly_entangling", 4, 4)
    assert (found.weights, found.live_weights) == (48, 44)


def test_a_cnot_chain():
    def chain(inputs):
        qml.AngleEmbedding(inputs, range(4))
        for wire in range(3):
            qml.CNOT([wire, wire + 1])
        return [qml.expval(qml.Z(wire)) for wire in range(4)]

    circuit = checked_trace(chain, {}, 4)
    assert (effective_volume(circuit), audit(circuit).depth) == ([1, 2, 3, 3], 4)
    found = measure(circuit, draws=2, pairs=2, gate_error=0.1).estimates
    assert found["predicted_fidelity"].value == pytest.approx(
        np.exp([-0.1, -0.2, -0.3, -0.3]).mean()
    )


@given(st.permutations(range(7)))
def test_a_cz_chain_commutes_in_any_order(order):
    def chain(inputs, w):
        qml.AngleEmbedding(inputs, range(8), "Y")
        for layer in range(2):
            for wire in order if layer else ():
                qml.CZ([wire, wire + 1])
            for wire in range(8):
                qml.RY(w[layer, 0, wire], wire), qml.RZ(w[layer, 1, wire], wire)
        return [qml.expval(qml.Z(wire)) for wire in range(8)]

    found = audit(trace(chain, 8, {"w": (2, 2, 8)}).circuit)
    assert [output.effective_volume for output in found.outputs] == [1, *[2] * 6, 1]
    assert found.outputs[3] == ("Z(3)", [2, 3, 4], 2)
    assert (found.weights, found.live_weights) == (32, 24)


@given(circuits())
def test_the_light_cone_alone_gives_the_same_result(function):
    circuit = trace(function, INPUTS, {"weights": (WEIGHTS,)}).circuit
    arguments = uniform(2, INPUTS).numpy(), uniform(WEIGHTS).numpy()
    for measurement in circuit.measurements:
        whole = replace(circuit, measurements=(measurement,))
        cone = replace(whole, gates=tuple(compress(circuit.gates, light_cones(whole)[0])))
        np.testing.assert_allclose(
            Simulator(cone)(*arguments), Simulator(whole)(*arguments), atol=1e-12
        )


def test_the_terminal_gets_one_line_for_each_kind_of_finding():
    """Sim's first circuit is RX and RZ on each wire, and a closing RZ changes no <Z>."""
    audits = {("all", size, 1): builtin("sim", size, 1, number=1) for size in (2, 4, 3)}
    audits["first", 2, 1] = builtin("sim", 2, 1, number=1, readout="first_z")
    sound = {("sound", 2, 1): builtin("hardware_efficient", 2, 1, rotations="Y")}
    assert audit_remarks(audits | sound) == [
        "Audit: no gate joins some of the wires in all (up to 4 separate circuits) and first (2 "
        "separate circuits).",
        "Audit: some inputs reach no output in first (1).",
        "Audit: some weights change no output in all (up to 4 of 8) and first (3 of 4).",
    ]
    assert audit_remarks(sound) == []


def test_the_table_tells_features_from_qubits(tmp_path):
    """`enc_dense` puts the study's 6 `qubits` on 3 wires, and here has layers of its own."""
    write_audits(tmp_path / "audit.json", {("mine", 6, 1): builtin("enc_dense", 6, 4)})
    circuits = {"mine": {"settings": {"layers": [4, 5]}}}
    settings = {"study": {"circuits": ["mine"]}, "circuits": circuits}
    (tmp_path / "settings.json").write_text(json.dumps(settings))
    (tmp_path / "runs.csv").write_text("model\nmine\n")
    table = audit_table(Results(tmp_path))
    assert table.header[1:4] == ["Features", "Qubits", "Layers"]
    assert table.rows[0][1:4] == ["6", "3", "4"]
