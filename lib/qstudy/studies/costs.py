"""The memory and time that a job may need on one core, from its size.

The rates leave room above those in docs/performance.md, since clusters' cores differ.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from qstudy.config.choices import candidate_count
from qstudy.config.data_forms import Extent
from qstudy.config.metrics import Sampling
from qstudy.config.models import KERNEL_KINDS, Protocol
from qstudy.core.limits import MAX_DENSE_POINTS, MAX_KERNEL_ROWS, MAX_NOISY_WIRES, MAX_WIRES

START_MB, START_SECONDS = 1500, 45  # libraries, read from a shared file system
NEXT_SECONDS = 15  # for the files of each further job, and as room for estimates that are low
MIN_MINUTES = 5  # of an allocation; on a busy shared disk, imports alone can take minutes
SHORT_SECONDS = 120  # shorter jobs share an allocation
_AMPLITUDE_SECONDS = 1e-9  # through one block, forward and back
_PIXEL_SECONDS, _STEP_SECONDS, _TEXT_SECONDS = 1e-7, 3e-4, 0.03
_WIDE_CONE = 8  # past the limit of wires, only shallow circuits run


class Cost(NamedTuple):
    """Beyond a job's start."""

    megabytes: float = 0
    seconds: float = 0

    def mem_mb(self, attempt: int) -> int:
        return math.ceil((START_MB + self.megabytes) * 1.5 ** (attempt - 1))


def allocation_minutes(jobs: Sequence[Cost], is_warm: bool = True) -> int:
    """For jobs that run one after another. Only in a warm process do they share their start.

    >>> [allocation_minutes([Cost(seconds=2)] * count) for count in (1, 3, 30)]
    [5, 5, 9]
    """
    starts = START_SECONDS + (len(jobs) - 1) * (NEXT_SECONDS if is_warm else START_SECONDS)
    return max(MIN_MINUTES, math.ceil((starts + sum(job.seconds for job in jobs)) / 60))


def simulation(qubits: int, layers: int, rows: float) -> Cost:
    """Passes through a circuit of two blocks for each wire and layer."""
    amplitudes = 2 ** (qubits if qubits <= MAX_WIRES else _WIDE_CONE)
    blocks = 2 * qubits * layers
    return Cost(128e-6 * amplitudes, rows * blocks * (amplitudes + 64) * _AMPLITUDE_SECONDS)


def noisy_simulation(qubits: int, layers: int, rows: float) -> Cost:
    """A mixed state of n wires is as large as a pure one of 2 n. A shallow circuit holds few."""
    wires = min(qubits, 2 + layers, MAX_NOISY_WIRES)
    megabytes, seconds = simulation(2 * wires, layers, rows)
    return Cost(megabytes, seconds * qubits / (2 * wires))


def conversion(extent: Extent) -> Cost:
    values = extent.rows * extent.values
    return Cost(min(8000, 16e-6 * values), 2e-7 * values)


def embedding(extent: Extent) -> Cost:
    return Cost(1500 + 16e-6 * extent.rows * extent.values, extent.rows * _TEXT_SECONDS)


def features(extent: Extent, reducer: str | None) -> Cost:
    values = extent.rows * extent.values
    waves = 0.005 * extent.rows if reducer == "manifold" else 0
    return Cost(min(16_000, 32e-6 * values), 2e-10 * values * min(extent) + waves)


