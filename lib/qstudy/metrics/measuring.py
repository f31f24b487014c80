"""Draws inputs and weights for a circuit, and takes every metric with its standard error."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from qstudy.circuits.gate_list import GateList
from qstudy.config.metrics import ENTANGLEMENT, Sampling
from qstudy.core.limits import MAX_MEASURED_WIRES
from qstudy.errors import TooLargeError
from qstudy.metrics.concentratable import MAX_EXACT_QUBITS, concentratable, subset_purities
from qstudy.metrics.draws import (
    PIECE_BYTES,
    StateSimulators,
    draw,
    drawn_fidelities,
    finite,
    with_progress,
)
from qstudy.metrics.effective_dimension import dimension_of, information_spectra
from qstudy.metrics.entanglement import bipartite_entropy, meyer_wallach, mutual_information
from qstudy.metrics.estimates import Estimate, jackknife, mean_of
from qstudy.metrics.expressibility import BINS, divergence_estimates
from qstudy.metrics.fisher import FisherMatrices, fisher_rank, fisher_ratio
from qstudy.metrics.light_cones import effective_volume
from qstudy.metrics.states import FloatArray, States, pieces

SUBSETS = 16  # for each draw, where concentratable entanglement is sampled


@dataclass
class Measured:
    """Each metric's estimate, and the value of each draw behind them."""

    estimates: dict[str, Estimate] = field(default_factory=dict)
    draws: dict[str, FloatArray] = field(default_factory=dict)

    def add_mean(self, name: str, draws: FloatArray) -> None:
        self.draws[name], self.estimates[name] = draws, mean_of(draws)

    def add_exact(self, name: str, values: FloatArray, summary: Callable[..., Any]) -> None:
        self.draws[name], self.estimates[name] = values, Estimate(float(summary(values)), 0.0)

    def update(self, other: Measured) -> None:
        self.estimates |= other.estimates
        self.draws |= other.draws

    def record(self, suffix: str = "") -> dict[str, dict[str, Any]]:
        named = {name + suffix: estimate for name, estimate in self.estimates.items()}
        return {
            "metrics": {name: estimate.value for name, estimate in named.items()},
            "standard_errors": {name: estimate.standard_error for name, estimate in named.items()},
            "draws": {name + suffix: draws.tolist() for name, draws in self.draws.items()},
        }


def measure(circuit: GateList, seed: int = 0, **settings: Any) -> Measured:
    """Every metric of a circuit, over random inputs and weights.

    Args:
        circuit: A gate list, as `qstudy.circuits.loading.checked_trace` makes.
        seed: For the draws. The number of threads changes no draw.
        **settings: Those of a `kind: metrics` study: `skip`, `draws`, `pairs`, `input_range`,
            `weight_range`, `dimension_inputs`, `data_size` and `gate_error`.

    Returns:
        By the names in `runs.csv`: `estimates`, each a value and its standard error, and `draws`,
        each an array of the values behind one.

    Example:
        >>> from qstudy.circuits.builtin.sim import sim
        >>> from qstudy.circuits.loading import checked_trace
        >>> measured = measure(checked_trace(*sim(3, 1, 1), 3), draws=20, pairs=100)
        >>> round(measured.estimates["meyer_wallach"].value, 9)  # no gate entangles
        0.0
        >>> measured.draws["fisher_ratio"].shape
        (20,)
    """
    sampling = Sampling(**settings)
    # A stream for each use, so that skipping one metric changes no other.
    for_states, for_subsets, for_pairs, for_dimension = np.random.SeedSequence(seed).spawn(4)

    if sampling.on_states:
        _require_measurable(circuit)
    inputs, weights = draw(circuit, sampling, np.random.default_rng(for_states), sampling.draws)
    # Made first, for its checks of size.
    fisher = FisherMatrices(circuit, sampling.draws) if "fisher" in sampling.taken else None
    states, generator = StateSimulators(circuit), np.random.default_rng
    measured = _entanglement(states, inputs, weights, sampling.taken, generator(for_subsets))
    if fisher:
        measured.update(_fisher(fisher, inputs, weights))
    if "expressibility" in sampling.taken:
        measured.update(_expressibility(states, sampling, for_pairs))
    if "effective_dimension" in sampling.taken:
        measured.update(_dimension(circuit, weights, sampling, generator(for_dimension)))
    if "effective_volume" in sampling.taken:
        volumes = np.array(effective_volume(circuit), float)
        measured.add_exact("effective_volume", volumes, np.mean)
        measured.add_exact("predicted_fidelity", np.exp(-sampling.gate_error * volumes), np.mean)
    return measured


def entanglement(
    circuit: GateList,
    inputs: FloatArray,
    weights: FloatArray,
    taken: Collection[str],
    generator: np.random.Generator,
) -> Measured:
    """The entanglement metrics among `taken`, over rows of inputs and weights."""
    return _entanglement(StateSimulators(circuit), inputs, weights, taken, generator)


