from functools import reduce
from itertools import combinations

import numpy as np
import pennylane as qml
import pytest
import qstudy
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from qstudy.circuits.loading import checked_trace
from qstudy.errors import QStudyError, TooLargeError
from qstudy.metrics import tangents
from qstudy.metrics.effective_dimension import FEW_ROWS, information_spectra
from qstudy.metrics.estimates import jackknife, mean_of
from qstudy.metrics.expressibility import divergence_estimates, divergences
from qstudy.metrics.trained import before_and_after
from qstudy.simulator.runner import Simulator
from qstudy.tracing.from_pennylane import trace
from random_circuits import INPUTS, WEIGHTS, circuits, uniform
from scipy import special, stats
from scipy.spatial.distance import jensenshannon

metrics = qstudy.metrics


def ghz(n):
    return np.bincount([0, 2**n - 1])[None] / np.sqrt(2)


def w_state(n):
    return np.bincount(1 << np.arange(n), minlength=2**n)[None] / np.sqrt(n)


def haar(draws, n, seed=0):
    states = np.random.default_rng(seed).normal(size=(draws, 2 ** (n + 1))).view(complex)
    return states / np.linalg.norm(states, axis=1, keepdims=True)


@pytest.mark.parametrize("n", [2, 3, 6, 14])
def test_ghz_and_w_states(n):
    both = np.vstack([ghz(n), w_state(n)])
    assert metrics.meyer_wallach(both) == pytest.approx([1, 4 * (n - 1) / n**2])
    assert metrics.concentratable(both) == pytest.approx(
        [0.5 - 2.0**-n, (n - 1) / (2 * n)], abs=1e-12
    )
    assert metrics.mutual_information(ghz(n))[0] == pytest.approx((1 + (n == 2)) * (1 - np.eye(n)))
    assert metrics.bipartite_entropy(ghz(n))[0] == pytest.approx(np.ones(n - 1))


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize(
    "name", ["meyer_wallach", "concentratable", "mutual_information", "bipartite_entropy"]
)
def test_a_product_state_scores_zero_in_both_precisions(name, dtype):
    state = reduce(
        np.kron, [np.array([np.cos(t / 2), np.sin(t / 2)], dtype) for t in (0.3, 1.1, 0.4)]
    )
    values = getattr(metrics, name)(state[None])
    assert (values >= 0).all()
    assert values.max() < 1e-12


def test_haar_means():
    states, n = haar(2000, 6), 6
    assert metrics.meyer_wallach(states).mean() == pytest.approx((2**n - 2) / (2**n + 1), abs=2e-3)
    page = special.digamma(65) - special.digamma(9) - 7 / 16
    assert metrics.bipartite_entropy(states)[:, 2].mean() == pytest.approx(
        page / np.log(2), abs=0.01
    )


@settings(max_examples=25)
@given(st.integers(1, 6), st.integers(0, 99))
def test_state_metrics_match_pennylanes_partial_traces(n, seed):
    states = haar(2, n, seed)

    def marginal(wires):
        return qml.math.reduce_statevector(states, list(wires))

    def entropy(wires):
        return qml.math.vn_entropy(marginal(wires), range(len(wires)), base=2)

    def purity(wires):
        return (np.abs(marginal(wires)) ** 2).sum(axis=(1, 2)) if wires else np.ones(2)

    subsets = [wires for size in range(n + 1) for wires in combinations(range(n), size)]
    assert metrics.concentratable(states) == pytest.approx(1 - np.mean([*map(purity, subsets)], 0))
    assert metrics.meyer_wallach(states) == pytest.approx(
        2 - 2 * np.mean([purity([q]) for q in range(n)], 0)
    )
    for k in range(1, n):
        assert metrics.bipartite_entropy(states)[:, k - 1] == pytest.approx(entropy(range(k)))
    for i, j in combinations(range(n), 2):
        expected = entropy([i]) + entropy([j]) - entropy([i, j])
        assert metrics.mutual_information(states)[:, j, i] == pytest.approx(expected)


def test_sampled_concentratable_has_an_honest_error():
    states = haar(200, 6)
    values, errors = metrics.sampled_concentratable(states, 128)
    scores = (values - metrics.concentratable(states)) / errors
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1), abs=0.3)
    with pytest.warns(UserWarning, match="sampled at 16 qubits, with standard errors"):
        assert metrics.concentratable(w_state(16)) == pytest.approx(15 / 32, abs=0.02)


@pytest.mark.parametrize(
    ("states", "message"),
    [
        (np.ones((2, 3)), r"\(draws, 2\^n\)"),
        (np.ones((2, 4)), "norm 2"),
        ([[np.nan, 1]], "norm nan"),
    ],
)
def test_arrays_that_are_no_states(states, message):
    with pytest.raises(QStudyError, match=message):
        metrics.meyer_wallach(states)


