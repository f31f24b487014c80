import json
from collections import Counter
from pathlib import Path

import numpy as np
import pennylane as qml
import pytest
import torch
from hypothesis import given, settings
from qiskit.circuit.library import z_feature_map
from qstudy.circuits.builtin import qcnn as wiring
from qstudy.circuits.gate_list import GateList
from qstudy.circuits.loading import as_gate_list, checked_trace, gate_list_of
from qstudy.config.circuits import parse_circuit
from qstudy.core.limits import max_qcnn_layers
from qstudy.errors import QStudyError, TraceError
from qstudy.simulator.autograd import TorchSimulator
from qstudy.simulator.runner import Simulator
from qstudy.tracing.from_pennylane import trace
from qstudy.tracing.on_pennylane import on_pennylane
from random_circuits import INPUTS, WEIGHTS, circuits, uniform

QCNNS = ["qcnn", "dilated_qcnn", "dilated_qcnn_published"]


def builtin(name, qubits, layers, **options):
    return gate_list_of(parse_circuit({"builtin": name, **options}), qubits, layers)


def block_wires(circuit):
    return [gate.wires for gate in circuit.gates if gate.name == "RYY"]


@pytest.mark.parametrize(
    ("name", "pairs"),
    [
        ("qcnn", "01 23 45 67 12 34 56 02 46 24"),
        ("dilated_qcnn", "02 13 24 35 46 57 04 26"),
        ("dilated_qcnn_published", "02 13 46 57 02"),
    ],
)
def test_wiring_at_8_qubits_and_2_layers(name, pairs):
    circuit = builtin(name, 8, 2, pooling=False)
    assert [f"{a}{b}" for a, b in block_wires(circuit)] == pairs.split()


def test_a_third_layer_adds_no_block_to_the_published_wiring():
    circuit = builtin("dilated_qcnn_published", 8, 3, pooling=False)
    assert circuit.weight_shapes == {"blocks": (5, 15), "rotations": (4, 3)}


def test_the_distance_is_a_setting_with_neighbours_as_the_last_resort():
    circuit = builtin("dilated_qcnn", 6, 2, distance=3, pooling=False)
    assert block_wires(circuit) == [(0, 3), (1, 4), (2, 5), (0, 2), (2, 4)]


@pytest.mark.parametrize("name", QCNNS)
@pytest.mark.parametrize("qubits", [2, 3, 5, 6, 9])
def test_every_width_and_depth_traces_and_uses_each_weight_once(name, qubits):
    for layers in range(1, max_qcnn_layers(qubits) + 1):
        circuit = builtin(name, qubits, layers)
        nodes = [circuit.nodes[gate.angle] for gate in circuit.gates]
        uses = Counter(node.value for node in nodes if node.operation == "weight")
        assert uses == dict.fromkeys(range(circuit.weight_count), 1)
        assert circuit.wire_count == qubits


def test_too_many_layers():
    with pytest.raises(QStudyError, match="4 qubits for 3 layers"):
        wiring.qcnn(4, 3)


@pytest.mark.parametrize(
    ("qubits", "readout", "outputs"),
    [
        (2, "pauli", 3),
        (4, "pauli", 15),
        (6, "pauli", 63),
        (8, "pauli", 66),
        (8, "z", 4),
        (8, "first_z", 1),
    ],
)
def test_readouts(qubits, readout, outputs):
    measurements = builtin("qcnn", qubits, 1, readout=readout).measurements
    assert len(set(measurements)) == outputs