def _entanglement(
    simulate: StateSimulators,
    inputs: FloatArray,
    weights: FloatArray,
    taken: Collection[str],
    generator: np.random.Generator,
) -> Measured:
    measured, parts = Measured(), defaultdict(list)
    if not set(taken) & set(ENTANGLEMENT):
        return measured
    _require_measurable(simulate.circuit)
    qubits, draws = simulate.circuit.wire_count, len(inputs)
    is_sampled = "concentratable" in taken and qubits > MAX_EXACT_QUBITS
    chosen = generator.integers(2, size=(draws, SUBSETS if is_sampled else 0, qubits))

    def of_rows(rows: slice) -> dict[str, FloatArray]:
        states, found = simulate.whole(inputs[rows], weights[rows]), {}
        if "meyer_wallach" in taken:
            found["meyer_wallach"] = meyer_wallach(states)
        if is_sampled:  # the spread over draws includes the error of this sampling
            purities = subset_purities(states, chosen[rows]).mean(axis=1)
            found["concentratable"] = np.maximum(1 - purities, 0)
        elif "concentratable" in taken:  # purities multiply over the factors of a state
            factors = simulate.factors(inputs[rows], weights[rows])
            found["concentratable"] = 1 - np.prod([1 - concentratable(own) for own in factors], 0)
        return found | dict(_entropies(states, taken))

    most = min(PIECE_BYTES // (16 << qubits), -(-draws // 2))
    for found in with_progress("Entanglement", of_rows, pieces(draws, most)):
        for name, values in found.items():
            parts[name].append(values)
    for name, values_by_batch in parts.items():
        if name.startswith("pair_"):
            measured.draws[name] = np.concatenate(values_by_batch)
        else:
            measured.add_mean(name, np.concatenate(values_by_batch))
    return measured


def _entropies(states: States, taken: Collection[str]) -> Iterator[tuple[str, FloatArray]]:
    qubits = states.shape[1].bit_length() - 1
    if "mutual_information" in taken and qubits > 1:
        matrix = mutual_information(states)
        for distance in range(1, qubits):
            yield f"mutual_information_d{distance}", matrix.diagonal(distance, 1, 2).mean(axis=1)
        if qubits > 2:
            yield "mutual_information_global", matrix[:, *np.triu_indices(qubits, 2)].mean(axis=1)
        for first, second in combinations(range(qubits), 2):
            yield f"pair_information_{first}_{second}", matrix[:, first, second]
    if "bipartite_entropy" in taken and qubits > 1:
        entropies = bipartite_entropy(states)
        yield "bipartite_entropy", entropies[:, qubits // 2 - 1]
        yield from ((f"bipartite_entropy_k{k}", entropies[:, k - 1]) for k in range(1, qubits))


def _fisher(fisher: FisherMatrices, inputs: FloatArray, weights: FloatArray) -> Measured:
    def of_rows(rows: slice) -> list[tuple[float, int]]:
        matrices = fisher(inputs[rows], weights[rows])
        return [(fisher_ratio(finite(matrix)), fisher_rank(matrix)) for matrix in matrices]

    found = with_progress("Fisher matrix", of_rows, fisher.pieces, fisher.most_threads)
    ratios, ranks = np.concatenate(found).T
    measured = Measured()
    measured.add_mean("fisher_ratio", ratios)
    # The rank is the same at almost every point, but round-off hides some of it at a few.
    measured.add_exact("fisher_rank", ranks, np.max)
    return measured


def _dimension(
    circuit: GateList, weights: FloatArray, sampling: Sampling, generator: np.random.Generator
) -> Measured:
    # Inputs of its own for each draw, so that the standard error covers their sampling too.
    shape = sampling.draws, sampling.dimension_inputs, circuit.input_count
    spectra = information_spectra(circuit, generator.uniform(*sampling.input_range, shape), weights)
    estimate = jackknife(
        lambda kept: dimension_of(kept, circuit.weight_count, sampling.data_size), spectra
    )
    return Measured({"effective_dimension": estimate}, {"information_trace": spectra.sum(axis=1)})


def _expressibility(
    simulate: StateSimulators, sampling: Sampling, seed: np.random.SeedSequence
) -> Measured:
    fidelities, qubits = drawn_fidelities(simulate, sampling, seed), simulate.circuit.wire_count
    measured = Measured(draws={"fidelity": fidelities})
    for suffix, equal_mass in [("", True), ("_sim", False)]:
        kl, js = divergence_estimates(fidelities, 1 << qubits, equal_mass)
        measured.estimates[f"expressibility_kl{suffix}"] = kl
        measured.estimates[f"expressibility_js{suffix}"] = js
    floor = (BINS - 1) / (2 * len(fidelities))
    measured.estimates["expressibility_noise_floor"] = Estimate(floor, 0.0)
    return measured


def _require_measurable(circuit: GateList) -> None:
    if circuit.wire_count > MAX_MEASURED_WIRES:
        raise TooLargeError(
            f"metrics of the state take at most {MAX_MEASURED_WIRES} wires, got "
            f"{circuit.wire_count}; list them under skip"
        )
