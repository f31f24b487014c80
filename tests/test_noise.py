"""The noisy simulator against PennyLane's `default.mixed`, Qiskit Aer and closed forms."""

import numpy as np
import pennylane as qml
import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from qiskit import QuantumCircuit
from qiskit.quantum_info import DensityMatrix, Pauli
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel
from qstudy.circuits.channels import pauli_words
from qstudy.circuits.editing import prepared_by_gates
from qstudy.circuits.gate_list import GateList
from qstudy.circuits.loading import as_gate_list
from qstudy.circuits.node_values import node_values
from qstudy.circuits.to_qiskit import fake_backend
from qstudy.config.conditions import Condition
from qstudy.errors import QStudyError, TooLargeError
from qstudy.hardware.programs import steps
from qstudy.hardware.rehearsal import _Cut
from qstudy.simulator.conditions import pauli_vectors, simulator_for
from qstudy.simulator.noise import ordering, program
from qstudy.simulator.noise.conditions import under
from qstudy.simulator.noise.devices import OnDevice
from qstudy.simulator.noise.runner import NoisySimulator
from qstudy.simulator.runner import Simulator
from qstudy.tracing.from_pennylane import trace
from qstudy.tracing.lowering import PENNYLANE_GATES
from qstudy.tracing.on_pennylane import _measure
from random_circuits import INPUTS, WEIGHTS, circuits

pytestmark = pytest.mark.usefixtures("double_precision")
NOISE = Condition(
    depolarizing={"one_qubit": 0.02, "two_qubit": 0.05},
    amplitude_damping=0.07,
    phase_damping={"two_qubit": 0.1},
)


def batch(circuit, rows, weights_per_row=False):
    draw = np.random.default_rng(0).normal
    weights = draw(size=(rows, circuit.weight_count))
    direction = draw(size=(rows, circuit.output_count))
    return (
        draw(size=(rows, circuit.input_count)),
        weights if weights_per_row else weights[0],
        direction,
    )


def results(runner, inputs, weights, direction):
    done = runner.forward(inputs, weights)
    return done.outputs, *runner.backward(done, direction)


def assert_same(found, expected, tolerance=1e-9):
    for a, b in zip(found, expected, strict=True):
        np.testing.assert_allclose(a, b, atol=tolerance, rtol=0)


def queue_with_noise(circuit, inputs, weights):
    """The gates, with the channels of NOISE placed by hand."""
    values, in_a_run = node_values(circuit, inputs, weights), set()

    def end_runs(wires):
        for wire in in_a_run.intersection(wires):
            qml.DepolarizingChannel(0.02, wire)
            qml.AmplitudeDamping(0.07, wire)
        in_a_run.difference_update(wires)

    for name, wires, angle in (gate for gate in circuit.gates if gate.name != "GPHASE"):
        angles = [] if angle is None else [values[angle]]
        if len(wires) == 2:
            end_runs(wires)
        if name in PENNYLANE_GATES:
            PENNYLANE_GATES[name](*angles, wires=wires)
        else:
            qml.PauliRot(*angles, name[1:], wires=wires)
        if len(wires) == 1:
            in_a_run.update(wires)
            continue
        for wire in wires:
            qml.DepolarizingChannel(0.05, wire)
            qml.AmplitudeDamping(0.07, wire)
            qml.PhaseDamping(0.1, wire)
    end_runs(range(circuit.wire_count))


def on_default_mixed(circuit, inputs, weights, direction):
    @qml.qnode(qml.device("default.mixed", wires=circuit.wire_count))
    def qnode(x, w):
        queue_with_noise(circuit, x, w)
        return [_measure(measurement) for measurement in circuit.measurements]

    x, w = (torch.tensor(own, requires_grad=True) for own in (inputs, weights))
    outputs = torch.stack([torch.hstack(qnode(row, w)) for row in x])
    gradients = torch.autograd.grad(
        outputs, (x, w), torch.tensor(direction), materialize_grads=True
    )
    return outputs.detach(), *gradients


QUICK = {"deadline": None, "derandomize": True, "suppress_health_check": list(HealthCheck)}


