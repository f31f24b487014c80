"""Models, each a map from features to one logit per class."""

import math
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from torch import nn

from qstudy.circuits.gate_list import GateList
from qstudy.config.classify import Backend, Training

HIDDEN_UNITS = 32


class CircuitLayer(nn.Module):
    """A gate list with trainable weights."""

    def __init__(
        self, circuit: GateList, settings: Training, backend: Backend, dtype: torch.dtype
    ) -> None:
        super().__init__()
        count, is_normal = circuit.weight_count, settings.circuit_start == "normal"
        start = torch.randn(count) if is_normal else 2 * math.pi * torch.rand(count)
        self.weights = nn.Parameter(start.clone())
        self.register_buffer("start", start)  # saved with the model, for comparison
        self._run: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
        # Imported here, so that a job loads only the simulator it uses.
        if backend == "qstudy":
            from qstudy.simulator.autograd import TorchSimulator

            self._run = TorchSimulator(replace(circuit, weight_shapes={"all": (count,)}), dtype)
        else:
            from qstudy.circuits.on_pennylane import on_pennylane

            self._run = partial(on_pennylane, circuit, backend)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self._run(inputs, self.weights)


def hybrid(
    circuit: GateList, classes: int, settings: Training, backend: Backend, dtype: torch.dtype
) -> nn.Module:
    layer = CircuitLayer(circuit, settings, backend, dtype)
    return nn.Sequential(OrderedDict(circuit=layer, head=nn.Linear(circuit.output_count, classes)))


def baseline(name: str, features: int, classes: int) -> nn.Module:
    if name == "linear":
        return nn.Sequential(nn.Linear(features, classes))
    return nn.Sequential(
        nn.Linear(features, HIDDEN_UNITS), nn.ReLU(), nn.Linear(HIDDEN_UNITS, classes)
    )
