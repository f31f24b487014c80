"""The classical attention baseline of the study of encodings."""

import math

import torch
from torch import nn

from qstudy.models.layers import Module
from qstudy.models.network_learner import NetworkLearner
from qstudy.training.network import Layer


class GatedAttention(nn.Module):
    """A linear map of sigmoid(Q . K / sqrt(n)) V, where Q, K and V are linear in the input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        score = (self.query(inputs) * self.key(inputs)).sum(1, keepdim=True)
        return self.output((score / math.sqrt(inputs.shape[1])).sigmoid() * self.value(inputs))


class Attention(NetworkLearner):
    label, description = "Attention", "gated attention on the features before their scaling"
    reads = ("components",)

    def body(self, width: int) -> tuple[list[Layer], int]:
        return [Module("attention", lambda _: GatedAttention(width))], width


LEARNER = Attention
