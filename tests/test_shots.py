"""Estimates from shots against their means, variances and covariances in theory."""

import numpy as np
import pennylane as qml
import pytest
from qstudy.circuits.loading import as_gate_list
from qstudy.config.conditions import Condition
from qstudy.errors import QStudyError, TooLargeError
from qstudy.simulator.conditions import simulator_for
from qstudy.simulator.shots import estimators
from qstudy.simulator.shots.counting import draw_shares
from qstudy.tracing.from_pennylane import trace

SHOTS, REPEATS = 100, 6000
INPUTS, WEIGHTS = np.array([0.9, 0.3, -0.6]), np.array([0.7, -1.1, 0.4])


def measuring(*measurements):
    def function(inputs, weights):
        qml.AngleEmbedding(inputs, range(3), rotation="Y")
        qml.CNOT([0, 1])
        qml.CRX(weights[0] * inputs[0], [1, 2])
        qml.IsingZZ(weights[1], [0, 2])
        qml.RX(weights[2], 0)
        qml.PhaseShift(weights[1], 0)
        qml.CNOT([2, 3])
        return [
            qml.probs(own) if isinstance(own, list) else qml.expval(own) for own in measurements
        ]

    return trace(function, 3, {"weights": (3,)}).circuit


def exactly(noise, *measurements):
    return (
        simulator_for(measuring(*measurements), Condition(**noise))
        .forward([INPUTS], WEIGHTS)
        .outputs[0]
    )


def drawn(circuit, noise, seed=0):
    runner = simulator_for(circuit, Condition(**noise, shots=SHOTS))
    rows = np.tile(INPUTS, (REPEATS, 1))
    return runner, runner.forward(rows, WEIGHTS, generator=np.random.default_rng(seed))


def assert_mean(samples, expected):
    error = samples.std(0) / np.sqrt(len(samples))
    assert (np.abs(samples.mean(0) - expected) <= 4.5 * error + 1e-12).all()


@pytest.mark.parametrize("most_wires", [20, 0], ids=["counts", "normal"])
@pytest.mark.parametrize("last", [2, 3], ids=["from_words", "by_basis"])
@pytest.mark.parametrize("noise", [{}, {"amplitude_damping": 0.05, "readout": 0.03}])
def test_means_variances_and_covariances(monkeypatch, noise, last, most_wires):
    monkeypatch.setattr(estimators, "MAX_SAMPLED_WIRES", most_wires)
    a, b = qml.Z(0), qml.Z(1)
    others = qml.Y(0) @ qml.X(1), qml.X(0) @ qml.Y(1) @ qml.Z(2) @ qml.Z(3 if last == 3 else 2)
    observables = a, b, others[0], qml.simplify(others[1])
    samples = drawn(measuring(*observables), noise)[1].outputs
    means = exactly(noise, *observables)
    assert_mean(samples, means)
    expected = np.diag(1 - means**2)  # other bases have other shots
    expected[0, 1] = expected[1, 0] = exactly(noise, a @ b)[0] - means[0] * means[1]
    assert abs(expected[0, 1]) > 0.15
    np.testing.assert_allclose(SHOTS * np.cov(samples.T), expected, atol=0.06)


@pytest.mark.parametrize("matrix_size", [1 << 22, 0])
def test_probabilities_are_counts(monkeypatch, matrix_size):
    monkeypatch.setattr(estimators, "MAX_MATRIX_SIZE", matrix_size)
    samples = drawn(measuring([2, 0], qml.Z(2)), {})[1].outputs
    assert_mean(samples, exactly({}, [2, 0], qml.Z(2)))
    np.testing.assert_allclose(SHOTS * samples, np.round(SHOTS * samples), atol=1e-9)
    np.testing.assert_allclose(samples[:, :4] @ [1, 1, -1, -1], samples[:, 4], atol=1e-12)


