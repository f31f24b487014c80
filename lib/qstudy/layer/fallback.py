"""Runs a layer's QNode on its own device."""

from collections.abc import Mapping
from typing import Any

import torch

from qstudy.tracing.checking import stand_in
from qstudy.tracing.symbolic import leaves

Result = torch.Tensor | tuple[torch.Tensor, ...]  # the layer stacks a tuple


def is_tuple_of_groups(returned: Any) -> bool:
    """Whether the layer stacks the parts of a result. A tuple of measurements is like a list."""
    is_tuple = isinstance(returned, tuple) and len(returned) > 1
    return is_tuple and any(isinstance(part, list | tuple) for part in returned)


def on_own_device(
    qnode: Any, input_name: str, inputs: torch.Tensor, weights: Mapping[str, torch.Tensor]
) -> Result:
    """Evaluate one row of inputs, or a batch of them."""
    arguments = {name: weight.to(inputs) for name, weight in weights.items()}
    result = stand_in(qnode)(**{input_name: inputs}, **arguments)
    batch = inputs.shape[:-1]

    def as_tensor(part: Any) -> torch.Tensor:
        # A circuit in which no gate reads a tensor gives NumPy numbers, and one for all rows.
        tensor = torch.as_tensor(part, device=inputs.device).to(inputs.dtype)
        return tensor.expand(batch) if tensor.ndim == 0 else tensor

    def side_by_side(group: Any) -> torch.Tensor:
        parts = [as_tensor(part) for part in leaves(group)]
        return torch.hstack([part.reshape(*batch, -1) if batch else part for part in parts])

    if not isinstance(result, list | tuple):
        tensor = as_tensor(result)
        return tensor.reshape(*batch, *tensor.shape[1:]) if batch else tensor
    if is_tuple_of_groups(result) or qnode.shots.has_partitioned_shots:
        return tuple(map(side_by_side, result))
    return side_by_side(result)
