"""A circuit with channels or shots as a differentiable PyTorch function."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from qstudy.circuits.channels import has_channels
from qstudy.circuits.gate_list import GateList
from qstudy.config.conditions import Condition
from qstudy.core.private import quick_apply
from qstudy.simulator import autograd
from qstudy.simulator.conditions import simulator_for


class NoisyTorchSimulator:
    """As `TorchSimulator`, but always on the CPU. Shots are drawn from `generator()`."""

    def __init__(
        self,
        circuit: GateList,
        dtype: torch.dtype,
        twice_differentiable: Callable[..., torch.Tensor] | None = None,
        shots: int | None = None,
        generator: Callable[[], np.random.Generator | None] = lambda: None,
    ) -> None:
        precision = autograd.NUMPY_TYPES[dtype]
        self.runner = simulator_for(circuit, Condition(shots=shots), precision, autograd.threads)
        self.twice_differentiable, self.generator = twice_differentiable, generator
        self.weight_spans = circuit.weight_spans

    def __call__(self, inputs: torch.Tensor, *weights: torch.Tensor) -> torch.Tensor:
        x, *own = (tensor.cpu() for tensor in (inputs, *weights))
        if torch.is_grad_enabled():
            return _apply(self, x, *own).to(inputs.device)
        done = self.runner.forward(x.numpy(), autograd.flatten(own), False, self.generator())
        return torch.from_numpy(done.outputs).to(inputs.device)


def torch_simulator(
    circuit: GateList, dtype: torch.dtype
) -> autograd.TorchSimulator | NoisyTorchSimulator:
    """The exact one for a circuit that may have channels."""
    return (NoisyTorchSimulator if has_channels(circuit) else autograd.TorchSimulator)(
        circuit, dtype
    )


class _Run(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, owner: NoisyTorchSimulator, *tensors: torch.Tensor) -> torch.Tensor:
        weights = autograd.flatten(tensors[1:])
        done = owner.runner.forward(tensors[0].numpy(), weights, True, owner.generator())
        ctx.call = owner, done
        ctx.save_for_backward(*tensors)
        return torch.from_numpy(done.outputs)

    @staticmethod
    def backward(ctx: Any, output_gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        owner, done = ctx.call
        if (seed := autograd.plain_seed(output_gradient)) is None:
            return None, *autograd.with_graph(
                owner.twice_differentiable, ctx.saved_tensors, output_gradient
            )
        for_inputs, for_weights = owner.runner.backward(done, seed, ctx.needs_input_grad[1])
        parts = (for_weights[span].reshape(shape) for span, shape in owner.weight_spans)
        return None, *map(torch.from_numpy, (for_inputs, *parts))


_apply = quick_apply(_Run)