@pytest.mark.parametrize("noise", [{}, {"depolarizing": 0.03}])
def test_shifted_gradients_are_unbiased(noise):
    circuit = measuring(qml.Z(0) + 0.5 * qml.Y(2), qml.X(0) @ qml.X(1))
    exact = simulator_for(circuit, Condition(**noise))
    expected = exact.backward(exact.forward([INPUTS], WEIGHTS), [1, -2])
    runner = simulator_for(circuit, Condition(**noise, shots=SHOTS))
    rows = (np.tile(own, (1000, 1)) for own in (INPUTS, WEIGHTS))
    done = runner.forward(*rows, generator=np.random.default_rng(0))
    for samples, gradient in zip(runner.backward(done, [1, -2]), expected, strict=True):
        assert_mean(samples, gradient.ravel())
    assert_mean(runner.backward(done, [1, -2], for_inputs=False)[1], expected[1])


def test_each_shift_has_shots_of_its_own():
    def function(inputs, weights):
        qml.RY(weights[0], 0)
        return qml.expval(qml.Z(0))

    runner = simulator_for(trace(function, 0, {"weights": (1,)}).circuit, Condition(shots=SHOTS))
    done = runner.forward(
        np.zeros((REPEATS, 0)), np.full((REPEATS, 1), 0.5), generator=np.random.default_rng(0)
    )
    # Half the difference of two independent estimates of -sin and sin.
    assert runner.backward(done, 1)[1].var() == pytest.approx(
        np.cos(0.5) ** 2 / (2 * SHOTS), rel=0.06
    )


def test_the_generator_alone_decides_the_draws():
    circuit = measuring(qml.Z(0))
    first, again, other = (drawn(circuit, {}, seed)[1].outputs for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    with pytest.raises(QStudyError, match="need a random generator"):
        simulator_for(circuit, Condition(shots=1)).forward([INPUTS], WEIGHTS)


@pytest.mark.parametrize("noise", [{}, {"depolarizing": 0.02}])
def test_threads_change_no_draw(monkeypatch, noise):
    monkeypatch.setattr("qstudy.simulator.shots.runner.PIECE_NUMBERS", 1000)
    circuit, condition = measuring(qml.Z(0), qml.X(2)), Condition(**noise, shots=SHOTS)

    def results(threads):
        runner, generator = (
            simulator_for(circuit, condition, "d", threads),
            np.random.default_rng(0),
        )
        done = runner.forward(np.tile(INPUTS, (40, 1)), WEIGHTS, generator=generator)
        return done.outputs, *runner.backward(done, 1), generator.random()

    np.testing.assert_equal(results(lambda: 2), results(lambda: 1))


def test_a_wide_circuit_needs_enough_shots():
    circuit = as_gate_list("enc_angle", 24, 1)
    inputs, weights = np.ones((300, 24)), np.ones(circuit.weight_count)
    runner = simulator_for(circuit, Condition(shots=400))
    samples = runner.forward(inputs, weights, generator=np.random.default_rng(0)).outputs
    assert_mean(samples, simulator_for(circuit).forward(inputs[:1], weights).outputs[0])
    with pytest.raises(TooLargeError, match=r"measures 24 wires.*100 shots or more"):
        simulator_for(circuit, Condition(shots=10))


@pytest.mark.parametrize("shots", [40, 4000], ids=["by_shot", "by_outcome"])
def test_shares_are_multinomial(shots):
    chances = np.array([0.4, 0, 0.125, 1e-3, 0.3, -1e-17, 0.074, 0.1])
    rows = np.vstack([np.tile(chances, (REPEATS, 1)), np.full(8, np.nan)])
    *shares, lost = draw_shares(rows, shots, np.random.default_rng(0))
    assert_mean(np.array(shares), chances)
    expected = np.diag(chances) - np.outer(chances, chances)
    np.testing.assert_allclose(shots * np.cov(np.transpose(shares)), expected, atol=0.012)
    assert np.isnan(lost).all()
