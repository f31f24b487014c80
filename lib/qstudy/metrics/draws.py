"""Draws inputs and weights, and simulates their states in pieces that threads share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from qstudy.circuits.gate_list import GateList, Measurement
from qstudy.config.metrics import Sampling
from qstudy.core.limits import BATCH_BYTES
from qstudy.core.progress import Progress
from qstudy.core.threads import map_on_threads
from qstudy.errors import QStudyError
from qstudy.metrics.light_cones import factor_circuits
from qstudy.metrics.states import FloatArray, States, pieces
from qstudy.simulator.runner import Simulator

FACTORED_WIRES = 8  # a narrower circuit is not worth simulating group by group
PIECE_BYTES = 2 << 20


class StateSimulators:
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
        return finite(self._whole(inputs, weights)).view(complex)

    def factors(self, inputs: FloatArray, weights: FloatArray) -> list[States]:
        """States whose product is the whole one."""
        return [own(inputs, weights).view(complex) for own in self._factors]


def draw(
    circuit: GateList, sampling: Sampling, generator: np.random.Generator, rows: int
) -> tuple[FloatArray, FloatArray]:
    inputs = generator.uniform(*sampling.input_range, (rows, circuit.input_count))
    return inputs, generator.uniform(*sampling.weight_range, (rows, circuit.weight_count))


def drawn_fidelities(
    simulate: StateSimulators, sampling: Sampling, seed: np.random.SeedSequence
) -> FloatArray:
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
        of_factors = map(np.vecdot, side(*piece, 0), side(*piece, 1), strict=True)
        overlaps = np.prod(list(of_factors), axis=0)
        return np.minimum(np.abs(finite(overlaps)) ** 2, 1)

    starts = range(0, pairs, batch)
    own = [(start, rows) for start in starts for rows in pieces(min(batch, pairs - start), most)]
    return np.concatenate(with_progress("Expressibility", of_piece, own))


def _advanced(seed: np.random.SeedSequence, steps: int) -> np.random.Generator:
    """The generator of this seed, as it would be after so many uniform numbers."""
    return np.random.Generator(np.random.PCG64(seed).advance(steps))


def with_progress[Item, Result](
    label: str, function: Callable[[Item], Result], items: Sequence[Item], most: int | None = None
) -> list[Result]:
    progress = Progress(label, len(items))

    def of_item(number: int) -> Result:
        result = function(items[number])
        progress.step(f"piece {number + 1} of {len(items)}")
        return result

    return map_on_threads(of_item, range(len(items)), most)


def finite(array: Any) -> Any:
    if not np.isfinite(array).all():
        raise QStudyError(
            "the circuit gives NaN for some inputs and weights. If its arithmetic needs a narrower "
            "range, as arcsin does, set input_range or weight_range"
        )
    return array