def test_qcnn_against_a_hand_expanded_circuit_whose_outcomes_branch():
    circuit = builtin("qcnn", 4, 1, readout="first_z")
    x, w = uniform(4).numpy(), 3 * uniform(circuit.weight_count).numpy()

    @qml.qnode(qml.device("default.qubit"), mcm_method="tree-traversal")
    def by_hand():
        for wire in range(4):
            qml.RY(x[wire], wire)
        for (a, b), v in zip([(0, 1), (2, 3), (1, 2)], w[:45].reshape(3, 15), strict=True):
            qml.U3(v[0], v[1], v[2], a), qml.U3(v[3], v[4], v[5], b)
            qml.IsingZZ(v[6], [a, b]), qml.IsingYY(v[7], [a, b]), qml.IsingXX(v[8], [a, b])
            qml.U3(v[9], v[10], v[11], a), qml.U3(v[12], v[13], v[14], b)
        qml.cond(qml.measure(1), qml.U3)(*w[45:48], 0)
        qml.cond(qml.measure(3), qml.U3)(*w[48:51], 2)
        qml.ArbitraryUnitary(w[51:], [0, 2])
        return qml.expval(qml.Z(0))

    assert Simulator(circuit)([x], w).item() == pytest.approx(by_hand(), abs=1e-12)


@pytest.mark.parametrize(
    ("rotation", "expected"),
    [
        ("X", [0.141256, 0.381779, 0.040312, -0.283381]),
        ("Y", [0.414595, 0.160186, 0.545000, 0.103551]),
    ],
)
def test_strongly_entangling_known_values(rotation, expected):
    circuit = builtin("strongly_entangling", 4, 4, rotation=rotation)
    outputs = Simulator(circuit)([[-2, -0.5, 1, 2.5]], np.arange(1, 49) / 10)
    assert outputs[0] == pytest.approx(expected, abs=1e-6)


def test_wire_0_is_the_most_significant_bit():
    def flip(inputs):
        qml.X(0)
        return [qml.expval(qml.Z(wire)) for wire in (0, 1, 2)]

    simulator = Simulator(checked_trace(flip, {}, 1))
    assert simulator([[0]], []).tolist() == [[-1, 1, 1]]
    assert simulator.states([[0]], [])[0].tolist() == [0, 0, 0, 0, 1, 0, 0, 0]


def test_the_check_catches_a_wrong_trace():
    def two_faced(inputs):
        qml.RX(inputs[0] * (1.0 if type(inputs) is torch.Tensor else 1.001), 0)
        return qml.expval(qml.Z(0))

    with pytest.raises(TraceError, match="differs from PennyLane"):
        checked_trace(two_faced, {}, 1)


@pytest.mark.parametrize("device", ["default.qubit", "lightning.qubit"])
@settings(max_examples=10)
@given(circuits(max_wires=4, max_gates=8))
def test_a_gate_list_runs_the_same_on_pennylanes_devices(device, function):
    circuit = trace(function, INPUTS, {"weights": (WEIGHTS,)}).circuit

    def results(run):
        leaves = uniform(2, INPUTS).requires_grad_(), uniform(WEIGHTS).requires_grad_()
        outputs = run(*leaves)
        return outputs, *torch.autograd.grad(outputs.sin().sum(), leaves, materialize_grads=True)

    torch.testing.assert_close(
        results(lambda x, w: on_pennylane(circuit, device, x, w)),
        results(TorchSimulator(circuit, torch.float64)),
    )


@settings(max_examples=15)
@given(circuits())
def test_a_gate_list_survives_its_file(tmp_path, function):
    circuit = trace(function, INPUTS, {"weights": (WEIGHTS,)}).circuit
    circuit.save(tmp_path / "gates.json")
    assert GateList.load(tmp_path / "gates.json") == circuit


