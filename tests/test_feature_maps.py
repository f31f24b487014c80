"""The feature maps and the hardware-efficient ansatz, against PennyLane's and Qiskit's own."""

import numpy as np
import pennylane as qml
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit.library import n_local, zz_feature_map
from qiskit.quantum_info import Statevector
from qstudy.circuits.loading import gate_list_of
from qstudy.config.circuits import parse_circuit
from qstudy.simulator.runner import Simulator

ROWS = np.array([[0.3, -0.7, 1.1, 2.0], [0.5, 0.2, -0.4, -1.3]])


def states(name, inputs, layers, weights=(), **options):
    circuit = gate_list_of(parse_circuit({"builtin": name, **options}), inputs.shape[1], layers)
    return Simulator(circuit).states(inputs, weights)


def overlap(ours, circuit):
    return abs(np.vdot(ours, Statevector(circuit).reverse_qargs().data))


@pytest.mark.parametrize(("repeats", "kernel"), [(1, 0.359552), (2, 0.484081), (5, 0.057925)])
def test_iqp_known_values(repeats, kernel):
    first, second = states("iqp", ROWS[:, :3], repeats)
    assert abs(np.vdot(first, second)) ** 2 == pytest.approx(kernel, abs=1e-6)


@pytest.mark.parametrize("qubits", [1, 2, 4])
def test_iqp_is_pennylanes(qubits):
    @qml.qnode(qml.device("default.qubit"))
    def theirs(inputs):
        qml.IQPEmbedding(inputs, range(qubits), n_repeats=2)
        return qml.state()

    inputs = ROWS[:, :qubits]
    ours = states("iqp", inputs, 2, input_scale=0.5)
    np.testing.assert_allclose(ours, theirs(inputs / 2), atol=1e-12)


@pytest.mark.parametrize("qubits", [2, 4])
@pytest.mark.parametrize("entanglement", ["full", "linear", "circular"])
def test_the_zz_feature_map_is_qiskits(entanglement, qubits):
    inputs = ROWS[:1, :qubits]
    (ours,) = states("zz_feature_map", inputs, 2, entanglement=entanglement)
    theirs = zz_feature_map(qubits, 2, entanglement).assign_parameters(inputs[0])
    assert overlap(ours, theirs) == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(
    ("rotations", "entangler", "entanglement"),
    [("YZ", "CX", "linear"), ("Y", "CX", "circular"), ("ZXZ", "CZ", "full")],
)
def test_the_hardware_efficient_ansatz_is_qiskits(rotations, entangler, entanglement):
    blocks = [f"r{axis.lower()}" for axis in rotations]
    ansatz = n_local(4, blocks, entangler.lower(), entanglement, reps=2)
    weights = np.random.default_rng(0).normal(size=ansatz.num_parameters)
    theirs = QuantumCircuit(4)
    for qubit, angle in enumerate(ROWS[0]):
        theirs.ry(angle, qubit)
    theirs.compose(ansatz.assign_parameters(weights), inplace=True)
    options = {"rotations": [*rotations], "entangler": entangler, "entanglement": entanglement}
    (ours,) = states("hardware_efficient", ROWS[:1], 2, weights, **options)
    assert overlap(ours, theirs) == pytest.approx(1, abs=1e-12)