def training(
    protocol: Protocol, extent: Extent, limit: int | None, qubits: int, layers: int
) -> Cost:
    """Of one fold, with all its tries."""
    model, choices = protocol.model, protocol.model.training
    rows = min(extent.rows, limit or extent.rows)
    repeats = (protocol.tuning.folds or 0) + 1
    repeats *= candidate_count(model.circuit_settings) * (len(model.own.grid) if model.own else 1)
    layers = _most(model.circuit_settings.get("layers", layers), max)
    if model.kind in ("rbf", *KERNEL_KINDS):
        return _kernel(
            rows, qubits if model.circuit else 1, layers, repeats * (4 if model.own else 32)
        )
    values = rows * min(extent.values, 4096) if model.reads_all_columns else rows * qubits
    if not model.has_epochs:
        return Cost(1000 + 2e-5 * values, repeats * protocol.budget * (2e-4 * rows + 2e-6 * values))
    epochs, batch = _most(choices["epochs"], max), _most(choices["batch_size"], min)
    if steps := choices.get("epoch_steps"):
        rows = _most(steps, max) * _most(choices["batch_size"], max)
    passes = repeats * rows * epochs * candidate_count(choices)
    simulate = noisy_simulation if protocol.condition.is_noisy else simulation
    # Parameter shifts, or the metric, run the circuit for each of about 3 weights a wire and layer.
    is_shifted = protocol.condition.shots or "qng" in str(choices.get("circuit_optimiser"))
    circuits = passes * (6 * qubits * (layers + 1) if is_shifted else 1)
    megabytes, seconds = simulate(qubits, layers, circuits) if model.circuit else Cost()
    if model.circuit and protocol.simulator != "qstudy":
        megabytes, seconds = 10 * batch * layers * megabytes, 1000 * seconds
    if protocol.trains_front_end:
        megabytes += 1500 + 1e-4 * extent.values * _most(choices["batch_size"], max)
        seconds += passes * extent.values * _PIXEL_SECONDS
    return Cost(megabytes + 2e-5 * values, seconds + passes / batch * _STEP_SECONDS)


def _kernel(rows: int, qubits: int, layers: int, fits: int) -> Cost:
    megabytes, seconds = simulation(qubits, layers, rows)
    pairs = min(rows, MAX_KERNEL_ROWS) ** 2
    seconds += pairs * (2e-8 + 1e-10 * 2 ** min(qubits, MAX_WIRES))
    return Cost(1000 + megabytes + 32e-6 * pairs, fits * seconds / 4)


def _most(choice: Any, pick: Any) -> int:
    return pick(choice) if isinstance(choice, list) else choice


def entanglement(qubits: int, layers: int, rows: int) -> Cost:
    """Past 15 qubits the purities are sampled, and the entropies' eigenvalues take the time."""
    megabytes, seconds = simulation(qubits, layers, rows)
    each = 3e-8 * 3**qubits if qubits <= 15 else 4e-9 * 2 ** (1.5 * min(qubits, MAX_WIRES))
    return Cost(4 * megabytes, seconds + rows * each)


def metrics(sampling: Sampling, qubits: int, layers: int, outputs: int) -> Cost:
    """The effective dimension takes a pass for each output, and the Fisher matrix for a weight."""
    passes = sampling.dimension_inputs * outputs if "effective_dimension" in sampling.taken else 0
    megabytes, seconds = simulation(qubits, layers, sampling.draws * passes / 2)
    if not sampling.on_states:
        return Cost(megabytes, seconds)
    weights = 15 * qubits * layers if "fisher" in sampling.taken else 0  # a QCNN's, at most
    pairs = sampling.pairs if "expressibility" in sampling.taken else 0
    seconds += simulation(qubits, layers, pairs / 2 + sampling.draws * weights / 10).seconds
    states = entanglement(qubits, layers, sampling.draws)
    return Cost(states.megabytes + min(8000, 32e-6 * weights * 2**qubits), seconds + states.seconds)


def manifold(method: str, points: int) -> Cost:
    if method == "quantum" or method.startswith("dijkstra"):  # these hold no matrix of all pairs
        return Cost(1000 + 0.02 * points, 2 + 0.004 * points)
    pairs = min(points, MAX_DENSE_POINTS) ** 2
    seconds = 2 + 0.004 * points + pairs * (2e-5 if method == "published" else 2e-7)
    return Cost(1000 + 50e-6 * pairs, seconds + (30 if method == "umap" else 0))  # it compiles


def rehearsal(qubits: int, executions: int) -> Cost:
    """Aer evolves a density matrix where that fits, and otherwise a state for each shot."""
    if qubits > MAX_WIRES:  # a matrix product state for each shot
        return Cost(2000, 60 + 3e-3 * qubits * executions)
    amplitudes = 2**qubits
    work = min(executions * amplitudes, executions / 4096 * amplitudes**2)
    return Cost(2000, 60 + 1e-6 * qubits * work)