def test_format_version_1_still_opens(tmp_path):
    stored = Path(__file__).parent / "formats" / "gates_v1.json"
    outputs = Simulator(GateList.load(stored))([[0.4]], [0.5])
    assert outputs[0] == pytest.approx([np.cos(0.2), np.cos(0.1) ** 2, np.sin(0.1) ** 2])
    (tmp_path / "new.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(QStudyError, match="version 1, got 99"):
        GateList.load(tmp_path / "new.json")


USER_FILE = """import numpy as np, pennylane as qml, torch
def build(qubits, layers):
    def circuit(inputs, turn):
        {}
        return qml.expval(qml.Z(0))
    return circuit, {{"turn": 1}}
"""


def user_circuit(folder, line):
    (folder / "mine.py").write_text(USER_FILE.format(line))
    return gate_list_of(parse_circuit({"file": folder / "mine.py"}), 2, 1)


@pytest.mark.parametrize("first", ["inputs[0]", "inputs[..., 0]", "inputs[:, 0]"])
@pytest.mark.parametrize("library", ["np", "torch", "qml.math"])
def test_a_users_file_in_each_style(tmp_path, first, library):
    circuit = user_circuit(tmp_path, f"qml.RX({library}.arccos({first}) * turn, 0)")
    assert Simulator(circuit)([[0.3, 0]], [1.0]).item() == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("qml.RX(tunr, 0)", "mine.py, line 4: NameError: name 'tunr'"),
        ("qml.RX(turn if inputs[0] > 0 else 0, 0)", "line 4: cannot trace.* branches on"),
        ("qml.RX(np.random.rand(), 0)", "differs from PennyLane"),
        ("qml.QubitDensityMatrix([[1, 0], [0, 0]], 0)", "line 4: .*uses QubitDensityMatrix"),
        ("np.random.rand() < 1e-9 and qml.X(0)", "draws random numbers"),
        ("np.random.default_rng().random() < 1e-9 and qml.X(0)", "line 4: .*random numbers"),
        ("return qml.var(qml.Z(0))", "returns a variance"),
        ("qml.measure(0, postselect=1)", "postselects"),
        ("qml.RX(inputs[5], 0)", "line 4: IndexError: .*5"),
    ],
)
def test_a_fault_in_a_users_file_is_named(tmp_path, line, message):
    with pytest.raises(QStudyError, match=message):
        user_circuit(tmp_path, line)


def test_a_name_a_function_and_a_qiskit_circuit_become_gate_lists():
    assert as_gate_list("qcnn", 4, 1) == as_gate_list(wiring.qcnn, 4, 1) == builtin("qcnn", 4, 1)
    circuit = as_gate_list(z_feature_map(2, reps=1), 2, 1)
    state = Simulator(circuit).states([[0.3, 0.0]], [])[0]
    assert state == pytest.approx(np.exp([0, 0, 0.6j, 0.6j]) / 2)
    with pytest.raises(QStudyError, match="did you mean 'qcnn'"):
        as_gate_list("qcn", 4, 1)
    with pytest.raises(QStudyError, match="has 2 qubits"):
        as_gate_list(z_feature_map(2), 3, 1)


def test_a_start_is_a_name_a_number_or_one_of_them_for_each_weight():
    def start(given):
        return parse_circuit({"builtin": "qcnn", "start": given}).start

    assert [start("ones"), start(2), start("1e-3")] == ["ones", 2, 0.001]
    assert start({"blocks": "small", "last": 0.5}) == {"blocks": "small", "last": 0.5}
    for wrong in ("one", True, float("nan"), {"blocks": "one"}):
        with pytest.raises(
            ValueError, match=r"(?s)1 validation error.*expected a number or a name"
        ):
            start(wrong)


def test_several_amplitude_embeddings_are_one_preparation_up_to_a_limit():
    def twice(wires):
        def circuit(inputs):
            qml.AmplitudeEmbedding(inputs[..., :3], range(wires), pad_with=0)
            qml.AmplitudeEmbedding(inputs[..., 3:], range(wires, 2 * wires), pad_with=0)
            return qml.probs([wires - 1, 2 * wires - 1])

        return circuit

    traced = checked_trace(twice(2), {}, 5)
    probabilities = Simulator(traced).forward([[1, 2, 2, 3, 4]], []).outputs[0]
    assert probabilities == pytest.approx(np.kron([5 / 9, 4 / 9], [9 / 25, 16 / 25]))
    with pytest.raises(TraceError, match="take 18 wires together; the limit for several is 16"):
        checked_trace(twice(9), {}, 5)