@settings(max_examples=12, **QUICK)
@given(circuits(min_wires=2, max_wires=4, max_gates=8))
def test_random_circuits_equal_default_mixed(function):
    circuit = trace(function, INPUTS, {"weights": (WEIGHTS,)}).circuit
    given = batch(circuit, 1)
    assert_same(results(simulator_for(circuit, NOISE), *given), on_default_mixed(circuit, *given))


@settings(max_examples=25, **QUICK)
@given(circuits(), st.sampled_from([1, 3, 20, 70]), st.booleans(), st.booleans(), st.booleans())
def test_every_road_gives_the_exact_result_without_noise(
    function, rows, weights_per_row, row_by_row, recomputes
):
    circuit = trace(function, INPUTS, {"weights": (WEIGHTS,)}).circuit
    given = batch(circuit, rows, weights_per_row)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ordering, "NEGLIGIBLE_COST", 0)
        if row_by_row:
            patch.setattr(program, "MAX_TILE_BYTES", -1)
        if recomputes:
            patch.setattr(program, "KEPT_BYTES", 0)
        found = results(NoisySimulator(circuit), *given)
    assert_same(found, results(Simulator(circuit), *given), 1e-10)


def test_threads_precision_and_a_second_backward_pass():
    circuit = under(as_gate_list("enc_reupload", 6, 3), NOISE)
    inputs, weights, direction = given = batch(circuit, 200)
    alone, shared = (
        results(NoisySimulator(circuit, threads=lambda n=n: n), *given) for n in (1, 2)
    )
    assert_same(alone, shared, 0)
    simulator = NoisySimulator(circuit, np.float32)
    done = simulator.forward(inputs, weights)
    for for_inputs in (True, False):
        assert_same(simulator.backward(done, direction, for_inputs)[1:], alone[2:], 1e-4)
    assert simulator(inputs[:0], weights).shape == (0, 6)


def amplitudes(inputs, weights):
    qml.AmplitudeEmbedding(inputs, range(3), pad_with=0)
    qml.StronglyEntanglingLayers(weights, range(4))
    return qml.expval(qml.Y(0) @ qml.X(2)), qml.probs([3, 1])


def test_prepared_amplitudes():
    circuit = trace(amplitudes, 6, {"weights": (1, 4, 3)}).circuit
    inputs, *rest = batch(circuit, 3)
    inputs[0, 2:4] = 0
    expected = results(Simulator(circuit), inputs, *rest)
    assert_same(results(NoisySimulator(circuit), inputs, *rest), expected)
    by_gates = results(Simulator(prepared_by_gates(circuit)), inputs, *rest)
    assert np.isfinite(by_gates[1]).all()
    assert_same(
        [by_gates[0], by_gates[1][1:], by_gates[2]], [expected[0], expected[1][1:], expected[2]]
    )
    with pytest.raises(QStudyError, match="norm 1"):
        NoisySimulator(circuit)(0 * inputs, rest[0])


def test_readout_errors_shift_and_shrink_each_bit():
    def function(inputs):
        qml.RY(inputs[0], 0)
        qml.RY(inputs[1], 1)
        return qml.expval(qml.X(0)), qml.expval(qml.X(0) @ qml.Z(1)), qml.probs(1)

    condition = Condition(readout={"one_given_zero": 0.02, "zero_given_one": 0.1})
    runner = simulator_for(trace(function, 2, {}).circuit, condition)
    x, z = 0.88 * np.sin(0.4) + 0.08, 0.88 * np.cos(1.1) + 0.08
    assert_same(runner.forward([[0.4, 1.1]], []).outputs, [[x, x * z, (1 + z) / 2, (1 - z) / 2]])


def test_pauli_vectors_are_the_density_matrix():
    circuit = as_gate_list("enc_iqp", 3, 1)
    inputs, weights, _ = batch(circuit, 1)

    @qml.qnode(qml.device("default.mixed", wires=3))
    def density_matrix():
        queue_with_noise(circuit, torch.tensor(inputs[0]), torch.tensor(weights))
        return qml.state()

    vector = pauli_vectors(circuit, NOISE)(inputs, weights)[0]
    assert_same(np.tensordot(vector, pauli_words(3), 1) / 8, density_matrix())