@pytest.mark.parametrize("n", [1, 4, 12])
def test_an_idle_circuit_is_least_expressible_but_finite(n):
    idle = np.eye(1, 2**n).repeat(10, axis=0)
    assert metrics.expressibility_kl(idle, equal_mass=False) == pytest.approx(
        (2**n - 1) * np.log(75)
    )
    assert metrics.expressibility_kl(idle) == pytest.approx(np.log(75))
    assert 0.9 < metrics.expressibility_js(idle, equal_mass=False) <= 1 + 1e-12


def test_haar_states_score_the_noise_floor():
    assert metrics.expressibility_kl(haar(10_000, 6)) == pytest.approx(74 / 10_000, rel=0.4)


def test_divergences_match_scipy():
    fidelities, reference = np.random.default_rng(0).beta(2, 9, 999), stats.beta(1, 7)
    grid = np.linspace(0, 1, 76)
    for equal_mass, edges in [(False, grid), (True, reference.ppf(grid))]:
        p, q = np.histogram(fidelities, edges)[0], -np.diff(reference.sf(edges))
        expected = stats.entropy(p, q), jensenshannon(p, q, 2) ** 2
        assert divergences(fidelities, 8, 75, equal_mass) == pytest.approx(expected)


def test_the_jackknife_of_a_mean_is_its_standard_error():
    draws = np.random.default_rng(0).normal(size=25)
    assert jackknife(np.mean, draws) == pytest.approx(mean_of(draws))
    assert mean_of(draws).standard_error == pytest.approx(stats.sem(draws))


def test_the_errors_of_the_divergences_are_jackknife_errors():
    fidelities = np.random.default_rng(0).beta(2, 9, 999)
    for number, found in enumerate(divergence_estimates(fidelities, 8, True)):
        assert found == pytest.approx(
            jackknife(lambda f, n=number: divergences(f, 8)[n], fidelities)
        )


def test_a_circuit_in_separate_groups_measures_as_its_whole_state_does(monkeypatch):
    def two_groups(inputs, w):
        qml.AngleEmbedding(inputs, range(9))
        qml.StronglyEntanglingLayers(w[:, :4], [0, 2, 4, 6])
        qml.StronglyEntanglingLayers(w[:, 4:], [1, 3, 5, 7, 8])
        return qml.expval(qml.Z(0))

    circuit, found = trace(two_groups, 9, {"w": (2, 9, 3)}).circuit, []
    for threads in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        found.append(metrics.measure(circuit, 5, draws=6, pairs=1100))
    np.testing.assert_equal(vars(found[0]), vars(found[1]))

    def states(generator, rows):
        inputs = generator.uniform(-np.pi, np.pi, (rows, 9))
        return Simulator(circuit).states(inputs, generator.uniform(0, 2 * np.pi, (rows, 54)))

    for_states, _, for_pairs, _ = np.random.default_rng(5).spawn(4)
    overlaps = [np.vecdot(states(for_pairs, n), states(for_pairs, n)) for n in (1024, 76)]
    assert found[0].draws["fidelity"] == pytest.approx(np.abs(np.concatenate(overlaps)) ** 2)
    expected = metrics.concentratable(states(for_states, 6))
    assert found[0].draws["concentratable"] == pytest.approx(expected)


def one_ry(inputs, w):
    qml.RY(w, 0)
    return qml.expval(qml.Z(0))


def test_one_ry():
    circuit = checked_trace(one_ry, {"w": 1}, 1)
    (matrix,) = metrics.quantum_fisher(circuit, [[0]], [[0.7]])
    assert (
        matrix.item(),
        metrics.fisher_ratio(matrix),
        metrics.fisher_rank(matrix),
    ) == pytest.approx((1, 1, 1))
    assert metrics.effective_dimension(circuit, [[0]], [[1.0], [2.5]]) == pytest.approx(
        1.002346, abs=1e-6
    )
    assert 0.9 < metrics.effective_dimension(circuit, [[0]], [[1.0], [2.5], [np.pi]]) < 1.1


@settings(max_examples=25)
@given(circuits(max_wires=5, max_gates=12))
def test_the_fisher_matrix_matches_pennylanes_state_jacobian(monkeypatch, function):
    circuit = trace(function, INPUTS, {"weights": (WEIGHTS,)}).circuit
    inputs, weights = uniform(2, INPUTS), 3 * uniform(2, WEIGHTS)
    function.measurements = []

    @qml.qnode(qml.device("default.qubit"))
    def state(x, w):
        function(x, w)
        return qml.state()

    def matrices(passes):
        """One pass takes the tangents to the end, and two take them back to the start."""
        monkeypatch.setattr(tangents, "_time", lambda *arguments: arguments[-1] != passes)
        monkeypatch.setattr(tangents, "SMALL_CONE", 2)
        return list(metrics.quantum_fisher(circuit, inputs, weights))

    for x, w, matrix, by_cones in zip(inputs, weights, matrices(1), matrices(2), strict=True):
        parts = torch.autograd.functional.jacobian(
            lambda w, x=x: torch.view_as_real(state(x, w)), w
        )
        slopes, psi = (parts[:, 0] + 1j * parts[:, 1]).numpy(), state(x, w).numpy()
        across = slopes - np.outer(psi, psi.conj() @ slopes)
        expected = 4 * (across.conj().T @ across).real
        np.testing.assert_allclose([matrix, by_cones], [expected] * 2, atol=1e-10)
        assert metrics.fisher_rank(matrix) == np.linalg.matrix_rank(expected, 1e-10, hermitian=True)


