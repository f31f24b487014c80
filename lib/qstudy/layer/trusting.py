"""Traces a layer's QNode for one kind of input, and decides whether that trace can be trusted."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch

from qstudy.errors import TooLargeError, TraceError
from qstudy.layer.reachable import Reachable
from qstudy.layer.snapshot import Snapshot
from qstudy.layer.traced_circuit import TracedCircuit
from qstudy.tracing.checking import require_supported
from qstudy.tracing.from_pennylane import Trace, trace
from qstudy.tracing.noise_models import Noise
from qstudy.tracing.observation import Observation
from qstudy.tracing.origins import Line, failing_line
from qstudy.tracing.randomness import GlobalRandomState

# Tracing at one batch size and checking at another shows a hidden dependence on that size.
TRACED_ROWS, CHECKED_ROWS = 3, 2


@dataclass
class Verdict:
    """A circuit that passed its check, or why there is none. It holds while `snapshot` does."""

    circuit: TracedCircuit | None = None
    reason: str = ""
    line: Line | None = None
    snapshot: Snapshot = field(default_factory=Snapshot)
    rows: int | None = None  # the one batch size that it holds for


class Attempt:
    """One try at tracing `layer.qnode` for inputs like `inputs`."""

    def __init__(
        self, layer: Any, inputs: torch.Tensor, on_higher_derivative: Callable[[], None]
    ) -> None:
        self._layer, self._inputs, self._seen = layer, inputs, Observation()
        self._as_circuit = partial(
            TracedCircuit,
            layer=layer,
            dtype=inputs.dtype,
            on_higher_derivative=on_higher_derivative,
        )
        self._verdict, self._random_state = Verdict(), GlobalRandomState()
        self._rows = TRACED_ROWS if inputs.ndim == 2 else None

    def verdict(self, checked: Sequence[TracedCircuit]) -> Verdict:
        """A trace that equals one of `checked` needs no check of its own."""
        verdict = self._verdict
        try:
            require_supported(self._layer.qnode, self._inputs.dtype)
            self._noise = Noise(self._layer.qnode)
            verdict.circuit = self._trusted(checked)
        except TooLargeError:
            raise
        except Exception as error:  # if the fault is the circuit's, PennyLane raises it again
            is_explained = isinstance(error, TraceError)
            verdict.reason = str(error) if is_explained else f"tracing raised {error!r}"
            verdict.line = failing_line(error)
            self._random_state.restore()  # so that a seed gives what it gives in PennyLane's layer
        return verdict

    def _trusted(self, checked: Sequence[TracedCircuit]) -> TracedCircuit:
        try:
            traced, example = self._trace_for_batch()
        finally:  # a failed trace is tried again when something that it read changes
            fault = self._take_snapshot()
        if fault := self._seen.fault or fault:
            raise fault
        circuit = self._as_circuit(traced)
        known = next((own for own in checked if own.is_same(circuit)), None)
        try:
            if known:
                self._trace(self._rows)
            else:
                circuit.check(self._layer.qnode, self._layer.input_arg, example)
        finally:  # either called the function again, and a side effect explains a failed check
            if self._random_state.has_changed() or self._verdict.snapshot.has_changed():
                self._require_settled(traced)
        return known or circuit

    def _trace(self, rows: int | None) -> Trace:
        layer = self._layer
        call = partial(
            trace,
            layer.qnode.func,
            self._inputs.shape[-1],
            {name: tuple(weight.shape) for name, weight in layer.qnode_weights.items()},
            rows=rows,
            wires=layer.qnode.device.wires,
            dtype=self._inputs.dtype,
            input_name=layer.input_arg,
            noise=self._noise,
        )
        return self._seen.run(call)

    def _trace_for_batch(self) -> tuple[Trace, torch.Tensor]:
        """The trace, and as many rows of inputs as its check should take."""
        inputs = self._inputs
        if inputs.ndim == 1:
            return self._trace(None), inputs
        few = inputs[torch.arange(CHECKED_ROWS) % len(inputs)]
        small = None
        with suppress(Exception):  # it may be written for its own batch size alone
            small = self._trace(TRACED_ROWS)
        if small and not self._reachable().may_read_batch_size:
            return small, few
        self._rows = len(inputs)
        traced = self._trace(self._rows)
        self._verdict.rows = self._rows
        with suppress(Exception):
            if len(inputs) > CHECKED_ROWS and self._trace(CHECKED_ROWS).circuit == traced.circuit:
                return traced, few
        return traced, inputs

    def _reachable(self) -> Reachable:
        function = self._layer.qnode.func
        return Reachable(partial(function, *self._noise.settings), self._seen)

    def _take_snapshot(self) -> TraceError | None:
        reachable = self._reachable()
        self._verdict.snapshot = reachable.snapshot
        return reachable.fault

    def _require_settled(self, traced: Trace) -> None:
        """The function changed something. That is fine only if it filled a cache."""
        fault, random_state = self._take_snapshot(), GlobalRandomState()
        again = self._trace(self._rows)
        if random_state.has_changed() or self._verdict.snapshot.has_changed():
            fault = self._find_side_effect()
        elif again.circuit != traced.circuit:
            fault = TraceError("its first calls give different circuits")
        if fault:
            raise fault

    def _find_side_effect(self) -> TraceError:
        """Trace once more, and look for a change after every line."""
        self._take_snapshot()
        snapshot, random_state = self._verdict.snapshot, GlobalRandomState()
        found: list[TraceError] = []
        latest: Line | None = None

        def before_line(line: Line) -> None:
            nonlocal latest
            if not found and random_state.has_changed():
                found.append(TraceError("it draws random numbers", latest))
            elif not found and (variable := snapshot.changed()):
                verb = "draws random numbers from" if variable.is_generator else "changes"
                found.append(TraceError(f"it {verb} `{variable.name}` on each call", latest))
            latest = line

        self._seen.before_line = before_line
        self._trace(self._rows)
        if not random_state.has_changed():  # what it changes would void the verdict on every call
            self._verdict.snapshot = Snapshot()
        return found[0] if found else TraceError("it changes a variable on each call", latest)