def test_a_shallow_circuit_of_100_wires_equals_its_first_few():
    wide, narrow = (as_gate_list("enc_angle", qubits, 1) for qubits in (100, 4))
    inputs, weights, _ = batch(wide, 2)
    first_weights = weights.reshape(2, 2, 100)[..., :4].ravel()
    found = simulator_for(wide, NOISE).forward(inputs, weights).outputs
    assert_same(
        found[:, :3],
        simulator_for(narrow, NOISE).forward(inputs[:, :4], first_weights).outputs[:, :3],
    )


def test_a_deep_wide_circuit_is_refused_with_its_memory():
    with pytest.raises(
        TooLargeError, match=r"13 wires at once, which would take 512 MiB.*12 wires"
    ):
        simulator_for(as_gate_list("strongly_entangling", 13, 10), NOISE)
    with pytest.raises(TooLargeError, match="20 wires at once, which would take 8 TiB"):
        pauli_vectors(as_gate_list("enc_angle", 20, 1), NOISE)


def test_channels_are_saved_with_a_gate_list(tmp_path):
    circuit = under(as_gate_list("enc_angle", 2, 1), NOISE)
    circuit.save(tmp_path / "gates.json")
    assert GateList.load(tmp_path / "gates.json") == circuit


def routed(inputs, weights):
    qml.AngleEmbedding(inputs, range(3))
    qml.StronglyEntanglingLayers(weights[:1], range(3))
    qml.IsingXY(weights[1, 0, 0] * inputs[1], [0, 2])
    qml.CRY(weights[1, 0, 1], [2, 1])
    return [qml.expval(qml.Z(wire)) for wire in range(3)]


@pytest.mark.parametrize("device", ["fake_fez", "fake_manila"])
def test_a_device_equals_aer(device):
    circuit = trace(routed, 3, {"weights": (2, 3, 3)}).circuit
    inputs, weights, _ = batch(circuit, 1)
    placed = OnDevice(circuit, device)
    values = node_values(circuit, torch.tensor(inputs[0]), torch.tensor(weights))
    native = placed.native.assign_parameters(
        {own: float(values[int(own.name[1:])]) for own in placed.native.parameters}
    )
    small = QuantumCircuit(len(placed.qubits))
    for step in (step for step in native.data if step.name != "measure"):
        small.append(
            step.operation, [placed.qubits.index(native.find_bit(q).index) for q in step.qubits]
        )
    small.save_density_matrix()
    pairs = frozenset(on for _, on in steps(native) if len(on) == 2)
    model = NoiseModel.from_backend(_Cut(fake_backend(device), tuple(placed.qubits), pairs))
    result = AerSimulator(method="density_matrix", noise_model=model).run(small).result()
    state, expected = DensityMatrix(result.data()["density_matrix"]), []
    for wire in range(3):
        read = state.probabilities([wire]) @ model._local_readout_errors[wire,].probabilities
        expected.append(read[0] - read[1])
    found = simulator_for(circuit, Condition(device=device)).forward(inputs, weights).outputs
    assert_same(found, [expected], 1e-7)
    assert 1e-3 < np.abs(found - Simulator(circuit)(inputs, weights)).max() < 0.2
    vector = pauli_vectors(circuit, Condition(device=device))(inputs, weights)
    assert vector[0, 0b011011] == pytest.approx(state.expectation_value(Pauli("ZYX"), [0, 1, 2]))


def test_phase_gates_leave_no_symbolic_phase():
    """Qiskit would take many minutes to sum those of a larger QCNN."""
    circuit = as_gate_list("qcnn", 4, 1)
    assert isinstance(OnDevice(circuit, "fake_fez").native.global_phase, float)
    inputs, weights, _ = batch(circuit, 3)
    found = simulator_for(circuit, Condition(device="fake_fez")).forward(inputs, weights).outputs
    assert_same([found], [Simulator(circuit)(inputs, weights)], 0.15)


def test_a_device_takes_no_other_noise():
    with pytest.raises(ValueError, match="brings its own errors"):
        Condition(device="fake_fez", depolarizing=0.01)
