"""Draws inputs and weights for a circuit, and takes every metric with its standard error."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from qstudy.circuits.gate_list import GateList, Measurement
from qstudy.config.metrics import ENTANGLEMENT, Sampling
from qstudy.core.limits import BATCH_BYTES, MAX_MEASURED_WIRES
from qstudy.core.progress import Progress
from qstudy.core.threads import Item, Result, map_on_threads
from qstudy.errors import QStudyError, TooLargeError
from qstudy.metrics.concentratable import MAX_EXACT_QUBITS, concentratable, subset_purities
from qstudy.metrics.effective_dimension import dimension_of, information_spectra
from qstudy.metrics.entanglement import bipartite_entropy, meyer_wallach, mutual_information
from qstudy.metrics.estimates import Estimate, jackknife, mean_of
from qstudy.metrics.expressibility import BINS, divergence_estimates
from qstudy.metrics.fisher import FisherMatrices, fisher_rank, fisher_ratio
from qstudy.metrics.light_cones import effective_volume, factor_circuits
from qstudy.metrics.states import FloatArray, States, pieces
from qstudy.simulator.runner import Simulator

SUBSETS = 16  # for each draw, where concentratable entanglement is sampled
FACTORED_WIRES = 8  # a narrower circuit is not worth simulating group by group
PIECE_BYTES = 2 << 20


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
    inputs, weights = _draw(circuit, sampling, np.random.default_rng(for_states), sampling.draws)
    # Made first, for its checks of size.
    fisher = FisherMatrices(circuit, sampling.draws) if "fisher" in sampling.taken else None
    states = _States(circuit)
    measured = _entanglement(
        states, inputs, weights, sampling.taken, np.random.default_rng(for_subsets)
    )
    if fisher:
        _add_fisher(measured, fisher, inputs, weights)
    if "expressibility" in sampling.taken:
        _add_expressibility(measured, _fidelities(states, sampling, for_pairs), circuit.wire_count)
    if "effective_dimension" in sampling.taken:
        # Inputs of its own for each draw, so that the standard error covers their sampling too.
        shape = sampling.draws, sampling.dimension_inputs, circuit.input_count
        own_inputs = np.random.default_rng(for_dimension).uniform(*sampling.input_range, shape)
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
    return _entanglement(_States(circuit), inputs, weights, taken, generator)


class _States:
    """Simulates a circuit's state, or those of its separate groups of wires."""

    def __init__(self, circuit: GateList) -> None:
        self.circuit = circuit

    @cached_property
    def _whole(self) -> Simulator:
        state = Measurement("state", tuple(range(self.circuit.wire_count)))
        return Simulator(replace(self.circuit, measurements=(state,)))

    @cached_property
    def _factors(self) -> list[Simulator]:
        factors = factor_circuits(self.circuit)
        if len(factors) == 1 or self.circuit.wire_count < FACTORED_WIRES:
            return [self._whole]
        return [Simulator(factor) for factor in factors]

    @property
    def factor_bytes(self) -> int:
        return 8 * sum(own.circuit.output_count for own in self._factors)

    def whole(self, inputs: FloatArray, weights: FloatArray) -> States:
        return _finite(self._whole(inputs, weights)).view(complex)

    def factors(self, inputs: FloatArray, weights: FloatArray) -> list[States]:
        """States whose product is the whole one."""
        return [own(inputs, weights).view(complex) for own in self._factors]


def _draw(
    circuit: GateList, sampling: Sampling, generator: np.random.Generator, rows: int
) -> tuple[FloatArray, FloatArray]:
    inputs = generator.uniform(*sampling.input_range, (rows, circuit.input_count))
    return inputs, generator.uniform(*sampling.weight_range, (rows, circuit.weight_count))


def _entanglement(
    simulate: _States,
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
    for found in _with_progress("Entanglement", of_rows, pieces(draws, most)):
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


def _add_fisher(
    measured: Measured, fisher: FisherMatrices, inputs: FloatArray, weights: FloatArray
) -> None:
    def of_rows(rows: slice) -> list[tuple[float, int]]:
        matrices = fisher(inputs[rows], weights[rows])
        return [(fisher_ratio(_finite(matrix)), fisher_rank(matrix)) for matrix in matrices]

    found = _with_progress("Fisher matrix", of_rows, fisher.pieces, fisher.most_threads)
    ratios, ranks = np.concatenate(found).T
    measured.add_mean("fisher_ratio", ratios)
    # The rank is the same at almost every point, but round-off hides some of it at a few.
    measured.add_exact("fisher_rank", ranks, np.max)


def _fidelities(simulate: _States, sampling: Sampling, seed: np.random.SeedSequence) -> FloatArray:
    """Pairs are drawn in batches: first the inputs and weights of one side, then the other's."""
    circuit, pairs = simulate.circuit, sampling.pairs
    batch = max(1, BATCH_BYTES // (16 << circuit.wire_count))
    row_numbers = circuit.input_count + circuit.weight_count
    most = PIECE_BYTES // (simulate.factor_bytes + 8 * row_numbers)

    def side(start: int, rows: slice, number: int) -> list[States]:
        """Each uniform number takes one step of the stream, so a piece can jump to its own."""
        size, count = min(batch, pairs - start), rows.stop - rows.start
        first = (2 * start + number * size) * row_numbers
        for_inputs = _advanced(seed, first + rows.start * circuit.input_count)
        first += size * circuit.input_count
        for_weights = _advanced(seed, first + rows.start * circuit.weight_count)
        return simulate.factors(
            for_inputs.uniform(*sampling.input_range, (count, circuit.input_count)),
            for_weights.uniform(*sampling.weight_range, (count, circuit.weight_count)),
        )

    def of_piece(piece: tuple[int, slice]) -> FloatArray:
        overlaps = np.prod(list(map(np.vecdot, side(*piece, 0), side(*piece, 1))), axis=0)
        return np.minimum(np.abs(_finite(overlaps)) ** 2, 1)

    starts = range(0, pairs, batch)
    own = [(start, rows) for start in starts for rows in pieces(min(batch, pairs - start), most)]
    return np.concatenate(_with_progress("Expressibility", of_piece, own))


def _advanced(seed: np.random.SeedSequence, steps: int) -> np.random.Generator:
    """The generator of this seed, as it would be after so many uniform numbers."""
    return np.random.Generator(np.random.PCG64(seed).advance(steps))


def _add_expressibility(measured: Measured, fidelities: FloatArray, qubits: int) -> None:
    measured.draws["fidelity"] = fidelities
    for suffix, equal_mass in [("", True), ("_sim", False)]:
        kl, js = divergence_estimates(fidelities, 1 << qubits, equal_mass)
        measured.estimates[f"expressibility_kl{suffix}"] = kl
        measured.estimates[f"expressibility_js{suffix}"] = js
    floor = (BINS - 1) / (2 * len(fidelities))
    measured.estimates["expressibility_noise_floor"] = Estimate(floor, 0.0)


def _with_progress(
    label: str, function: Callable[[Item], Result], items: Sequence[Item], most: int | None = None
) -> list[Result]:
    progress = Progress(label, len(items))

    def of_item(number: int) -> Result:
        result = function(items[number])
        progress.step(f"piece {number + 1} of {len(items)}")
        return result

    return map_on_threads(of_item, range(len(items)), most)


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
