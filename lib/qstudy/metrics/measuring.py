"""Draws inputs and weights for a circuit, and takes every metric with its standard error."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from qstudy.circuits.gate_list import GateList
from qstudy.config.metrics import ENTANGLEMENT, Sampling
from qstudy.core.limits import BATCH_BYTES, MAX_MEASURED_WIRES
from qstudy.core.progress import Progress
from qstudy.errors import QStudyError, TooLargeError
from qstudy.metrics.concentratable import MAX_EXACT_QUBITS, concentratable, sampled_concentratable
from qstudy.metrics.effective_dimension import dimension_of, information_spectra
from qstudy.metrics.entanglement import bipartite_entropy, meyer_wallach, mutual_information
from qstudy.metrics.estimates import Estimate, jackknife, mean_of
from qstudy.metrics.expressibility import BINS, divergences
from qstudy.metrics.fisher import fisher_rank, fisher_ratio, quantum_fisher
from qstudy.metrics.light_cones import effective_volume
from qstudy.metrics.states import FloatArray, States
from qstudy.simulator.runner import Simulator


@dataclass
class Measured:
    """Each metric's estimate, and the value of each draw behind them."""

    estimates: dict[str, Estimate] = field(default_factory=dict)
    draws: dict[str, FloatArray] = field(default_factory=dict)

    def add_mean(self, name: str, draws: FloatArray) -> None:
        self.draws[name], self.estimates[name] = draws, mean_of(draws)

    def add_exact(self, name: str, values: FloatArray, summary: Callable[..., Any]) -> None:
        self.draws[name], self.estimates[name] = values, Estimate(float(summary(values)), 0.0)

    def record(self, suffix: str = "") -> dict[str, dict[str, Any]]:
        named = {name + suffix: estimate for name, estimate in self.estimates.items()}
        return {
            "metrics": {name: estimate.value for name, estimate in named.items()},
            "standard_errors": {name: estimate.standard_error for name, estimate in named.items()},
            "draws": {name + suffix: draws.tolist() for name, draws in self.draws.items()},
        }


def measure(circuit: GateList, seed: int = 0, **settings: Any) -> Measured:
    """Every metric of a circuit. The settings are those of a `kind: metrics` study."""
    sampling = Sampling(**settings)
    # A stream for each use, so that skipping one metric changes no other.
    for_states, for_subsets, for_pairs, for_dimension = np.random.default_rng(seed).spawn(4)

    def draw(generator: np.random.Generator, rows: int) -> tuple[FloatArray, FloatArray]:
        inputs = generator.uniform(*sampling.input_range, (rows, circuit.input_count))
        return inputs, generator.uniform(*sampling.weight_range, (rows, circuit.weight_count))

    if sampling.on_states:
        _require_measurable(circuit)
    inputs, weights = draw(for_states, sampling.draws)
    # Called first for its checks of size; the matrices are computed as they are read.
    matrices = quantum_fisher(circuit, inputs, weights) if "fisher" in sampling.taken else None
    measured = entanglement(circuit, inputs, weights, sampling.taken, for_subsets)
    if matrices:
        _add_fisher(measured, matrices, sampling.draws)
    if "expressibility" in sampling.taken:
        _add_expressibility(measured, circuit, sampling.pairs, partial(draw, for_pairs))
    if "effective_dimension" in sampling.taken:
        # Inputs of its own for each draw, so that the standard error covers their sampling too.
        shape = sampling.draws, sampling.dimension_inputs, circuit.input_count
        own_inputs = for_dimension.uniform(*sampling.input_range, shape)
        spectra = information_spectra(circuit, own_inputs, weights)
        measured.estimates["effective_dimension"] = jackknife(
            lambda kept: dimension_of(kept, circuit.weight_count, sampling.data_size), spectra
        )
        measured.draws["information_trace"] = spectra.sum(axis=1)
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
    measured, parts = Measured(), defaultdict(list)
    if not set(taken) & set(ENTANGLEMENT):
        return measured
    _require_measurable(circuit)
    simulator, size = Simulator(circuit), _rows_at_once(circuit)
    progress = Progress("Entanglement", -(-len(inputs) // size))
    for start in range(0, len(inputs), size):
        states = simulator.states(inputs[start : start + size], weights[start : start + size])
        for name, values in _entanglement_draws(_finite(states), taken, generator):
            parts[name].append(values)
        progress.step(f"{start + len(states)} of {len(inputs)} states")
    for name, values_by_batch in parts.items():
        if name.startswith("pair_"):
            measured.draws[name] = np.concatenate(values_by_batch)
        else:
            measured.add_mean(name, np.concatenate(values_by_batch))
    return measured


def _entanglement_draws(
    states: States, taken: Collection[str], generator: np.random.Generator
) -> Iterator[tuple[str, FloatArray]]:
    qubits = states.shape[1].bit_length() - 1
    if "meyer_wallach" in taken:
        yield "meyer_wallach", meyer_wallach(states)
    if "concentratable" in taken and qubits <= MAX_EXACT_QUBITS:
        yield "concentratable", concentratable(states)
    elif "concentratable" in taken:  # the spread over draws includes the error of this sampling
        yield "concentratable", sampled_concentratable(states, 16, generator)[0]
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


def _add_fisher(measured: Measured, matrices: Iterator[FloatArray], draws: int) -> None:
    progress, rows = Progress("Fisher matrix", draws), []
    for matrix in matrices:
        rows.append((fisher_ratio(_finite(matrix)), fisher_rank(matrix)))
        progress.step(f"draw {len(rows)} of {draws}")
    ratios, ranks = np.transpose(rows)
    measured.add_mean("fisher_ratio", ratios)
    # The rank is the same at almost every point, but round-off hides some of it at a few.
    measured.add_exact("fisher_rank", ranks, np.max)


def _add_expressibility(measured: Measured, circuit: GateList, pairs: int, draw: Any) -> None:
    simulator, size = Simulator(circuit), _rows_at_once(circuit)
    progress, overlaps = Progress("Expressibility", -(-pairs // size)), []
    for start in range(0, pairs, size):
        states = (simulator.states(*draw(min(size, pairs - start))) for _ in range(2))
        overlaps.append(_finite(np.vecdot(*states)))
        progress.step(f"{start + len(overlaps[-1])} of {pairs} pairs")
    fidelities = measured.draws["fidelity"] = np.minimum(np.abs(np.concatenate(overlaps)) ** 2, 1)

    def divergence(name: str, equal_mass: bool, sample: FloatArray) -> float:
        return getattr(divergences(sample, 1 << circuit.wire_count, BINS, equal_mass), name)

    for suffix, equal_mass in [("", True), ("_sim", False)]:
        for name in ("kl", "js"):
            estimate = jackknife(partial(divergence, name, equal_mass), fidelities)
            measured.estimates[f"expressibility_{name}{suffix}"] = estimate
    measured.estimates["expressibility_noise_floor"] = Estimate((BINS - 1) / (2 * pairs), 0.0)


def _rows_at_once(circuit: GateList) -> int:
    return max(1, BATCH_BYTES // (16 << circuit.wire_count))


def _require_measurable(circuit: GateList) -> None:
    if circuit.wire_count > MAX_MEASURED_WIRES:
        raise TooLargeError(
            f"metrics of the state take at most {MAX_MEASURED_WIRES} wires, got "
            f"{circuit.wire_count}; list them under skip"
        )


def _finite(array: Any) -> Any:
    if not np.isfinite(array).all():
        raise QStudyError(
            "the circuit gives NaN for some inputs and weights. If its arithmetic needs a narrower "
            "range, as arcsin does, set input_range or weight_range"
        )
    return array
