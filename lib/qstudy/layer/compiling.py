"""Compiles a layer's QNode for one kind of input, or says why that would change its answers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from qstudy.circuits.gate_list import GateList
from qstudy.errors import TraceError
from qstudy.simulator.autograd import TorchSimulator

Result = torch.Tensor | tuple[torch.Tensor, ...]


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
        self.simulate = TorchSimulator(circuit, dtype, twice_differentiable)
        is_bare = not isinstance(returned, Sequence)
        self._is_scalar = is_bare and circuit.measurements[0].kind == "expval"
        self._tuple_widths = []
        if isinstance(returned, tuple) and len(returned) > 1:
            widths = (measurement.columns for measurement in circuit.measurements)
            self._tuple_widths = [sum(next(widths) for _ in tree_leaves(x)) for x in returned]

    def __call__(self, inputs: torch.Tensor, weights: Mapping[str, torch.Tensor]) -> Result:
        if inputs.ndim == 1:
            outputs = self.simulate(inputs[None], *weights.values())[0]
        else:
            outputs = self.simulate(inputs, *weights.values())
        if self._tuple_widths:
            return tuple(outputs.split(self._tuple_widths, -1))
        return outputs[..., 0] if self._is_scalar else outputs
