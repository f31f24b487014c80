"""Compiles a layer's QNode for one kind of input, or says why that would change its answers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from qstudy.circuits.gate_list import GateList
from qstudy.circuits.symbolic import PRECISIONS
from qstudy.errors import TraceError
from qstudy.simulator.autograd import TorchSimulator

_DEVICES = ("default.qubit", "lightning.qubit")
_EXACT_GRADIENTS = ("best", "backprop", "adjoint", "parameter-shift", "hadamard", "device")

Result = torch.Tensor | tuple[torch.Tensor, ...]


def require_exact(qnode: Any, dtype: torch.dtype) -> None:
    """Raise `TraceError` if the QNode asks for more than exact, noiseless simulation."""
    if qnode.device.name not in _DEVICES:
        raise TraceError(f"its device is {qnode.device.name}, not {' or '.join(_DEVICES)}")
    if type(qnode.device).__name__ not in ("DefaultQubit", "LightningQubit"):
        raise TraceError("its device is modified")
    if qnode.shots:
        raise TraceError("it takes shots")
    if len(qnode.compile_pipeline):
        raise TraceError("a transform is applied to it")
    if qnode.diff_method not in _EXACT_GRADIENTS:
        raise TraceError(f"its diff_method is {qnode.diff_method}")
    if dtype not in PRECISIONS:
        raise TraceError(f"its inputs are {dtype}, not float32 or float64")


class Compiled:
    """Gives what `qml.qnn.TorchLayer._evaluate_qnode` gives, from the simulator."""

    def __init__(
        self,
        circuit: GateList,
        returned: Any,
        dtype: torch.dtype,
        twice_differentiable: Callable[..., torch.Tensor],
    ) -> None:
        if any(measurement.kind == "state" for measurement in circuit.measurements):
            raise TraceError("it returns a state, which the layer would cast to real numbers")
        self._simulate = TorchSimulator(circuit, dtype, twice_differentiable)
        is_bare = not isinstance(returned, Sequence)
        self._is_scalar = is_bare and circuit.measurements[0].kind == "expval"
        self._tuple_widths = []
        if isinstance(returned, tuple) and len(returned) > 1:
            widths = (measurement.columns for measurement in circuit.measurements)
            self._tuple_widths = [sum(next(widths) for _ in tree_leaves(x)) for x in returned]

    def __call__(self, inputs: torch.Tensor, weights: Mapping[str, torch.Tensor]) -> Result:
        if not inputs.is_cpu:
            result = self(inputs.cpu(), weights)
            if isinstance(result, tuple):
                return tuple(part.to(inputs.device) for part in result)
            return result.to(inputs.device)
        on_cpu = [weight if weight.is_cpu else weight.cpu() for weight in weights.values()]
        if inputs.ndim == 1:
            outputs = self._simulate(inputs[None], *on_cpu)[0]
        else:
            outputs = self._simulate(inputs, *on_cpu)
        if self._tuple_widths:
            return tuple(outputs.split(self._tuple_widths, -1))
        return outputs[..., 0] if self._is_scalar else outputs
