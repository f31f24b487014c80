import os
import subprocess
import sys
import threading
import tracemalloc
from dataclasses import replace
from itertools import combinations

import numpy as np
import pennylane as qml
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from qstudy.circuits.builtin.strongly_entangling import strongly_entangling
from qstudy.circuits.gate_list import BINARY, UNARY, Measurement, PauliTerm
from qstudy.core.threads import map_on_threads, thread_limit
from qstudy.errors import QStudyError, TooLargeError
from qstudy.simulator import forms, large_states, layout, schedule
from qstudy.simulator.runner import Simulator
from qstudy.tracing.from_pennylane import trace
from random_circuits import (
    ANGLES,
    GATES,
    INPUTS,
    WEIGHTS,
    RandomCircuit,
    assert_layers_agree,
    circuits,
    layer_pair,
    uniform,
)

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


@pytest.mark.parametrize(
    ("names", "turn", "kind"),
    [
        (["CRY", "CPhase"], None, forms.CONTROLLED),
        (["CNOT", "IsingZZ"], "PhaseShift", forms.MONOMIAL),
        (["CNOT"], "U3", forms.PAIRED),
    ],
)
@pytest.mark.parametrize("rows", [1, 9])
def test_blocks_that_take_less_arithmetic(names, turn, kind, rows):
    """A ring of such blocks between dense ones. Each block's target is the next one's control."""
    angles = [("weight", 0, number) for number in range(3)]
    ring = [(wire, (wire + 1) % 8) for wire in range(8)]
    gates = []
    for pair in ring:
        gates += [(name, pair, angles[: GATES[name][2]]) for name in names]
        if turn:
            gates.append((turn, pair[:1], angles[: GATES[turn][2]]))
    dense = [("XZ", pair, angles[:1]) for pair in ring[::2]]
    dense += [("U3", [wire], angles) for wire in range(8)]
    measurements = [([0, 3, 5, 6], ("XYZX", "ZZYY")), ([1, 2, 4, 7], None)]
    circuit = RandomCircuit(8, [*dense, *gates, *gates, *dense], measurements)
    plan = Simulator(trace(circuit, INPUTS, SHAPES).circuit).plan(0, False)
    assert kind in plan.blocks["form"]
    assert_layers_agree(*pair_for(circuit, torch.float64), uniform(rows, INPUTS))


@pytest.mark.parametrize(("angle", "kind"), [("weight", forms.CONTROLLED), ("input", forms.PAIRED)])
def test_closing_gates_without_inputs_move_into_a_dense_block(angle, kind):
    turns = [(angle, 0, 1)] * 3
    gates = [("CRY", [0, 1], turns[:1]), ("U3", [1], turns), ("IsingXX", [1, 2], turns[:1])]
    circuit = RandomCircuit(3, [*gates, ("U3", [2], turns)], [([0, 1, 2], ("XYZ", "YZX"))])
    plan = Simulator(trace(circuit, INPUTS, SHAPES).circuit).plan(0, False)
    applied = plan.steps["block"][plan.steps["kind"] == schedule.APPLY]
    assert plan.blocks["form"][applied].tolist() == [kind, forms.DENSE]
    assert_layers_agree(*pair_for(circuit, torch.float64), uniform(5, INPUTS))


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


@FEWER
@given(circuits(max_wires=9), st.sampled_from([1, 7, 32, 300]), st.sampled_from(["f", "d"]))
def test_each_member_of_a_stack_gets_what_it_gets_alone(circuit, rows, dtype):
    simulator = Simulator(trace(circuit, INPUTS, SHAPES).circuit, dtype, lambda: 2)
    inputs, weights = uniform(3, rows, INPUTS).numpy(), uniform(3, WEIGHTS).numpy()

    def results(x, w):
        done = simulator.forward(x, w)
        return done.outputs, *simulator.backward(done, done.outputs - 0.3)

    alone = zip(*map(results, inputs, weights, strict=True), strict=True)
    np.testing.assert_equal(results(inputs, weights), tuple(map(np.stack, alone)))


@st.composite
def with_diagonal_runs(draw, min_wires, max_wires):
    """A random circuit with a diagonal gate on every pair of wires, in its middle."""
    circuit = draw(circuits(min_wires, max_wires, max_gates=16))
    generator, run = np.random.default_rng(draw(st.integers(0, 99))), []

    def gate(name, wires):
        angle = generator.choice(list(ANGLES)), *generator.integers([INPUTS, WEIGHTS]).tolist()
        return name, wires, [angle] * GATES[name][2]

    for pair in combinations(range(circuit.wires), 2):
        wires = generator.permutation(pair).tolist()
        single = gate(generator.choice(["RZ", "PhaseShift", "T", "Z"]), wires[1:])
        name = generator.choice(["IsingZZ", "CRZ", "CPhase", "CZ", "CNOT"])
        run += [gate(name, wires), single]
        if name == "CNOT":
            run.append(gate(name, wires))
    everywhere = [gate("RX", [wire]) for wire in range(circuit.wires)]
    measurements = [*circuit.measurements, ([0, circuit.wires - 1], ("XY", "ZZ"))]
    gates = [*run, *everywhere, *circuit.gates, *everywhere, *run, *everywhere]
    return replace(circuit, gates=gates, measurements=measurements)


