"""The simulator's NumPy interface."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from qstudy.circuits.channels import has_channels
from qstudy.circuits.gate_list import GateList, Measurement
from qstudy.core.threads import on_threads, thread_limit
from qstudy.errors import QStudyError
from qstudy.simulator.batches import check_output_size, check_shapes, precision
from qstudy.simulator.kernel import compiled
from qstudy.simulator.large_states import LargeState
from qstudy.simulator.layout import KEPT_STATE_BYTES, Layout, is_large, lay_out
from qstudy.simulator.light_cones import cones_of
from qstudy.simulator.plan import NOT_NORMALISED, Array, Plan, make_plan, schedule_cones

_Shape = tuple[int, ...]
MAX_CALL_SHAPES = 64  # that a simulator remembers
_PLANNING = threading.Lock()  # so that threads which share a simulator plan once


@dataclass(frozen=True, slots=True)
class _Call:
    """What the shapes of the inputs and the weights settle."""

    layout: Layout | None  # None for a large state
    members: int
    rows: int  # of one member
    is_stack: bool
    weights_per_row: bool
    output_shape: _Shape


@dataclass(slots=True)
class Pass:
    """A forward pass: its outputs, and what `Simulator.backward` needs."""

    outputs: Array
    inputs: Array  # the rows of all members
    weights: Array
    kept: Array
    call: _Call
    memory: Array | None = None  # of a pass of one chunk, with its block matrices built
    large_states: Sequence[Array] = ()  # of a single row, one for each cone


class Simulator:
    """Runs a gate list exactly on batches of inputs, with gradients by the adjoint method.

    Weights are flat, in the order of the circuit's `weight_shapes`. A call has one of three forms:

    | `inputs`                | `weights`          | Outputs                  |
    |-------------------------|--------------------|--------------------------|
    | (rows, inputs)          | (weights,)         | (rows, outputs)          |
    | (rows, inputs)          | (rows, weights)    | (rows, outputs)          |
    | (members, rows, inputs) | (members, weights) | (members, rows, outputs) |

    The last is a stack, in which each member gets bit for bit what it gets alone. The number of
    threads changes no bit either.

    Args:
        circuit: A gate list, as `qstudy.circuits.loading.checked_trace` makes.
        dtype: float32 or float64, for the state and the results. Angles are always in float64.
        threads: Called at each pass, to give the most threads that it may use.

    Example:
        >>> from qstudy.circuits.gate_list import Gate, Node, PauliTerm, Preparation
        >>> z = Measurement("expval", (0,), (PauliTerm(1, "Z", (0,)),))
        >>> nodes = Node("input"), Node("weight")
        >>> gates = Gate("RY", (0,), 0), Gate("RY", (0,), 1)
        >>> simulator = Simulator(GateList(("0",), 1, {"w": ()}, nodes, Preparation(), gates, (z,)))
        >>> done = simulator.forward([[0.2], [0.7]], [0.3])
        >>> done.outputs.round(4).tolist()  # cos(x + w)
        [[0.8776], [0.5403]]
        >>> for_inputs, for_weights = simulator.backward(done, 1)
        >>> for_weights.round(4).tolist()  # -sin(0.5) - sin(1)
        [-1.3209]
    """

    def __init__(
        self,
        circuit: GateList,
        dtype: DTypeLike = np.float64,
        threads: Callable[[], int] = thread_limit,
    ) -> None:
        if has_channels(circuit):
            raise QStudyError("the circuit has noise channels, and this needs one without")
        self.cones = cones_of(circuit)
        self.circuit, self.dtype, self._threads = circuit, precision(dtype), threads
        self._kernel = compiled(self.dtype)
        self._nothing, self._no_rows = np.empty(0, self.dtype), np.empty((0, 0), self.dtype)
        self._plans: dict[tuple[int, bool], Plan] = {}
        self._calls: dict[tuple[_Shape, _Shape], _Call] = {}

    def __call__(self, inputs: ArrayLike, weights: ArrayLike) -> Array:
        """The circuit's measurements side by side, of shape (..., rows, outputs)."""
        return self.forward(inputs, weights, keep_states=False).outputs

    def states(self, inputs: ArrayLike, weights: ArrayLike) -> Array:
        """Final states, of shape (..., rows, 2^wires), with wire 0 as the most significant bit."""
        return self._state_simulator(inputs, weights).view(np.result_type(self.dtype, 1j))

    def forward(self, inputs: ArrayLike, weights: ArrayLike, keep_states: bool = True) -> Pass:
        """Run the circuit. The result has the `outputs`, and is what `backward` takes.

        With `keep_states`, it holds up to 128 MiB of final states, or the state of a single row,
        which `backward` would otherwise compute again.
        """
        dtype = self.dtype
        # Copies, so that the caller's later edits cannot change the gradient.
        x = np.array(inputs, dtype, order="C")
        w = np.array(weights, dtype, order="C", ndmin=2)
        call = self._calls.get((x.shape, w.shape)) or self._new_call(x.shape, w.shape)
        outputs = table = np.zeros(call.output_shape, dtype)
        if call.is_stack:
            x, table = _all_rows(x), _all_rows(outputs)
        if (layout := call.layout) is None:
            states = self._forward_large(call, x, w, table, keep_states)
            return Pass(outputs, x, w, self._nothing, call, large_states=states)
        kept = np.empty(layout.kept_length, dtype) if keep_states else self._nothing
        arrays = x, w, table, kept, self._no_rows, self._no_rows
        if layout.chunks == call.members == 1 and len(kept):
            memory = np.empty(layout.workspace_lengths[1], dtype)
            sizes = call.rows, layout.chunk_rows
            is_normalised = self._kernel(*layout.tables, *arrays, memory, False, *sizes, 0, 1)
        else:
            memory, room = None, 0 if len(kept) else 1
            is_normalised = self._run(call, layout, arrays, room, layout.useful_threads[0])
        if not is_normalised:
            raise QStudyError(NOT_NORMALISED)
        return Pass(outputs, x, w, kept, call, memory)

    def backward(self, done: Pass, output_gradient: ArrayLike) -> tuple[Array, Array]:
        """Gradients of sum(outputs * output_gradient) for the inputs and for the weights.

        They have the shapes of the inputs and of the weights. `output_gradient` is broadcast.
        """
        x, w, kept, call, dtype = done.inputs, done.weights, done.kept, done.call, self.dtype
        # This pass uses the states up, and a second one recomputes them.
        memory, done.kept, done.memory = done.memory, self._nothing, None
        seed = np.empty(call.output_shape, dtype)
        seed[...] = output_gradient
        if call.is_stack:
            seed = _all_rows(seed)
        layout, for_inputs = call.layout, np.zeros(x.shape, dtype)
        terms = call.rows if layout is None or call.weights_per_row else layout.chunks
        for_weights = np.zeros((call.members * terms, w.shape[1]), dtype)
        arrays = x, w, seed, kept, for_inputs, for_weights
        if layout is None:
            self._backward_large(done, seed, for_inputs, for_weights)
        elif memory is not None:
            self._kernel(*layout.tables, *arrays, memory, True, call.rows, layout.chunk_rows, 0, 1)
        else:
            self._run(call, layout, arrays, 1 if len(kept) else 2, layout.useful_threads[1])
        if call.weights_per_row:
            return for_inputs, for_weights
        if terms != 1:
            for_weights = for_weights.reshape(call.members, terms, w.shape[1]).sum(axis=1)
        if call.is_stack:
            return for_inputs.reshape(call.members, call.rows, x.shape[1]), for_weights
        return for_inputs, for_weights[0]

    def plan(self, lane_bits: int, weights_per_row: bool) -> Plan:
        """The kernel's tables, with so many wires in the lanes."""
        with _PLANNING:
            if (key := (lane_bits, weights_per_row)) not in self._plans:
                orders = schedule_cones(self.cones, lane_bits)
                self._plans[key] = make_plan(self.cones, orders, self.dtype, weights_per_row)
        return self._plans[key]

    @cached_property
    def _state_simulator(self) -> Simulator:
        state = Measurement("state", tuple(range(self.circuit.wire_count)))
        return Simulator(replace(self.circuit, measurements=(state,)), self.dtype, self._threads)

    @cached_property
    def _large(self) -> list[LargeState]:
        spare: list[Array] = []
        return [LargeState(cone, self.dtype, self._threads, spare) for cone in self.cones]

    def _run(
        self, call: _Call, layout: Layout, arrays: tuple[Array, ...], states: int, threads: int
    ) -> bool:
        length, chunks = layout.workspace_lengths[states], call.members * layout.chunks
        if threads > 1:
            threads = max(1, min(threads, self._threads()))

        def work(thread: int) -> bool:
            memory, sizes = np.empty(length, self.dtype), (call.rows, layout.chunk_rows)
            # Rounded up, so that a spare chunk goes to the caller, which starts first.
            own = -(-thread * chunks // threads), -(-(thread + 1) * chunks // threads)
            return self._kernel(*layout.tables, *arrays, memory, False, *sizes, *own)

        return on_threads(work, threads)

    def _forward_large(
        self, call: _Call, x: Array, w: Array, outputs: Array, keep: bool
    ) -> list[Array]:
        """Returns the final states to keep: of a single row, and of as many cones as fit."""
        kept: list[Array] = []
        for row, large in product(range(len(x)), self._large):
            given = _one_row(call, x, w, row)
            state = large.final_state(*given)
            large.measure(*given, state, outputs[row : row + 1])
            fits = len(self.cones) == 1 or len(self.cones) * state.nbytes <= KEPT_STATE_BYTES
            if keep := keep and len(x) == 1 and fits:
                kept.append(state)
            else:
                large.give_back(state)
            del state  # before the next takes as much again
        return kept

    def _backward_large(
        self, done: Pass, seed: Array, for_inputs: Array, for_weights: Array
    ) -> None:
        kept, done.large_states = list(done.large_states), ()
        for row, large in product(range(len(seed)), self._large):
            given = _one_row(done.call, done.inputs, done.weights, row)
            gradients = large.gradients(
                *given, kept.pop(0) if kept else large.final_state(*given), seed[row : row + 1]
            )
            for_inputs[row] += gradients[0]
            for_weights[row] += gradients[1]

    def _new_call(self, input_shape: _Shape, weight_shape: _Shape) -> _Call:
        circuit, itemsize = self.circuit, self.dtype.itemsize
        check_shapes(circuit, input_shape, weight_shape)
        is_stack, rows = len(input_shape) == 3, input_shape[-2]
        members, per_row = (input_shape[0], False) if is_stack else (1, weight_shape[0] != 1)
        check_output_size(members * rows, circuit.output_count, self.dtype)
        wires, layout = max(len(cone.trimmed.wires) for cone in self.cones), None
        if circuit.preparation.wires or not is_large(wires, rows, itemsize):
            layout = lay_out(lambda bits: self.plan(bits, per_row), wires, members, rows, itemsize)
        output_shape = *input_shape[:-1], circuit.output_count
        if len(self._calls) >= MAX_CALL_SHAPES:
            self._calls.clear()
        call = _Call(layout, members, rows, is_stack, per_row, output_shape)
        self._calls[input_shape, weight_shape] = call
        return call


def _all_rows(stack: Array) -> Array:
    members, rows, columns = stack.shape
    return stack.reshape(members * rows, columns)


def _one_row(call: _Call, x: Array, w: Array, row: int) -> tuple[Array, Array]:
    return x[row, None], w[row if call.weights_per_row else row // call.rows, None]
