"""The simulator as a differentiable PyTorch function."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch._C._functorch import is_legacy_batchedtensor

from qstudy.circuits.gate_list import GateList
from qstudy.errors import QStudyError
from qstudy.simulator.runner import Simulator
from qstudy.simulator.threads import thread_limit

_NUMPY_TYPES = {torch.float32: np.float32, torch.float64: np.float64}


def _threads() -> int:
    return min(thread_limit(), torch.get_num_threads())


class TorchSimulator:
    """Maps CPU inputs (rows, inputs) and the weight tensors, in order, to (rows, outputs).

    The adjoint method gives first derivatives only. For higher ones and for vectorised Jacobians,
    the backward pass goes through `twice_differentiable`, another implementation of the same call.
    """

    def __init__(
        self,
        circuit: GateList,
        dtype: torch.dtype,
        twice_differentiable: Callable[..., torch.Tensor] | None = None,
    ) -> None:
        self.simulator = Simulator(circuit, _NUMPY_TYPES[dtype], _threads)
        self.weight_spans = circuit.weight_spans
        self.twice_differentiable = twice_differentiable

    def __call__(self, inputs: torch.Tensor, *weights: torch.Tensor) -> torch.Tensor:
        if torch.is_grad_enabled():
            return _apply(self, inputs, *weights)
        return torch.from_numpy(self.simulator(inputs.numpy(), _flatten(weights)))


def _flatten(weights: tuple[torch.Tensor, ...]) -> Any:
    if len(weights) == 1:
        return weights[0].numpy().ravel()
    return np.concatenate([(), *(weight.numpy() for weight in weights)], axis=None)


class _Adjoint(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, owner: TorchSimulator, *tensors: torch.Tensor) -> torch.Tensor:
        done = owner.simulator.forward(tensors[0].numpy(), _flatten(tensors[1:]))
        ctx.call = owner, done
        ctx.save_for_backward(*tensors)
        return torch.from_numpy(done.outputs)

    @staticmethod
    def backward(ctx: Any, output_gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        owner, done = ctx.call
        if torch.is_grad_enabled() or is_legacy_batchedtensor(output_gradient):
            return None, *_with_graph(owner, ctx.saved_tensors, output_gradient)
        for_inputs, for_weights = owner.simulator.backward(done, output_gradient.numpy())
        gradients = [None, torch.from_numpy(for_inputs)]
        for span, shape in owner.weight_spans:
            gradients.append(torch.from_numpy(for_weights[span].reshape(shape)))
        return tuple(gradients)


@torch.enable_grad()
def _with_graph(
    owner: TorchSimulator, tensors: tuple[torch.Tensor, ...], output_gradient: torch.Tensor
) -> list[torch.Tensor | None]:
    if owner.twice_differentiable is None:
        raise QStudyError("the simulator gives first derivatives only")
    # Views, so that a tensor's gradient leaves out its effect through another argument.
    views = [tensor.view_as(tensor) for tensor in tensors]
    outputs = owner.twice_differentiable(*views).reshape(output_gradient.shape)
    wanted = [view for view in views if view.requires_grad]
    found = iter(
        torch.autograd.grad(outputs, wanted, output_gradient, create_graph=True, allow_unused=True)
    )
    return [next(found) if view.requires_grad else None for view in views]


# Function.apply's Python wrapper serves torch.func alone, and takes a tenth of a small step.
_apply = super(torch.autograd.Function, _Adjoint).apply
