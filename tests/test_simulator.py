import os
import subprocess
import sys
import threading
import tracemalloc
from dataclasses import replace

import numpy as np
import pennylane as qml
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from qstudy.circuits.builtin.strongly_entangling import strongly_entangling
from qstudy.circuits.gate_list import BINARY, UNARY
from qstudy.core.threads import thread_limit
from qstudy.errors import QStudyError, TooLargeError
from qstudy.simulator import layout
from qstudy.simulator.runner import Simulator
from qstudy.tracing.from_pennylane import trace
from random_circuits import INPUTS, WEIGHTS, assert_layers_agree, circuits, layer_pair, uniform

SHAPES = {"weights": (WEIGHTS,)}
PRECISIONS = pytest.mark.parametrize(
    ("dtype", "tolerance"), [(torch.float64, 1e-10), (torch.float32, 1e-4)]
)
FEWER = settings(max_examples=settings().max_examples // 3)


def pair_for(circuit, dtype):
    qnode = qml.QNode(circuit.__call__, qml.device("default.qubit", wires=circuit.wires))
    return layer_pair(qnode, SHAPES, dtype)


def entangling(qubits, layers):
    function, shapes = strongly_entangling(qubits, layers)
    return trace(function, qubits, shapes).circuit


def draws(circuit, rows):
    generator = np.random.default_rng(0)
    return generator.normal(size=(rows, circuit.input_count)), generator.normal(
        size=circuit.weight_count
    )


@PRECISIONS
@given(circuits(), st.sampled_from([1, 2, 7, 16, 35]))
def test_values_and_both_gradients_match_default_qubit(dtype, tolerance, circuit, rows):
    inputs = uniform(rows, INPUTS, dtype=dtype, low=-3, high=3)
    assert_layers_agree(*pair_for(circuit, dtype), inputs, tolerance)


@PRECISIONS
@FEWER
@given(circuits(min_wires=9, max_wires=13, max_gates=60), st.sampled_from([1, 2, 3, 5]))
def test_wide_circuits_whose_wires_share_the_lanes(dtype, tolerance, circuit, rows):
    assert_layers_agree(*pair_for(circuit, dtype), uniform(rows, INPUTS, dtype=dtype), tolerance)


@given(circuits(max_wires=11), st.sampled_from([1, 3, 9]))
def test_states_match_with_their_global_phase(circuit, rows):
    inputs, weights = uniform(rows, INPUTS), uniform(WEIGHTS)

    @qml.qnode(qml.device("default.qubit", wires=circuit.wires))
    def state():
        replace(circuit, measurements=[])(inputs, weights)
        return qml.state()

    simulator = Simulator(trace(circuit, INPUTS, SHAPES, wires=range(circuit.wires)).circuit)
    np.testing.assert_allclose(
        simulator.states(inputs.numpy(), weights.numpy()), state(), atol=1e-12
    )


@FEWER
@given(circuits(max_wires=10), st.sampled_from([2, 19]))
def test_weights_per_row_equal_separate_calls(circuit, rows):
    simulator = Simulator(trace(circuit, INPUTS, SHAPES).circuit)
    inputs, weights = uniform(rows, INPUTS).numpy(), uniform(rows, WEIGHTS).numpy()

    def results(x, w):
        done = simulator.forward(x, w)
        return done.outputs, *simulator.backward(done, np.cos(done.outputs))

    singly = [results(inputs[[row]], weights[row]) for row in range(rows)]
    for together, parts in zip(results(inputs, weights), zip(*singly, strict=True), strict=True):
        np.testing.assert_allclose(together, np.vstack(parts), atol=1e-12)


@pytest.mark.parametrize("operation", [name for name in (*UNARY, *BINARY) if hasattr(torch, name)])
def test_arithmetic_matches_torch_at_ties_too(operation):
    def circuit(inputs, weights):
        operands = (inputs[..., 0], inputs[..., 1])[: 1 + (operation in BINARY)]
        qml.RX(getattr(torch, operation)(*operands) + weights, 0)
        return qml.expval(qml.Z(0))

    rows = [[0.3, 0.8], [0.9, 0.2], [0.5, 0.5]]
    if operation not in ("log", "sqrt", "pow"):
        rows += [[-0.4, 0.3], [0.0, 0.6], [0.7, -0.3]]
    pair = layer_pair(qml.QNode(circuit, qml.device("default.qubit")), {"weights": 1})
    assert_layers_agree(*pair, torch.tensor(rows, dtype=torch.float64))


@given(st.lists(st.floats(-1e300, 1e300) | st.floats(-1e7, 1e7) | st.floats(-9, 9), min_size=1))
def test_angles_of_any_size(angles):
    def circuit(inputs):
        qml.RX(inputs[0], 0)
        return qml.expval(qml.Z(0))

    simulator = Simulator(trace(circuit, 1, {}).circuit)
    np.testing.assert_allclose(
        simulator(np.c_[angles], [])[:, 0], np.cos(angles), rtol=0, atol=1e-14
    )


def test_a_nan_stays_in_its_own_row():
    circuit = entangling(3, 2)
    inputs, weights = draws(circuit, 5)
    clean = Simulator(circuit)(inputs, weights)
    inputs[2, 1] = np.nan
    outputs = Simulator(circuit)(inputs, weights)
    assert np.isnan(outputs[2]).all()
    np.testing.assert_array_equal(np.delete(outputs, 2, 0), np.delete(clean, 2, 0))


@pytest.mark.parametrize(("qubits", "rows"), [(4, 3001), (12, 37)])
def test_the_thread_count_changes_no_bit(qubits, rows):
    circuit, results = entangling(qubits, 3), []
    for threads in (1, 2, 5):
        simulator = Simulator(circuit, np.float32, lambda threads=threads: threads)
        done = simulator.forward(*draws(circuit, rows))
        assert done.layout.chunks > 1
        results.append([done.outputs, *simulator.backward(done, done.outputs)])
    np.testing.assert_equal(results[1:], [results[0]] * 2)


def test_chunks_add_up_to_the_whole_gradient():
    function, shapes = strongly_entangling(3, 2)
    pair = layer_pair(qml.QNode(function, qml.device("default.qubit")), shapes)
    assert_layers_agree(*pair, uniform(5003, 3))


def test_recomputed_states_give_the_gradient_of_kept_ones(monkeypatch):
    circuit = entangling(6, 2)
    kept = Simulator(circuit).forward(*draws(circuit, 20))
    monkeypatch.setattr(layout, "KEPT_STATE_BYTES", 0)
    simulator = Simulator(circuit)
    recomputed = simulator.forward(*draws(circuit, 20))
    assert len(kept.kept) > len(recomputed.kept) == 0
    np.testing.assert_equal(simulator.backward(recomputed, 1), simulator.backward(kept, 1))


@pytest.mark.parametrize(("limit", "has_others"), [(1, False), (2, True)])
def test_the_thread_limit_is_respected(limit, has_others):
    circuit, used = entangling(12, 2), set()
    simulator = Simulator(circuit, np.float32, lambda: limit)
    kernel = simulator._kernel
    simulator._kernel = lambda *arguments: used.add(threading.get_ident()) or kernel(*arguments)
    simulator(*draws(circuit, 64))
    assert bool(used - {threading.get_ident()}) == has_others


def test_the_limit_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_limit() == 1
    monkeypatch.setenv("OMP_NUM_THREADS", "4096")
    assert thread_limit() <= os.cpu_count()


def test_the_backward_pass_holds_the_same_states_at_any_depth():
    def states_held(layers):
        circuit = entangling(18, layers)
        simulator = Simulator(circuit, np.float64, lambda: 1)
        tracemalloc.start()
        simulator.backward(simulator.forward(*draws(circuit, 1)), 1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak // (16 << 18)

    assert states_held(2) == states_held(6) == 3


def test_bad_requests_are_refused():
    circuit = entangling(3, 1)
    simulator = Simulator(circuit)
    with pytest.raises(QStudyError, match=r"3 inputs and 9 weights, got shapes \(2, 4\)"):
        simulator(np.zeros((2, 4)), np.zeros(9))
    with pytest.raises(QStudyError, match="1 or 2 rows of weights, got 3"):
        simulator(np.zeros((2, 3)), np.zeros((3, 9)))
    with pytest.raises(TooLargeError, match="40 wires"):
        Simulator(entangling(40, 1))
    with pytest.raises(TooLargeError, match="fewer rows"):
        Simulator(entangling(24, 1)).states(np.zeros((1000, 24)), np.zeros(72))
    assert simulator(np.zeros((0, 3)), np.zeros(9)).shape == (0, 3)


def test_the_narrowest_registers(tmp_path):
    """A processor without AVX, which is also the width that ARM has."""
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", __file__, "-k", "wide_circuits and dtype0"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout
