"""A network: layers that compute on a stack of members at once.

Layers work on NumPy arrays of shape (members, rows, width), and each gives its own backward pass.
PyTorch's autograd would take several times as long as a small circuit's whole step. A PyTorch
module can be a layer too; its member then trains alone.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import nn

from qstudy.config.training import Training
from qstudy.core.hdf5 import Arrays, prefixed, under
from qstudy.tasks.task import Array
from qstudy.training.rows import Inputs, Rows, in_batches

# Fills in the gradients of a layer's weights. If asked, it returns that of the layer's inputs.
Backward = Callable[[Array, bool], Any]


@dataclass(eq=False)
class Weights:
    """One member's weights and random streams. Names start with their layer's, and a dot."""

    settings: Training
    dtype: np.dtype[Any]
    shots: np.random.Generator
    train: Rows | None = None  # None where stored weights are about to be loaded
    generator: torch.Generator = torch.default_generator  # of dropout
    arrays: dict[str, Array] = field(default_factory=dict)
    modules: dict[str, nn.Module] = field(default_factory=dict)
    rates: dict[str, float] = field(default_factory=dict)  # of all that is trained, in order

    def add(self, name: str, tensor: torch.Tensor, rate: float | None = None) -> None:
        """Without a rate, it stays as it is."""
        self.arrays[name] = tensor.detach().numpy().astype(self.dtype)
        if rate and tensor.numel():
            self.rates[name] = rate

    def add_module(self, name: str, module: nn.Module, rate: float) -> None:
        self.modules[name] = module.to(getattr(torch, self.dtype.name))
        self.rates |= {own: rate for own, _ in self.parameters() if own.startswith(f"{name}.")}

    def parameters(self) -> Iterator[tuple[str, nn.Parameter]]:
        """The trained weights of its modules."""
        for name, module in self.modules.items():
            yield from (
                (own, tensor)
                for own, tensor in module.named_parameters(name)
                if tensor.requires_grad and tensor.numel()
            )

    @property
    def normalises_batches(self) -> bool:
        """Batch normalisation cannot train on one row."""
        layers = (layer for module in self.modules.values() for layer in module.modules())
        return any(isinstance(own, (nn.BatchNorm1d, nn.BatchNorm2d)) for own in layers)

    def count(self, layer: str = "") -> int:
        """Of the trained numbers."""
        sizes = {name: array.size for name, array in self.arrays.items()}
        sizes |= {name: tensor.numel() for name, tensor in self.parameters()}
        return sum(sizes[name] for name in self.rates if name.startswith(layer))

    def copy(self) -> dict[str, Array]:
        found = {name: array.copy() for name, array in self.arrays.items()}
        for name, module in self.modules.items():
            tensors = module.state_dict().items()
            found |= prefixed(name, {key: own.cpu().numpy().copy() for key, own in tensors})
        return found

    def load(self, arrays: Arrays) -> None:
        for name, array in self.arrays.items():
            array[...] = arrays[name]
        for name, module in self.modules.items():
            module.load_state_dict({k: torch.tensor(a) for k, a in under(name, arrays).items()})


@dataclass
class Stack:
    """The weights of some members, each with a first axis of members."""

    members: Sequence[Weights]
    weights: dict[str, Array]
    gradients: dict[str, Array] = field(default_factory=dict)
    is_training: bool = False
    steps: int = 0  # that its members have taken
    penalty: Array | None = None  # what a layer adds to each member's loss, summed over rows
    measured: Array | None = None  # a device's outputs, to stand in for the circuit's

    @classmethod
    def of_one(cls, member: Weights) -> Stack:
        return cls([member], {name: array[None] for name, array in member.arrays.items()})

    @cached_property
    def is_all_adam(self) -> bool:
        return all(own.settings.circuit_optimiser == "adam" for own in self.members)

    @cached_property
    def has_dropout(self) -> bool:
        return self.is_training and any(own.settings.dropout for own in self.members)

    def part(self, members: slice) -> Stack:
        """Its arrays are views of this stack's."""
        weights, gradients = (
            {name: array[members] for name, array in own.items()}
            for own in (self.weights, self.gradients)
        )
        return replace(self, members=self.members[members], weights=weights, gradients=gradients)


class Layer(ABC):
    name = ""
    is_module = False
    is_random = False

    def initialise(self, weights: Weights) -> None:  # noqa: B027
        """Add this layer's weights, drawn from PyTorch's global generator."""

    def is_trained(self, weights: Weights) -> bool:
        return any(name.startswith(f"{self.name}.") for name in weights.rates)

    @abstractmethod
    def forward(self, inputs: Array, stack: Stack) -> tuple[Array, Backward]: ...


@dataclass(frozen=True)
class Network:
    layers: Sequence[Layer]
    dtype: np.dtype[Any]

    @property
    def has_modules(self) -> bool:
        return any(layer.is_module for layer in self.layers)

    def initialise(self, settings: Training, seed: int, train: Rows | None = None) -> Weights:
        """Seeds PyTorch's global generator, which modules go on to draw from."""
        (torch if self.has_modules else torch.default_generator).manual_seed(seed)  # GPUs' too
        weights = Weights(settings, self.dtype, np.random.default_rng(seed), train)
        for layer in self.layers:
            layer.initialise(weights)
        if not self.has_modules:
            weights.generator = torch.Generator().set_state(torch.get_rng_state())
        return weights

    def restore(self, arrays: Arrays) -> Weights:
        with torch.random.fork_rng([]):  # the caller's random numbers stay as they were
            weights = self.initialise(Training(), seed=0)
        weights.load(arrays)
        return weights

    def cut(self, place: int) -> tuple[Network, Network]:
        return Network(self.layers[:place], self.dtype), Network(self.layers[place:], self.dtype)

    def place_of(self, name: str) -> int:
        return [layer.name for layer in self.layers].index(name)

    def first_trained(self, weights: Weights) -> int:
        trained = (n for n, layer in enumerate(self.layers) if layer.is_trained(weights))
        return next(trained, len(self.layers))

    def forward(self, inputs: Array, stack: Stack) -> tuple[Array, list[Backward]]:
        steps = []
        for layer in self.layers:
            inputs, backward = layer.forward(inputs, stack)
            steps.append(backward)
        return inputs, steps

    def predict(self, weights: Weights, inputs: Inputs) -> Array:
        stack = Stack.of_one(weights)
        return np.concatenate([self.forward(own[None], stack)[0][0] for own in in_batches(inputs)])
