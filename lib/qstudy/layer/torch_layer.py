"""`qstudy.TorchLayer`: PennyLane's layer, on the fast simulator wherever that gives the same."""

import warnings
from functools import partial
from types import SimpleNamespace
from typing import Any

import pennylane as qml
import torch
from torch._C import _are_functorch_transforms_active as _is_transforming
from torch._C import _is_tracing as _is_jit_tracing
from torch.autograd import forward_ad

from qstudy.errors import FallbackNotice, TooLargeError, TraceError
from qstudy.layer.captured import Captured, global_random_state
from qstudy.layer.compiling import Compiled, Result
from qstudy.tracing.checking import check, reference_for, require_exact
from qstudy.tracing.from_pennylane import Trace, trace

MAX_QUICK_RETRACES = 8
CALLS_THAT_REPAY_A_TRACE = 5
_SMALL_BATCH = 2


class _Traces:
    """A layer's compiled circuits, valid while the QNode and what its function reads stay put."""

    def __init__(self) -> None:
        self.by_input: dict[tuple[Any, ...], Compiled | None] = {}
        self.qnode_settings: tuple[Any, ...] = ()
        self.captured = Captured(None)
        self.calls = self.quick_retraces = 0
        self.notices: set[str] = set()

    def renew(self, qnode_settings: tuple[Any, ...], function: Any) -> None:
        is_quick = self.calls < CALLS_THAT_REPAY_A_TRACE
        self.quick_retraces = self.quick_retraces + 1 if is_quick else 0
        self.by_input, self.qnode_settings, self.calls = {}, qnode_settings, 0
        self.captured = Captured(function)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Traces, ()  # a copied or saved layer traces afresh


class TorchLayer(qml.qnn.TorchLayer):
    """`qml.qnn.TorchLayer` with the same arguments, results, initialisation and state dict.

    The first call traces the QNode and checks the trace against it. A QNode that cannot be traced
    runs on its own device, after one `FallbackNotice` that says why.

    >>> @qml.qnode(qml.device("default.qubit"))
    ... def circuit(inputs, weights):
    ...     qml.AngleEmbedding(inputs, wires=range(2))
    ...     qml.BasicEntanglerLayers(weights, wires=range(2))
    ...     return [qml.expval(qml.Z(wire)) for wire in range(2)]
    >>> TorchLayer(circuit, {"weights": (3, 2)})(torch.rand(5, 2)).shape
    torch.Size([5, 2])
    """

    def __init__(self, qnode: Any, weight_shapes: dict[str, Any], init_method: Any = None) -> None:
        super().__init__(qnode, weight_shapes, init_method)
        self._traces = _Traces()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if inputs.ndim != 2:
            return super().forward(inputs)
        # A plain batch needs none of the reshaping, which would cost as much as a small circuit.
        result = self._evaluate_qnode(inputs)
        return torch.stack(result) if isinstance(result, tuple) else result

    def _evaluate_qnode(self, x: torch.Tensor) -> Result:
        if compiled := self._compiled_for(x):
            return compiled(x, self.qnode_weights)
        result = self._on_pennylane(x, self.qnode_weights)
        if x.ndim == 2 and isinstance(result, torch.Tensor):
            return result.reshape(len(x), *result.shape[1:])  # fails where PennyLane's layer does
        return result

    def _on_pennylane(
        self, x: torch.Tensor, weights: dict[str, torch.Tensor], qnode: Any = None
    ) -> Result:
        layer = SimpleNamespace(
            qnode=qnode or self.qnode, input_arg=self.input_arg, qnode_weights=weights
        )
        return qml.qnn.TorchLayer._evaluate_qnode(layer, x)

    def _compiled_for(self, x: torch.Tensor) -> Compiled | None:
        traces, qnode = self._traces, self.qnode
        key = None
        try:
            if traces.quick_retraces > MAX_QUICK_RETRACES:
                raise TraceError("a variable that it reads keeps changing")
            if _is_transforming() or forward_ad._current_level >= 0 or _is_jit_tracing():
                raise TraceError("it is called under torch.func, forward-mode AD or torch.jit")
            pipeline = len(qnode.compile_pipeline)
            settings = qnode, qnode.func, qnode.device, qnode.diff_method, pipeline
            if settings != traces.qnode_settings or traces.captured.has_changed():
                traces.renew(settings, qnode.func)
            traces.calls += 1
            key = x.dtype, x.ndim, x.shape if traces.captured.may_read_batch_size else x.shape[-1]
            if key not in traces.by_input:
                traces.by_input[key] = self._compile(x)
            return traces.by_input[key]
        except TooLargeError:
            raise
        except Exception as error:  # if the fault is the circuit's, PennyLane raises it again
            self._notify(
                str(error) if isinstance(error, TraceError) else f"tracing raised {error!r}"
            )
            if key:
                traces.by_input[key] = None
            return None

    def _trace(self, x: torch.Tensor, rows: int | None) -> Trace:
        random_state = global_random_state()
        traced = trace(
            self.qnode.func,
            x.shape[-1],
            {name: tuple(weight.shape) for name, weight in self.qnode_weights.items()},
            rows=rows,
            wires=self.qnode.device.wires,
            dtype=x.dtype,
            input_name=self.input_arg,
        )
        if random_state != global_random_state() or self._traces.captured.has_changed():
            self._traces.quick_retraces = MAX_QUICK_RETRACES + 1
            raise TraceError("it draws random numbers or changes a variable on each call")
        return traced

    def _compile(self, x: torch.Tensor) -> Compiled:
        require_exact(self.qnode, x.dtype)
        # Tracing and checking at two batch sizes shows a hidden dependence on that size.
        checked_rows = _SMALL_BATCH if x.ndim == 2 else None
        if checked_rows and self._traces.captured.may_read_batch_size:
            circuit, returned = self._trace(x, len(x))
            if len(x) <= checked_rows or circuit != self._trace(x, checked_rows).circuit:
                checked_rows = len(x)
        else:
            circuit, returned = self._trace(x, checked_rows and checked_rows + 1)
        compiled = Compiled(circuit, returned, x.dtype, partial(self._twice_differentiable, x.ndim))
        reference = reference_for(self.qnode, compiled.simulate.simulator)
        check(
            circuit,
            lambda inputs, weights: _joined(compiled(inputs, weights)),
            lambda inputs, weights: _joined(self._on_pennylane(inputs, weights, reference)),
            checked_rows,
            x.dtype,
        )
        return compiled

    def _twice_differentiable(self, ndim: int, x: torch.Tensor, *weights: torch.Tensor) -> Any:
        self._notify("a higher derivative or a batch of gradients is asked for", "differentiates")
        named = dict(zip(self.qnode_weights, weights, strict=True))
        return _joined(self._on_pennylane(x if ndim == 2 else x[0], named))

    def _notify(self, reason: str, verb: str = "runs") -> None:
        if verb not in self._traces.notices:
            self._traces.notices.add(verb)
            message = (
                f"qstudy.TorchLayer {verb} {self} on {self.qnode.device.name}, since {reason}."
            )
            warnings.warn(message, FallbackNotice, stacklevel=2)


def _joined(result: Result) -> torch.Tensor:
    return torch.cat(result, -1) if isinstance(result, tuple) else result
