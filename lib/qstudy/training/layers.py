"""Layers that PyTorch does not have."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from torch import nn

from qstudy.circuits.gate_list import GateList
from qstudy.config.training import SMALL_START, Backend, Start
from qstudy.errors import QStudyError


def starting_weights(count: int, start: Start) -> torch.Tensor:
    if start == "uniform":
        return 2 * math.pi * torch.rand(count)
    return {"normal": 1, "small": SMALL_START, "zero": 0}[start] * torch.randn(count)


class CircuitLayer(nn.Module):
    """A gate list with trainable weights."""

    def __init__(
        self, circuit: GateList, start: Start, backend: Backend, dtype: torch.dtype
    ) -> None:
        super().__init__()
        count, self.input_count = circuit.weight_count, circuit.input_count
        self.weights = nn.Parameter(starting_weights(count, start))
        self.register_buffer("start", self.weights.detach().clone())  # saved, for comparison
        self.simulate: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
        # Imported here, so that a job loads only the simulator it uses.
        if backend == "qstudy":
            from qstudy.simulator.autograd import TorchSimulator

            self.simulate = TorchSimulator(replace(circuit, weight_shapes={"all": (count,)}), dtype)
        else:
            from qstudy.tracing.on_pennylane import on_pennylane

            self.simulate = partial(on_pennylane, circuit, backend)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.simulate(inputs, self.weights)


class CircuitAttention(CircuitLayer):
    """n softmax(z) x, where z measures the first n inputs and x is the last n."""

    def __init__(
        self, circuit: GateList, start: Start, backend: Backend, dtype: torch.dtype
    ) -> None:
        if circuit.output_count != circuit.input_count:
            raise QStudyError(
                f"head: attention needs a measurement for each of the {circuit.input_count} "
                f"inputs, got {circuit.output_count}"
            )
        super().__init__(circuit, start, backend, dtype)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        n = self.input_count
        return n * super().forward(inputs[:, :n]).softmax(1) * inputs[:, -n:]


class GatedAttention(nn.Module):
    """A linear map of sigmoid(Q . K / sqrt(n)) V, where Q, K and V are linear in the input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        score = (self.query(inputs) * self.key(inputs)).sum(1, keepdim=True)
        return self.output((score / math.sqrt(inputs.shape[1])).sigmoid() * self.value(inputs))