@pytest.mark.parametrize(("count", "expected"), [(10, 4.51202148), (1, 1.39529449)])
def test_qiskits_effective_dimensions(count, expected):
    def circuit(inputs, w):
        for q in range(3):
            qml.H(q), qml.PhaseShift(2 * inputs[q], q), qml.RY(w[q], q)
        qml.CNOT([1, 2]), qml.CNOT([0, 1])
        for q in range(3):
            qml.RY(w[3 + q], q)
        return qml.expval(qml.Z(0) @ qml.Z(1) @ qml.Z(2))

    generator = np.random.default_rng(1234)
    weights, inputs = generator.uniform(size=(count, 6)), generator.normal(size=(count, 3))
    value = metrics.effective_dimension(checked_trace(circuit, {"w": 6}, 3), inputs, weights)
    assert value == pytest.approx(expected, abs=1e-7)


def test_many_rows_have_the_information_of_their_few_rows_at_a_time():
    """Many rows are split by light cone and among threads, and few are not."""

    def circuit(inputs, w):
        qml.AngleEmbedding(inputs, range(4))
        qml.BasicEntanglerLayers(w, range(4), rotation=qml.RY)
        return qml.expval(qml.Z(0)), qml.probs([1, 3]), qml.expval(qml.X(0) + qml.Y(2))

    traced, inputs, weights = checked_trace(circuit, {"w": (2, 4)}, 4), uniform(9, 4), uniform(8, 8)
    assert len(inputs) <= FEW_ROWS < len(inputs) * len(weights)
    apart = np.concatenate([information_spectra(traced, inputs, [own]) for own in weights])
    np.testing.assert_allclose(information_spectra(traced, inputs, weights), apart, atol=1e-9)


def test_probabilities_and_scaled_observables_carry_the_same_information():
    def dimension(measurement):
        def circuit(inputs, w):
            qml.RY(inputs[0], 0), qml.RX(w[0], 0), qml.RY(w[1], 0), qml.RY(w[2], 1)
            return measurement(), qml.expval(qml.Z(1))

        return metrics.effective_dimension(
            checked_trace(circuit, {"w": 3}, 1), uniform(4, 1), uniform(5, 3)
        )

    expected = dimension(lambda: qml.expval(qml.Z(0)))
    assert dimension(lambda: qml.probs(0)) == pytest.approx(expected)
    assert dimension(lambda: qml.expval(5 * qml.Z(0))) == pytest.approx(expected)


def test_a_circuit_without_weights_on_one_wire():
    def circuit(inputs):
        qml.RY(inputs[0], 0)
        return qml.expval(qml.Z(0))

    found = metrics.measure(checked_trace(circuit, {}, 1), draws=3, pairs=10).estimates
    for name in ("meyer_wallach", "fisher_ratio", "fisher_rank", "effective_dimension"):
        assert found[name] == pytest.approx((0, 0))


def test_arithmetic_outside_its_domain_names_the_setting():
    def circuit(inputs, w):
        qml.RY(torch.arcsin(inputs[0]) * w, 0)
        return qml.expval(qml.Z(0))

    traced = checked_trace(circuit, {"w": 1}, 1)
    for skip in (
        [],
        ["meyer_wallach", "concentratable", "mutual_information", "bipartite_entropy"],
    ):
        with pytest.raises(QStudyError, match="input_range"):
            metrics.measure(traced, skip=skip)
    assert metrics.measure(traced, input_range=(-1, 1)).estimates["fisher_rank"].value == 1


def test_sizes_past_the_limits_are_refused_at_once():
    def circuit(inputs, w):
        qml.StronglyEntanglingLayers(w, range(w.shape[1]))
        return qml.probs(range(11))

    wide, deep = (trace(circuit, 1, {"w": shape}).circuit for shape in [(1, 22, 3), (9, 20, 3)])
    with pytest.raises(TooLargeError, match="at most 20 wires"):
        metrics.measure(wide)
    with pytest.raises(TooLargeError, match=r"8\.5 GiB"):
        metrics.measure(deep)
    with pytest.raises(TooLargeError, match="1024 outputs"):
        metrics.effective_dimension(wide, [[0]], np.zeros((1, 66)))


def test_entanglement_before_and_after_training():
    def circuit(inputs, w):
        qml.RY(inputs[0] * w, 0), qml.CNOT([0, 1])
        return qml.expval(qml.Z(0))

    inputs, traced = np.array([[0.3], [1.2], [2.0]]), checked_trace(circuit, {"w": 1}, 1)
    found = before_and_after(traced, inputs, np.zeros(1), np.ones(1), ["meyer_wallach"], 100, 0)
    expected = {"meyer_wallach_start": 0, "meyer_wallach": (np.sin(inputs) ** 2).mean()}
    assert found["metrics"] == pytest.approx(expected)
