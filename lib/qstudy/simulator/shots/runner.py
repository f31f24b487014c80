"""The NumPy interface of a circuit that is run with shots."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from qstudy.circuits.editing import prepared_by_gates
from qstudy.circuits.gate_list import GateList
from qstudy.core.threads import map_on_threads
from qstudy.errors import QStudyError
from qstudy.simulator.angles import Angles
from qstudy.simulator.batches import as_batch, check_output_size, precision
from qstudy.simulator.plan import Array
from qstudy.simulator.shots.estimators import Simulators, estimator_for
from qstudy.simulator.shots.shift_rules import shifts_of, with_offsets

PIECE_NUMBERS = 1 << 17  # a large batch is run in pieces that stay in cache
MOST_WIRES_SIDE_BY_SIDE = 10  # past it, simulating costs more than drawing, and has its own threads

_Piece = Callable[[slice, np.random.Generator], None]


@dataclass(slots=True)
class ShotPass:
    outputs: Array
    inputs: Array
    weights: Array
    generator: np.random.Generator


class ShotSimulator:
    """Estimates outputs from `shots` for each row and basis, and gradients by parameter shifts,
    each with shots of its own. `simulators` gives an exact simulator for any gate list."""

    def __init__(
        self,
        circuit: GateList,
        shots: int,
        dtype: DTypeLike,
        simulators: Simulators,
        threads: Callable[[], int],
    ) -> None:
        if any(measurement.kind == "state" for measurement in circuit.measurements):
            raise QStudyError("shots cannot measure a state vector")
        self.circuit, self.dtype = circuit, precision(dtype)
        self._threads = threads if circuit.wire_count <= MOST_WIRES_SIDE_BY_SIDE else lambda: 1
        self._estimate = estimator_for(circuit, shots, simulators)
        self._shifted = cache(lambda for_inputs: _Shifted(circuit, shots, simulators, for_inputs))

    def forward(
        self,
        inputs: ArrayLike,
        weights: ArrayLike,
        keep_states: bool = True,
        generator: np.random.Generator | None = None,
    ) -> ShotPass:
        if generator is None:
            raise QStudyError("shots need a random generator to be drawn from")
        x, w = as_batch(self.circuit, inputs, weights)
        check_output_size(len(x), self.circuit.output_count, self.dtype)
        outputs = np.empty((len(x), self.circuit.output_count), self.dtype)

        def estimate(rows: slice, own: np.random.Generator) -> None:
            outputs[rows] = self._estimate(x[rows], w if len(w) == 1 else w[rows], own)

        _in_pieces(estimate, len(x), self._estimate.numbers_per_row, generator, self._threads())
        return ShotPass(outputs, x, w, generator)

    def backward(
        self, done: ShotPass, output_gradient: ArrayLike, for_inputs: bool = True
    ) -> tuple[Array, Array]:
        """Estimates of the gradients of sum(outputs * output_gradient)."""
        seed = np.broadcast_to(np.asarray(output_gradient, float), done.outputs.shape)
        for_x, for_w = self._shifted(for_inputs).gradients(done, seed, self._threads())
        return for_x.astype(self.dtype), (for_w[0] if len(for_w) == 1 else for_w).astype(self.dtype)


def _in_pieces(
    work: _Piece, rows: int, numbers_per_row: int, generator: np.random.Generator, threads: int
) -> None:
    """Each piece draws from a stream of its own, so that the thread count changes no result."""
    step = max(1, PIECE_NUMBERS // numbers_per_row)
    pieces = [slice(start, min(start + step, rows)) for start in range(0, rows, step)]
    if len(pieces) == 1:
        work(pieces[0], generator)
    else:
        seeded = [*zip(pieces, generator.integers(1 << 63, size=len(pieces)), strict=True)]
        map_on_threads(lambda own: work(own[0], np.random.default_rng(own[1])), seeded, threads)


class _Shifted:
    """Runs every shift of every row as one batch, of a circuit whose further inputs are offsets."""

    def __init__(
        self, circuit: GateList, shots: int, simulators: Simulators, for_inputs: bool
    ) -> None:
        varies = (
            circuit.depends_on("weight", "input") if for_inputs else circuit.depends_on("weight")
        )
        if any(varies[node] for node in circuit.preparation.amplitudes):
            circuit = prepared_by_gates(circuit)
        shifts = shifts_of(circuit, for_inputs)
        places = {gate: place for place, gate in enumerate(sorted({own.gate for own in shifts}))}
        self._places = np.array([places[own.gate] for own in shifts], int)
        self._offsets = np.array([own.angle for own in shifts])
        self._factors = np.array([own.factor for own in shifts])
        offset = with_offsets(circuit, list(places))
        self._estimate, self._width = estimator_for(offset, shots, simulators), offset.input_count
        nodes = [circuit.gates[gate].angle or 0 for gate in places]
        self._angles = cache(lambda weights_per_row: Angles(circuit, (), nodes, weights_per_row))

    def gradients(self, done: ShotPass, seed: Array, threads: int) -> tuple[Array, Array]:
        x, w = done.inputs, done.weights
        slopes = np.empty((len(x), len(self._places)))

        def estimate(piece: slice, generator: np.random.Generator) -> None:
            rows, shifts = np.divmod(np.arange(piece.start, piece.stop), len(self._places))
            inputs = np.zeros((len(rows), self._width))
            inputs[:, : x.shape[1]] = x[rows]
            inputs[np.arange(len(rows)), x.shape[1] + self._places[shifts]] = self._offsets[shifts]
            outputs = self._estimate(inputs, w if len(w) == 1 else w[rows], generator)
            slopes[rows, shifts] = self._factors[shifts] * np.vecdot(outputs, seed[rows])

        numbers_per_row = self._estimate.numbers_per_row + self._width
        _in_pieces(estimate, slopes.size, numbers_per_row, done.generator, threads)
        for_angles = np.zeros((len(x), self._width - x.shape[1]))
        np.add.at(for_angles.T, self._places, slopes.T)
        return self._angles(len(w) != 1).backward(x, w, np.empty((1, 0)), for_angles)
