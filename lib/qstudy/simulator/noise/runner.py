"""The noisy simulator's NumPy interface."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from qstudy.circuits.gate_list import GateList
from qstudy.core.threads import on_threads, thread_limit
from qstudy.errors import QStudyError
from qstudy.simulator.angles import Angles
from qstudy.simulator.batches import as_batch, check_output_size, precision
from qstudy.simulator.noise.kernel import compiled
from qstudy.simulator.noise.network import ON_INPUTS, ON_WEIGHTS, Networks
from qstudy.simulator.noise.ordering import Ordered, Planner
from qstudy.simulator.noise.program import Program, Steps, aligned
from qstudy.simulator.plan import NOT_NORMALISED, Array

# A batch is planned as if it had the first of these sizes that is over half its own.
TYPICAL_ROWS = 1, 32, 512
CHUNK_COST = 1 << 19  # multiplications of vectors; far above the cost of waking a thread
MAX_CHUNKS = 64
SEAM_BYTES = 1 << 26  # each chunk sums its own gradients, so that threads change no result
WORKING_BYTES = 1 << 32  # fewer threads run if their tensors together would pass this
_PLANNING = threading.Lock()  # threads that draw shots share a simulator, and its tables


@dataclass(slots=True)
class NoisyPass:
    outputs: Array
    inputs: Array
    weights: Array
    program: Program
    angles: tuple[Array, Array]
    shared: Array | None  # the tensors that all rows share, until a backward pass overwrites them


class NoisySimulator:
    """Runs a gate list with channels exactly, as `Simulator` runs one without.

    With `pauli_wires`, its outputs are not the circuit's measurements but the final state of that
    many first wires: the expectations of their Pauli words, ordered as in `circuits.channels`.
    """

    def __init__(
        self,
        circuit: GateList,
        dtype: DTypeLike = np.float64,
        threads: Callable[[], int] = thread_limit,
        pauli_wires: int = 0,
    ) -> None:
        self.circuit, self.dtype, self._threads = circuit, precision(dtype), threads
        self._pauli_wires = pauli_wires
        self._width = 4**pauli_wires if pauli_wires else circuit.output_count
        self._ordered, self._program = cache(self._order), cache(self._compile)
        self._ordered(ON_INPUTS, TYPICAL_ROWS[1])  # refuses a circuit that is too wide
        self._amplitudes = None
        if circuit.preparation.wires:
            self._amplitudes = cache(
                lambda own: Angles(circuit, (), circuit.preparation.amplitudes, own)
            )
        self._kernel = compiled(self.dtype)
        self._nothing, self._no_table = np.empty(0, self.dtype), np.empty((0, 0))

    def __call__(self, inputs: ArrayLike, weights: ArrayLike) -> Array:
        return self.forward(inputs, weights, keep_states=False).outputs

    def forward(
        self,
        inputs: ArrayLike,
        weights: ArrayLike,
        keep_states: bool = True,
        generator: np.random.Generator | None = None,
    ) -> NoisyPass:
        x, w = as_batch(self.circuit, inputs, weights)
        check_output_size(len(x), self._width, self.dtype)
        if self._amplitudes:
            lengths = np.square(self._amplitudes(len(w) != 1)(x, w)[1]).sum(1)
            if not (np.abs(lengths - 1) < 1e-4).all():
                raise QStudyError(NOT_NORMALISED)
        rows = next((own for own in TYPICAL_ROWS if 2 * own >= len(x)), TYPICAL_ROWS[-1])
        with _PLANNING:
            program = self._program(ON_INPUTS if len(w) == 1 else ON_INPUTS | ON_WEIGHTS, rows)
            steps = program.rows_forward(keep_states)
        angles = program.angles(x, w)
        shared = self._shared_tensors(program, angles[0], keep_states)
        outputs = np.zeros((len(x), self._width), self.dtype)
        self._on_rows(program, steps, shared, 0, outputs, angles[1], self._no_table)
        return NoisyPass(outputs, x, w, program, angles, shared if keep_states else None)

    def backward(
        self, done: NoisyPass, output_gradient: ArrayLike, for_inputs: bool = True
    ) -> tuple[Array, Array]:
        """Gradients of sum(outputs * output_gradient) for the inputs and for the weights."""
        program, (shared_angles, row_angles), shared = done.program, done.angles, done.shared
        done.shared = None
        if shared is None:
            shared = self._shared_tensors(program, shared_angles, True)
        seed = np.empty(done.outputs.shape, self.dtype)
        seed[...] = output_gradient
        for_shared, for_rows = np.zeros(shared_angles.shape), np.zeros(row_angles.shape)
        steps = program.rows_backward(for_inputs)
        seam = self._on_rows(
            program, steps, shared, program.seam_length, seed, row_angles, for_rows
        )
        self._once(program, program.shared(True).backward, shared, seam, shared_angles, for_shared)
        for_x, for_w = program.angles.backward(done.inputs, done.weights, for_shared, for_rows)
        return for_x.astype(self.dtype), (for_w[0] if len(for_w) == 1 else for_w).astype(self.dtype)

    def _order(self, per_row: int, rows: int) -> list[Ordered]:
        planner = Planner(self.circuit, Networks(self.circuit), per_row, rows)
        return (
            planner.pauli_vector(self._pauli_wires) if self._pauli_wires else planner.measurements()
        )

    def _compile(self, per_row: int, rows: int) -> Program:
        ordered = self._ordered(per_row, rows)
        return Program(self.circuit, ordered, self._width, self.dtype, per_row, rows == 1)

    def _shared_tensors(self, program: Program, angles: Array, keep_states: bool) -> Array:
        steps = program.shared(keep_states).forward
        shared = aligned(steps.length, self.dtype)
        self._once(program, steps, shared, self._nothing, angles, self._no_table)
        return shared

    def _once(
        self, program: Program, steps: Steps, shared: Array, seam: Array, *angles: Array
    ) -> None:
        spaces = program.constants, shared, seam, self._nothing, self._nothing
        self._kernel(steps.table, program.tables, *spaces, 0, *angles, 0, 1, 1)

    def _on_rows(
        self,
        program: Program,
        steps: Steps,
        shared: Array,
        seam_length: int,
        outputs: Array,
        *angles: Array,
    ) -> Array:
        """Returns the gradients of the shared tensors, summed over the rows."""
        rows, itemsize, tables = len(outputs), self.dtype.itemsize, program.tables
        tiles = max(1, math.ceil(rows / program.tile_rows))
        most = min(MAX_CHUNKS, max(2, SEAM_BYTES // (1 + seam_length * itemsize)))
        chunk_tiles = math.ceil(tiles / min(max(1, tiles * steps.cost // CHUNK_COST), most))
        chunks, chunk_rows = math.ceil(tiles / chunk_tiles), chunk_tiles * program.tile_rows
        seams = np.zeros((chunks, seam_length), self.dtype)
        threads = 1
        if chunks > 1:
            threads = max(
                1, min(chunks, self._threads(), WORKING_BYTES // (1 + steps.length * itemsize))
            )

        def work(thread: int) -> bool:
            scratch = aligned(steps.length, self.dtype)
            for chunk in range(thread, chunks, threads):
                self._kernel(
                    steps.table, tables, program.constants, shared, seams[chunk], scratch,
                    outputs.ravel(), self._width, *angles,
                    chunk * chunk_rows, min(rows, (chunk + 1) * chunk_rows), program.tile_rows,
                )  # fmt: skip
            return True

        on_threads(work, threads)
        return seams[0] if chunks == 1 else seams.sum(0)
