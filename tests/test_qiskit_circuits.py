"""Qiskit circuits and OpenQASM files, against Qiskit's own answers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qiskit import QuantumCircuit, qasm2, qasm3, qpy
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit.library import (
    EfficientSU2,
    ZZFeatureMap,
    efficient_su2,
    qaoa_ansatz,
    real_amplitudes,
    zz_feature_map,
)
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import Pauli, SparsePauliOp, Statevector
from qstudy.circuits.loading import checked_trace, gate_list_of
from qstudy.config.circuits import parse_circuit
from qstudy.errors import QStudyError
from qstudy.simulator.runner import Simulator
from qstudy.tracing.from_qiskit import QiskitFunction


def simulator(circuit, observables=None, names=("x",), inputs=1):
    own = QiskitFunction(circuit, observables, names, inputs)
    return Simulator(checked_trace(own.function, own.weight_shapes, own.input_count))


def every_z(bound):
    state = Statevector(bound)
    return [state.expectation_value(Pauli("Z"), [q]).real for q in range(bound.num_qubits)]


def from_file(folder, name, text, qubits=2, **keys):
    (folder / name).write_text(text)
    return gate_list_of(parse_circuit({"file": folder / name, **keys}), qubits, 1)


@pytest.mark.parametrize("ansatz", [efficient_su2, real_amplitudes])
@pytest.mark.parametrize("is_exported", [False, True])
def test_library_circuits(tmp_path, ansatz, is_exported):
    encoding, trained = zz_feature_map(11, 1, "linear"), ansatz(11, reps=1)
    circuit, generator = encoding.compose(trained), np.random.default_rng(0)
    x, w = generator.random(11), generator.random(trained.num_parameters)
    if is_exported:
        ours = Simulator(from_file(tmp_path, "a.qasm", qasm3.dumps(circuit), 11))
    else:
        ours = simulator(circuit, inputs=11)
    expected = every_z(encoding.assign_parameters(x).compose(trained.assign_parameters(w)))
    np.testing.assert_allclose(ours([x], w)[0], expected, atol=1e-9)


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_any_standard_gates(seed):
    circuit = random_circuit(4, 3, seed=seed)
    x = Parameter("x")
    circuit.ry(x.sin() * x + 2 / (1 + x.exp()) - abs(x) ** 1.5, 1)
    expected = every_z(circuit.assign_parameters([0.7]))
    np.testing.assert_allclose(simulator(circuit)([[0.7]], [])[0], expected, atol=1e-9)


@pytest.mark.parametrize(("data", "weight"), [("x", "a"), ("t2", "t10"), ("t10", "t2")])
def test_values_are_bound_by_name(data, weight):
    circuit = QuantumCircuit(2)
    circuit.ry(Parameter(data), 0)
    circuit.ry(Parameter(weight), 1)
    found = simulator(circuit, names=[data])([[0.3]], [1.1])[0]
    assert found == pytest.approx([0.95534, 0.45360], abs=1e-5)


def test_qubit_zero_is_wire_zero_in_both_libraries(tmp_path):
    circuit = QuantumCircuit(3)
    circuit.x(0)
    assert simulator(circuit, names=[])([[]], [])[0].tolist() == [-1, 1, 1]
    assert simulator(circuit, ["IIZ", "ZII"], [])([[]], [])[0].tolist() == [-1, 1]
    text = """import pennylane as qml
