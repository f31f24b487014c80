"""The NumPy interface of a circuit that is run with shots."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from qstudy.circuits.editing import prepared_by_gates
from qstudy.circuits.gate_list import GateList
from qstudy.errors import QStudyError
from qstudy.simulator.angles import Angles
from qstudy.simulator.batches import as_batch, check_output_size, precision
from qstudy.simulator.plan import Array
from qstudy.simulator.shots.estimators import Simulators, estimator_for
from qstudy.simulator.shots.shift_rules import shifts_of, with_offsets

PIECE_NUMBERS = 1 << 17  # a large batch is run in pieces that stay in cache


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
        self, circuit: GateList, shots: int, dtype: DTypeLike, simulators: Simulators
    ) -> None:
        if any(measurement.kind == "state" for measurement in circuit.measurements):
            raise QStudyError("shots cannot measure a state vector")
        self.circuit, self.dtype = circuit, precision(dtype)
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
        step = _rows_at_once(self._estimate.numbers_per_row)
        for start in range(0, len(x), step):
            rows = slice(start, start + step)
            outputs[rows] = self._estimate(x[rows], w if len(w) == 1 else w[rows], generator)
        return ShotPass(outputs, x, w, generator)

    def backward(
        self, done: ShotPass, output_gradient: ArrayLike, for_inputs: bool = True
    ) -> tuple[Array, Array]:
        """Estimates of the gradients of sum(outputs * output_gradient)."""
        seed = np.broadcast_to(np.asarray(output_gradient, float), done.outputs.shape)
        for_x, for_w = self._shifted(for_inputs).gradients(done, seed)
        return for_x.astype(self.dtype), (for_w[0] if len(for_w) == 1 else for_w).astype(self.dtype)


def _rows_at_once(numbers_per_row: int) -> int:
    return max(1, PIECE_NUMBERS // numbers_per_row)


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

    def gradients(self, done: ShotPass, seed: Array) -> tuple[Array, Array]:
        x, w = done.inputs, done.weights
        for_angles = np.zeros((len(x), self._width - x.shape[1]))
        total = len(x) * len(self._places)
        step = _rows_at_once(self._estimate.numbers_per_row + self._width)
        for start in range(0, total, step):
            rows, shifts = np.divmod(np.arange(start, min(start + step, total)), len(self._places))
            inputs = np.zeros((len(rows), self._width))
            inputs[:, : x.shape[1]] = x[rows]
            inputs[np.arange(len(rows)), x.shape[1] + self._places[shifts]] = self._offsets[shifts]
            outputs = self._estimate(inputs, w if len(w) == 1 else w[rows], done.generator)
            slopes = self._factors[shifts] * np.vecdot(outputs, seed[rows])
            np.add.at(for_angles, (rows, self._places[shifts]), slopes)
        return self._angles(len(w) != 1).backward(x, w, np.empty((1, 0)), for_angles)
