"""`qstudy.TorchLayer`: PennyLane's layer, on the fast simulator wherever that gives the same."""

import inspect
import warnings
from functools import partial
from typing import Any

import pennylane as qml
import torch
from torch.compiler import is_compiling

from qstudy.core.private import transform_detector
from qstudy.errors import FallbackNotice
from qstudy.layer.fallback import Result, on_own_device
from qstudy.layer.traced_circuit import TracedCircuit
from qstudy.layer.trusting import Attempt, Verdict
from qstudy.tracing.origins import Line
from qstudy.tracing.symbolic import PRECISIONS

MAX_QUICK_RETRACES = 8
CALLS_THAT_REPAY_A_TRACE = 5
CALLS_OF_A_PAUSE = 100
MOST_KEPT_VERDICTS = 64
_is_transformed = transform_detector()


class _Traces:
    """A layer's verdicts for each kind of input, the latest used first."""

    def __init__(self) -> None:
        self.verdicts: dict[tuple[Any, ...], list[Verdict]] = {}
        self.qnode_settings: tuple[Any, ...] = ()
        self.calls = self.quick_retraces = self.paused_calls = 0
        self.notices: set[str] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Traces, ()  # a copied or saved layer traces afresh


class TorchLayer(qml.qnn.TorchLayer):
    """A PennyLane QNode as a PyTorch module, in place of `qml.qnn.TorchLayer`.

    It has the same arguments, initialisation and state dict. The first call traces the QNode and
    checks the trace against it; later calls run on qstudy's simulator. A QNode whose trace cannot
    be trusted runs on its own device, after one `FallbackNotice` that says why and where.

    Args:
        qnode: A QNode whose function takes `inputs` and one argument for each weight.
        weight_shapes: The shape of each weight, by its name. The number 1 stands for a scalar.
        init_method: A function of `torch.nn.init`, or a dict that has such a function or a tensor
            for each weight. By default the weights start uniform in [0, 2 pi).

    Shapes:
        Inputs are (..., features), and outputs (..., outputs), with the measurements side by side.
        A QNode that returns one bare expectation gives (...). Outputs have the type of the inputs
        or, if those are integers, of the weights.

    Example:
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
        if is_compiling():
            return torch.compiler.disable(TorchLayer.forward)(self, inputs)
        if (dtype := inputs.dtype) not in PRECISIONS and not dtype.is_complex:
            return self._forward_converted(inputs)
        if inputs.ndim != 2:
            return super().forward(inputs)
        # A plain batch needs none of the reshaping, which would cost as much as a small circuit.
        result = self._evaluate_qnode(inputs)
        return torch.stack(result) if type(result) is tuple else result  # type: ignore[return-value]

    def _forward_converted(self, inputs: torch.Tensor) -> torch.Tensor:
        if inputs.is_floating_point():  # half precision, as under autocast
            return TorchLayer.forward(self, inputs.float()).to(inputs.dtype)
        # PennyLane's layer would round the weights and the outputs to integers.
        dtypes = (weight.dtype for weight in self.qnode_weights.values())
        return TorchLayer.forward(self, inputs.to(next(dtypes, torch.get_default_dtype())))

    def _evaluate_qnode(self, x: torch.Tensor) -> Result:
        weights = self.qnode_weights
        if _is_transformed(x, weights):
            self._notify("it is called under torch.func, forward-mode AD or torch.jit")
        elif circuit := self._circuit_for(x):
            if circuit.is_plain and x.ndim == 2:
                return circuit.simulate(x, *weights.values())
            return circuit(x, weights)
        return on_own_device(self.qnode, self.input_arg, x, weights)

    def _circuit_for(self, x: torch.Tensor) -> TracedCircuit | None:
        traces, qnode, shape = self._traces, self.qnode, x.shape
        pipeline = len(qnode.compile_pipeline)
        settings = qnode, qnode.func, qnode.device, qnode.diff_method, qnode.shots, pipeline
        if settings != traces.qnode_settings:
            traces.verdicts, traces.qnode_settings = {}, settings
        if not shape:
            self._notify("its input is a single number, and not a row of features")
            return None
        traces.calls += 1
        verdicts = traces.verdicts.setdefault((x.dtype, len(shape), shape[-1]), [])
        changed = None
        for place, verdict in enumerate(verdicts):
            if verdict.rows is None or verdict.rows == shape[0]:
                if not verdict.snapshot.has_changed():
                    if place:
                        verdicts.insert(0, verdicts.pop(place))
                    return verdict.circuit
                changed = changed or verdict
        if changed and self._is_pausing(changed):
            return None
        return self._trace(x, verdicts)

    def _is_pausing(self, changed: Verdict) -> bool:
        """Tracing costs more than a call of PennyLane, so it stops while it does not pay."""
        traces = self._traces
        if traces.paused_calls:
            traces.paused_calls -= 1
            return traces.paused_calls > 0
        is_quick = traces.calls < CALLS_THAT_REPAY_A_TRACE
        traces.quick_retraces = traces.quick_retraces + 1 if is_quick else 0
        if traces.quick_retraces < MAX_QUICK_RETRACES:
            return False
        traces.paused_calls = CALLS_OF_A_PAUSE
        if variable := changed.snapshot.changed():
            self._notify(f"`{variable.name}`, which it reads, keeps changing", variable.line)
        return True

    def _trace(self, x: torch.Tensor, verdicts: list[Verdict]) -> TracedCircuit | None:
        on_higher_derivative = partial(
            self._notify,
            "a higher derivative or a batch of gradients is asked for",
            verb="differentiates",
        )
        example = x if x.ndim == 1 or len(x) else x.new_ones(1, x.shape[1])
        checked = [verdict.circuit for verdict in verdicts if verdict.circuit]
        verdict = Attempt(self, example, on_higher_derivative).verdict(checked)
        verdicts[:] = [verdict, *verdicts[: MOST_KEPT_VERDICTS - 1]]
        self._traces.calls = 0
        if verdict.circuit is None:
            self._notify(verdict.reason, verdict.line)
        return verdict.circuit

    def _notify(self, reason: str, line: Line | None = None, verb: str = "runs") -> None:
        if verb in self._traces.notices:
            return
        self._traces.notices.add(verb)
        function = inspect.unwrap(self.qnode.func)
        if line is None and (code := getattr(function, "__code__", None)):
            line = code.co_filename, code.co_firstlineno
        name = getattr(function, "__name__", type(function).__name__)
        device = self.qnode.device.name
        if verb != "runs" and device != "default.mixed" and not self.qnode.shots:
            device = "default.qubit"
        place = f" ({line[0]}, line {line[1]})" if line else ""
        message = f"qstudy.TorchLayer {verb} `{name}` on {device}, since {reason}{place}."
        file, number = line or (__file__, 0)
        warnings.warn_explicit(message, FallbackNotice, file, number)
