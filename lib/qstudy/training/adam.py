"""Adam, through PyTorch's fused kernel. `torch.optim.Adam` takes a second to load its compiler."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch.optim.adam import adam


class Weight(NamedTuple):
    tensor: torch.Tensor
    rate: float
    decay: float  # coupled: it adds to the gradient


class Adam:
    def __init__(self, weights: Iterable[Weight]) -> None:
        self._groups: dict[tuple[float, float, torch.device], list[list[torch.Tensor]]] = {}
        self.state: dict[str, torch.Tensor] = {}
        for number, (tensor, rate, decay) in enumerate(weights):
            own = {
                f"mean{number}": torch.zeros_like(tensor),
                f"square{number}": torch.zeros_like(tensor),
                f"steps{number}": torch.zeros((), device=tensor.device),
            }
            self.state |= own
            columns = self._groups.setdefault((rate, decay, tensor.device), [[], [], [], []])
            for column, entry in zip(columns, (tensor, *own.values()), strict=True):
                column.append(entry)

    @torch.no_grad()
    def step(self, rate_factor: float) -> None:
        """Apply the gradients, and clear them."""
        for (rate, decay, _), (tensors, means, squares, steps) in self._groups.items():
            gradients = [torch.zeros_like(t) if t.grad is None else t.grad for t in tensors]
            adam(
                tensors, gradients, means, squares, [], steps,
                fused=True, amsgrad=False, maximize=False, beta1=0.9, beta2=0.999, eps=1e-8,
                lr=rate * rate_factor, weight_decay=decay,
            )  # fmt: skip
            for tensor in tensors:
                tensor.grad = None