def build(qubits, layers):
    def circuit(inputs):
        qml.X(0)
        return [qml.expval(qml.Z(wire)) for wire in range(3)]
    return circuit, {}"""
    assert Simulator(from_file(tmp_path, "a.py", text, 3))([[0] * 3], [])[0].tolist() == [-1, 1, 1]


def test_sums_of_paulis_and_a_vector_with_an_unused_element():
    cost, x = SparsePauliOp(["ZZI", "IXY", "III"], [0.5, -2, 1]), ParameterVector("x", 3)
    circuit = QuantumCircuit(3)
    circuit.rx(x[2], 0)
    circuit.ry(x[0], 1)
    circuit.compose(ansatz := qaoa_ansatz(SparsePauliOp(["ZZI", "IZZ"])), inplace=True)
    values = {x[0]: 0.1, x[2]: 0.3} | dict(zip(ansatz.parameters, (0.4, 0.5), strict=True))
    expected = Statevector(circuit.assign_parameters(values)).expectation_value(cost).real
    found = simulator(circuit, cost, inputs=3)([[0.1, 0.2, 0.3]], [0.4, 0.5])
    assert found.item() == pytest.approx(expected)


HEAD = 'OPENQASM 3;\ninclude "stdgates.inc";\ninput float[64] x0;\nqubit[2] q;\nbit[2] c;\n'


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("c[0] = measure q[0]; if (c[0]) { x q[1]; } c[1] = measure q[1];", [[0.92106], [0.82534]]),
        (
            "c[0] = measure q[0]; if (c == 1) { z q[1]; } else { x q[1]; } reset q[0];",
            [[1, -0.92106], [1, -0.82534]],
        ),
        (
            "for int i in [0:1] { ry(-x0 / 2) q[0]; } x q[1]; c[1] = measure q[0]; c[0] = measure "
            "q[1];",
            [[-1, 1], [-1, 1]],
        ),
    ],
)
def test_measurements_conditions_and_loops(tmp_path, body, expected):
    circuit = from_file(tmp_path, "a.qasm", f"{HEAD}ry(x0) q[0];\n{body}", inputs=1)
    np.testing.assert_allclose(Simulator(circuit)([[0.4], [0.6]], []), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("condition", "flips"),
    [
        ("m == 1", "10 11"),
        ("m != 1", "00 01"),
        ("0 == m", "00 01"),
        ("!m", "00 01"),
        ("m && c[0] == 0", "10"),
        ("m || c[0]", "01 10 11"),
        ("c != 1", "00 10"),
        ("c[0:1] >= 1", "01 11"),
        ("c[1]", ""),  # no measurement has set it
        ("m) if (!c[0]", "10"),
    ],
)
def test_conditions(tmp_path, condition, flips):
    text = f"""OPENQASM 3; include "stdgates.inc"; qubit[3] q; bit m; bit[2] c; bit last;
    ry(0.4) q[0]; ry(1.1) q[1]; m = measure q[0]; c[0] = measure q[1];
    if ({condition}) x q[2];
    last = measure q[2];"""
    chances = np.outer(*(np.sin([np.pi / 2 - t / 2, t / 2]) ** 2 for t in (0.4, 1.1)))
    expected = 1 - 2 * sum(chances[int(a), int(b)] for a, b in flips.split())
    outputs = Simulator(from_file(tmp_path, "a.qasm", text, 3))([[]], [])
    assert outputs[0, -1] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ry(0.3) q[0]; cx q[0],q[1];", [0.95534, 0.95534]),
        ("gate rzz(t) a,b { ry(t) b; } rzz(0.3) q[0],q[1];", [1, 0.95534]),
        ("creg c[1]; ry(0.4) q[0]; measure q[0] -> c[0]; if (c==1) x q[1];", [0.92106, 0.92106]),
    ],
)
@pytest.mark.parametrize("head", ["\ufeff// OPENQASM 3\r\nOPENQASM 2.0;\r\n", ""])
def test_openqasm_2(tmp_path, head, text, expected):
    circuit = from_file(tmp_path, "a.qasm", f'{head}include "qelib1.inc"; qreg q[2]; {text}')
    assert Simulator(circuit)([[]], [])[0] == pytest.approx(expected, abs=1e-5)


@settings(max_examples=6)
@given(st.integers(0, 10**6), st.sampled_from([qasm2, qasm3]))
def test_whatever_qiskit_exports(tmp_path, seed, language):
    circuit = random_circuit(4, 3, seed=seed)
    ours = Simulator(from_file(tmp_path, "a.qasm", language.dumps(circuit), 4))
    np.testing.assert_allclose(ours([[]], [])[0], every_z(circuit), atol=1e-9)


def functions_of_inputs():
    circuit, (a, b) = QuantumCircuit(2), ParameterVector("x", 2)
    for angle in (a**2, -(b**2), a.sin() / 3, b.arccos(), (a + 1) ** -1.5, 2**b, abs(a).log()):
        circuit.ry(angle * (a - b).sign(), 0)
        circuit.crx(angle, 0, 1)
    return circuit


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("suffix", ["qasm", "qpy"])
@pytest.mark.parametrize(
    "make", [functions_of_inputs, lambda: ZZFeatureMap(2).compose(EfficientSU2(2, reps=3))]
)
def test_qiskits_own_files(tmp_path, make, suffix):
    circuit, file = make(), tmp_path / f"a.{suffix}"
    with file.open("wb") as stream:
        stream.write(qasm3.dumps(circuit).encode()) if suffix == "qasm" else qpy.dump(
            circuit, stream
        )
    values = np.random.default_rng(0).random(circuit.num_parameters)
    ours = Simulator(gate_list_of(parse_circuit({"file": file}), 2, 1))
    expected = every_z(circuit.assign_parameters(values))
    np.testing.assert_allclose(ours([values[:2]], values[2:])[0], expected, atol=1e-9)


def test_a_gates_arguments_are_bound_in_the_order_declared(tmp_path):
    body = """const float half = 0.5; const int last = 2 - 1;
    gate g(theta, unused, phi) a, b { ry(theta) a; ry(phi * half) b; }
    g(x0, 9, 2.2) q[0], q[last];"""
    outputs = Simulator(from_file(tmp_path, "a.qasm", HEAD + body, inputs=1))([[0.3]], [])
    assert outputs[0] == pytest.approx([0.95534, 0.45360], abs=1e-5)


def test_a_loops_counter_picks_qubits(tmp_path):
    body = "float step = 0.4; for int i in [1:-1:0] { ry(x0 + 2 * i * step) q[i]; }"
    outputs = Simulator(from_file(tmp_path, "a.qasm", HEAD + body, inputs=1))([[0.3]], [])
    assert outputs[0] == pytest.approx([0.95534, 0.45360], abs=1e-5)


BUILD = "from qiskit.circuit.library import *\ndef build(qubits, layers):\n    return "


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.qasm", HEAD + "ry(x0) q[0];\nwobble q[1];", r"a\.qasm, line 7: .*wobble"),
        ("a.qasm", HEAD + "ry(x q[0];", r"a\.qasm, line 6: no viable alternative"),
        ("a.qasm", HEAD + "h q[0];\n`", r"a\.qasm, line 7: "),
        ("a.qasm", HEAD + "ry(1/2) q[0];", r"line 6: 1/2 divides integers"),
        ("a.qasm", HEAD + "def f() {}", r"line 6: .*not supported.*qpy\.dump"),
        ("a.qasm", "OPENQASM 2.0;\nqreg q[2];\nwobble q;", r"a\.qasm, line 3: .*wobble"),
        ("a.qasm", HEAD + "for int i in [0:9999999] { h q; }", "line 6: its loops have over"),
        ("a.qasm", HEAD + "float a = 1.0; a = 2.0;", "line 6: .*not supported"),
        ("a.qasm", "// nothing", "holds no circuit"),
        ("a.qpy", HEAD, "cannot read it as a QPY file"),
        ("a.qasm", HEAD + "ry(x0) q[0];", "has 1 inputs, and the study gives it 2"),
        ("a.qasm", HEAD.replace("[2] q", "[3] q"), "it has 3 qubits, and the study 2"),
        ("a.py", BUILD + "real_amplitudes(qubits)", "no parameter is named x .* it has θ"),
        ("a.py", BUILD + "zz_feature_map(qubits), ['ZZZ']", "an observable has 3 qubits"),
        ("a.py", BUILD + "zz_feature_map(qubits, entanglement='x')", r"a\.py, line 3: "),
        ("a.py", BUILD + "3", "expected build to return"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, name, text, message):
    with pytest.raises(QStudyError, match=message):
        from_file(tmp_path, name, text)


def test_a_fault_in_a_neighbouring_file(tmp_path):
    (tmp_path / "my_parts.py").write_text("def build(qubits, layers):\n    return 1 / 0")
    with pytest.raises(QStudyError, match=r"my_parts\.py, line 2: ZeroDivisionError"):
        from_file(tmp_path, "a.py", "from my_parts import build")
