"""The simulator's NumPy interface."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from qstudy.circuits.gate_list import GateList, Measurement
from qstudy.core.limits import MAX_OUTPUT_BYTES
from qstudy.core.threads import on_threads, thread_limit
from qstudy.errors import QStudyError, TooLargeError
from qstudy.simulator.kernel import compiled
from qstudy.simulator.layout import Layout, lay_out
from qstudy.simulator.light_cones import cones_of
from qstudy.simulator.plan import NOT_NORMALISED, Array, make_plan

Memory = tuple[Array, Array]


@dataclass(slots=True)
class Pass:
    """A forward pass: its outputs, and what `Simulator.backward` needs."""

    outputs: Array
    inputs: Array
    weights: Array
    kept: Array
    layout: Layout
    memory: Memory | None  # of a pass too small for threads, with its block matrices built


class Simulator:
    """Runs a gate list exactly, on a batch of inputs.

    `inputs` has shape (rows, inputs). `weights` is flat, in the order of `weight_shapes`, and has
    shape (weights,) or, for different weights in each row, (rows, weights).
    """

    def __init__(
        self,
        circuit: GateList,
        dtype: DTypeLike = np.float64,
        threads: Callable[[], int] = thread_limit,
    ) -> None:
        self.cones = cones_of(circuit)
        self.circuit, self.dtype, self._threads = circuit, np.dtype(dtype), threads
        if self.dtype not in (np.float32, np.float64):
            raise QStudyError(f"expected float32 or float64, got {self.dtype}")
        self._kernel = compiled(self.dtype)
        self._widths = circuit.input_count, circuit.weight_count
        self._output_count = circuit.output_count
        self._nothing, self._no_rows = np.empty(0, self.dtype), np.empty((0, 0), self.dtype)
        self.plan = cache(partial(make_plan, self.cones, self.dtype))
        self._layout = lru_cache(maxsize=64)(self._lay_out)

    def __call__(self, inputs: ArrayLike, weights: ArrayLike) -> Array:
        """The circuit's measurements side by side, of shape (rows, outputs)."""
        return self.forward(inputs, weights, keep_states=False).outputs

    def states(self, inputs: ArrayLike, weights: ArrayLike) -> Array:
        """Final states, of shape (rows, 2^wires), with wire 0 as the most significant bit."""
        return self._state_simulator(inputs, weights).view(np.result_type(self.dtype, 1j))

    def forward(self, inputs: ArrayLike, weights: ArrayLike, keep_states: bool = True) -> Pass:
        # Copies, so that the caller's later edits cannot change the gradient.
        x = np.array(inputs, self.dtype, order="C")
        w = np.array(weights, self.dtype, order="C", ndmin=2)
        if (x.ndim, w.ndim) != (2, 2) or (x.shape[1], w.shape[1]) != self._widths:
            raise QStudyError(
                f"expected rows of {self._widths[0]} inputs and {self._widths[1]} weights, "
                f"got shapes {x.shape} and {w.shape}"
            )
        if len(w) not in (1, len(x)):
            raise QStudyError(f"expected 1 or {len(x)} rows of weights, got {len(w)}")
        layout = self._layout(len(x), len(w) != 1)
        outputs = np.zeros((len(x), self._output_count), self.dtype)
        kept = np.empty(layout.kept_length, self.dtype) if keep_states else self._nothing
        arrays = x, w, outputs, kept, self._no_rows, self._no_rows
        if memory := self._memory(layout, 2) if layout.chunks == 1 else None:
            is_normalised = self._kernel(
                layout.tables, *arrays, *memory, False, layout.chunk_rows, 0, 1
            )
        else:
            is_normalised = self._run(layout, 0 if len(kept) else 1, arrays)
        if not is_normalised:
            raise QStudyError(NOT_NORMALISED)
        return Pass(outputs, x, w, kept, layout, memory)

    def backward(self, done: Pass, output_gradient: ArrayLike) -> tuple[Array, Array]:
        """Gradients of sum(outputs * output_gradient) for the inputs and for the weights."""
        x, w, kept, layout, memory = done.inputs, done.weights, done.kept, done.layout, done.memory
        # A loss that the caller keeps also keeps the pass; a second call recomputes the states.
        done.kept, done.memory = self._nothing, None
        seed = np.empty(done.outputs.shape, self.dtype)
        seed[...] = output_gradient
        is_shared = len(w) == 1
        input_gradient = np.zeros(x.shape, self.dtype)
        weight_gradient = np.zeros((layout.chunks if is_shared else len(w), w.shape[1]), self.dtype)
        arrays = x, w, seed, kept, input_gradient, weight_gradient
        if memory:
            self._kernel(layout.tables, *arrays, *memory, True, layout.chunk_rows, 0, 1)
        else:
            self._run(layout, 2, arrays)
        if is_shared:
            weight_gradient = weight_gradient[0] if layout.chunks == 1 else weight_gradient.sum(0)
        return input_gradient, weight_gradient

    @cached_property
    def _state_simulator(self) -> "Simulator":
        state = Measurement("state", tuple(range(self.circuit.wire_count)))
        return Simulator(replace(self.circuit, measurements=(state,)), self.dtype, self._threads)

    def _memory(self, layout: Layout, states: int) -> Memory:
        return np.zeros(layout.numbers_shape), np.empty(
            layout.workspace_lengths[states], self.dtype
        )

    def _run(self, layout: Layout, states: int, arrays: tuple[Array, ...]) -> bool:
        threads = max(1, min(layout.useful_threads, self._threads()))

        def work(thread: int) -> bool:
            memory = self._memory(layout, states)
            return self._kernel(
                layout.tables, *arrays, *memory, False, layout.chunk_rows, thread, threads
            )

        return on_threads(work, threads)

    def _lay_out(self, rows: int, weights_per_sample: bool) -> Layout:
        if (output_bytes := rows * self._output_count * self.dtype.itemsize) > MAX_OUTPUT_BYTES:
            raise TooLargeError(
                f"{rows} rows of results would take {output_bytes >> 30} GiB, past the limit of "
                f"{MAX_OUTPUT_BYTES >> 30} GiB; pass fewer rows at a time"
            )
        return lay_out(
            lambda lane_bits: self.plan(lane_bits, weights_per_sample), rows, self.dtype.itemsize
        )
