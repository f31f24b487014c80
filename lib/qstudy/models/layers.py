"""The classical layers. Their weights start as PyTorch's layers of the same names do."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from qstudy.config.training import Training
from qstudy.errors import QStudyError
from qstudy.tasks.regress import spread_of
from qstudy.tasks.task import Array
from qstudy.training.network import Backward, Layer, Stack, Weights


@dataclass
class Linear(Layer):
    name: str = ""
    inputs: int = 1
    outputs: int = 1

    def initialise(self, weights: Weights) -> None:
        for name, tensor in nn.Linear(self.inputs, self.outputs).named_parameters(self.name):
            weights.add(name, tensor, weights.settings.learning_rate)

    def forward(self, inputs: Array, stack: Stack) -> tuple[Array, Backward]:
        weight, bias = f"{self.name}.weight", f"{self.name}.bias"

        def backward(gradient: Array, for_inputs: bool) -> Array | None:
            np.matmul(gradient.mT, inputs, out=stack.gradients[weight])
            np.add.reduce(gradient, 1, out=stack.gradients[bias])
            return gradient @ stack.weights[weight] if for_inputs else None

        return inputs @ stack.weights[weight].mT + stack.weights[bias][:, None], backward


class ReLU(Layer):
    def forward(self, inputs: Array, stack: Stack) -> tuple[Array, Backward]:
        return np.maximum(inputs, 0), lambda gradient, _: gradient * (inputs > 0)


class Dropout(Layer):
    is_random = True

    def forward(self, inputs: Array, stack: Stack) -> tuple[Array, Backward]:
        if not stack.has_dropout:
            return inputs, lambda gradient, _: gradient
        factors = np.ones(inputs.shape, inputs.dtype)
        for own, member in zip(torch.from_numpy(factors), stack.members, strict=True):
            if (kept := 1 - member.settings.dropout) < 1:
                own.bernoulli_(kept, generator=member.generator).div_(kept)
        return inputs * factors, lambda gradient, _: gradient * factors


class TwoClasses(Layer):
    """One output f as the outputs (-f, f), so that its sign is the class."""

    def forward(self, inputs: Array, stack: Stack) -> tuple[Array, Backward]:
        both = np.concatenate([-inputs, inputs], axis=-1)
        return both, lambda gradient, _: gradient[..., 1:] - gradient[..., :1]


class TargetUnits(Layer):
    """From the scale of standardised targets to their own, in double precision."""

    name = "target"

    def initialise(self, weights: Weights) -> None:
        targets = np.zeros(1) if weights.train is None else weights.train.targets
        weights.arrays["target.mean"] = np.array([[targets.mean()]])
        weights.arrays["target.deviation"] = np.array([[spread_of(targets)]])

    def forward(self, inputs: Array, stack: Stack) -> tuple[Array, Backward]:
        deviation = stack.weights["target.deviation"]
        outputs = inputs * deviation + stack.weights["target.mean"]
        return outputs, lambda gradient, _: (gradient * deviation).astype(inputs.dtype)


@dataclass
class Module(Layer):
    """A PyTorch module. It may be on a GPU; its inputs and outputs are on the CPU."""

    name: str = ""
    make: Callable[[Weights], nn.Module] = lambda _: nn.Identity()
    outputs: int | None = None  # to hold a user's module to
    rate: Callable[[Training], float] = lambda settings: settings.learning_rate

    is_module = is_random = True

    def initialise(self, weights: Weights) -> None:
        module = self.make(weights)
        weights.add_module(self.name, module, self.rate(weights.settings))

    def forward(self, inputs: Array, stack: Stack) -> tuple[Array, Backward]:
        (member,) = stack.members
        module, given = member.modules[self.name], torch.from_numpy(inputs[0])
        if module.training != stack.is_training:
            module.train(stack.is_training)
        is_first = next(iter(member.rates), "").startswith(f"{self.name}.")
        with torch.set_grad_enabled(stack.is_training):
            given.requires_grad_(given.is_floating_point() and not is_first)
            outputs = module(given.clone() if given.ndim == 2 else given)  # it may work in place
            if outputs.ndim == 1:
                outputs = outputs[:, None]
        if self.outputs and outputs.shape != (len(given), self.outputs):
            raise QStudyError(
                f"expected your module to give {self.outputs} outputs for each of {len(given)} "
                f"rows, got the shape {tuple(outputs.shape)}"
            )

        def backward(gradient: Array, for_inputs: bool) -> Array | None:
            if outputs.requires_grad:
                outputs.backward(torch.from_numpy(gradient[0]))
            return given.grad.numpy()[None] if for_inputs and given.grad is not None else None

        return outputs.detach().to(getattr(torch, member.dtype.name)).numpy()[None], backward