@PRECISIONS
@settings(max_examples=6)
@given(with_diagonal_runs(5, 9), st.sampled_from([1, 3, 17]))
def test_a_run_of_diagonal_gates_is_one_step(dtype, tolerance, circuit, rows):
    steps = Simulator(trace(circuit, INPUTS, SHAPES).circuit).plan(0, False).steps
    assert schedule.DIAGONAL in steps["kind"]
    assert_layers_agree(*pair_for(circuit, dtype), uniform(rows, INPUTS, dtype=dtype), tolerance)


@FEWER
@given(
    circuits(10, 12, max_gates=80) | with_diagonal_runs(10, 11),
    st.sampled_from([1, 2]),
    st.booleans(),
)
def test_a_large_state_in_sweeps_equals_one_in_tiles(monkeypatch, circuit, rows, is_one_cone):
    gate_list = trace(circuit, INPUTS, SHAPES).circuit
    wires = tuple(range(circuit.wires))
    whole = Measurement("expval", wires, (PauliTerm(1.0, "Y" * len(wires), wires),))
    each = [Measurement("expval", (wire,), (PauliTerm(1.0, "X", (wire,)),)) for wire in wires]
    added = [whole] if is_one_cone else each
    gate_list = replace(gate_list, measurements=(*gate_list.measurements, *added))
    inputs, weights = uniform(2, rows, INPUTS).numpy(), uniform(2, WEIGHTS).numpy()

    def results(threads):
        simulator = Simulator(gate_list, "d", lambda: threads)
        done = simulator.forward(inputs, weights)
        found = done.outputs, *simulator.backward(done, np.cos(done.outputs))
        return done.call.layout is None, [*found, simulator.states(inputs, weights)]

    in_tiles = results(1)
    with monkeypatch.context() as patch:
        patch.setattr(large_states, "PIECE_BYTES", 32 * 2 * layout.VECTOR_BYTES)
        patch.setattr(layout, "LONE_STATE_BYTES", 0)
        patch.setattr(layout, "LARGE_STATE_BYTES", 0)
        in_sweeps, on_three = results(1), results(3)
    assert (in_tiles[0], in_sweeps[0]) == (False, True)
    np.testing.assert_equal(on_three, in_sweeps)
    for found, expected in zip(in_sweeps[1], in_tiles[1], strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-11)


@pytest.mark.parametrize("operation", [name for name in (*UNARY, *BINARY) if hasattr(torch, name)])
def test_arithmetic_matches_torch_at_ties_too(operation):
    def circuit(inputs, weights):
        operands = (inputs[..., 0], inputs[..., 1])[: 1 + (operation in BINARY)]
        qml.RX(getattr(torch, operation)(*operands) + weights, 0)
        return qml.expval(qml.Z(0))

    rows = [[0.3, 0.8], [0.9, 0.2], [0.5, 0.5]]
    if operation.startswith("clamp") and torch.__version__ >= "2.14":
        rows.pop()  # its gradient at the bound changed, and ours is the same under every release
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
        assert done.call.layout.chunks > 1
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
    circuit, used = entangling(12, 3), set()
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


def test_mapped_work_keeps_its_order_and_to_one_thread_each(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert map_on_threads(lambda n: (n, thread_limit()), range(9)) == [(n, 1) for n in range(9)]
    with pytest.raises(ZeroDivisionError):
        map_on_threads(lambda n: 1 / n, range(-4, 4))
    assert thread_limit() == min(2, len(os.sched_getaffinity(0)))


def test_the_backward_pass_holds_the_same_states_at_any_depth():
    def states_held(layers):
        circuit = entangling(18, layers)
        simulator = Simulator(circuit, np.float64, lambda: 1)
        tracemalloc.start()
        simulator.backward(simulator.forward(*draws(circuit, 1)), 1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak // (16 << 18)

    warm = Simulator(entangling(18, 2), np.float64, lambda: 1)  # compiling takes memory too
    warm.backward(warm.forward(*draws(warm.circuit, 1)), 1)
    assert states_held(2) == states_held(6) == 2


def test_bad_requests_are_refused():
    circuit = entangling(3, 1)
    simulator = Simulator(circuit)
    with pytest.raises(QStudyError, match=r"3 inputs and 9 weights, got shapes \(2, 4\)"):
        simulator(np.zeros((2, 4)), np.zeros(9))
    with pytest.raises(QStudyError, match="1 or 2 rows of weights, got 3"):
        simulator(np.zeros((2, 3)), np.zeros((3, 9)))
    with pytest.raises(QStudyError, match="each of 4 members, got 1"):
        simulator(np.zeros((4, 2, 3)), np.zeros(9))
    with pytest.raises(TooLargeError, match="40 wires"):
        Simulator(entangling(40, 1))
    with pytest.raises(TooLargeError, match="fewer rows"):
        Simulator(entangling(24, 1)).states(np.zeros((1000, 24)), np.zeros(72))
    assert simulator(np.zeros((0, 3)), np.zeros(9)).shape == (0, 3)


def test_the_narrowest_registers(tmp_path):
    """A processor without AVX, which is also the width that ARM has."""
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [
        sys.executable,
        "-m",
        "pytest",
        __file__,
        "-k",
        "(wide_circuits or one_step) and dtype0",
    ]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "2 passed" in done.stdout, done.stdout
