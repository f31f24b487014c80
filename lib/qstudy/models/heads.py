"""Heads with fewer weights than a linear layer."""

from dataclasses import dataclass

import numpy as np
import torch

from qstudy.tasks.task import Array
from qstudy.training.network import Backward, Layer, Stack, Weights


@dataclass
class Bias(Layer):
    """Adds a trained number, from 0, to each measurement."""

    width: int

    name = "head"

    def initialise(self, weights: Weights) -> None:
        weights.add("head.bias", torch.zeros(self.width), weights.settings.learning_rate)

    def forward(self, inputs: Array, stack: Stack) -> tuple[Array, Backward]:
        def backward(gradient: Array, for_inputs: bool) -> Array:
            gradient.sum(1, out=stack.gradients["head.bias"])
            return gradient

        return inputs + stack.weights["head.bias"][:, None], backward


@dataclass
class Matrix(Layer):
    """A linear layer without a bias, whose weights start as N(0, 1 / inputs^2)."""

    inputs: int
    outputs: int

    name = "head"

    def initialise(self, weights: Weights) -> None:
        start = torch.randn(self.outputs, self.inputs) / self.inputs
        weights.add("head.weight", start, weights.settings.learning_rate)

    def forward(self, inputs: Array, stack: Stack) -> tuple[Array, Backward]:
        def backward(gradient: Array, for_inputs: bool) -> Array:
            np.matmul(gradient.mT, inputs, out=stack.gradients["head.weight"])
            return gradient @ stack.weights["head.weight"]

        return inputs @ stack.weights["head.weight"].mT, backward


@dataclass
class WeightedFidelity(Layer):
    """Each measurement z is a vote between two classes, and their mean predicts.

    In training, each fidelity (1 -+ z) / 2 has a trained factor, and each is to match its class
    (Pérez-Salinas et al. 2020). The votes' squared errors are that of their mean plus their
    variance, so the layer gives the mean, and adds the variance to the loss.
    """

    width: int

    name = "head"

    def initialise(self, weights: Weights) -> None:
        weights.add("head.factors", torch.ones(self.width, 2), weights.settings.learning_rate)

    def forward(self, inputs: Array, stack: Stack) -> tuple[Array, Backward]:
        signs = np.array([-1, 1], inputs.dtype)
        if not stack.is_training:
            return inputs.mean(-1, keepdims=True) * signs, lambda *_: None
        factors, doubled = stack.weights["head.factors"][:, None], 1 + inputs[..., None] * signs
        votes = factors * doubled - 1  # (members, rows, votes, classes), with targets of -1 and 1
        mean = votes.sum(2) / self.width
        gaps = votes - mean[:, :, None]
        stack.penalty = (gaps * gaps).reshape(len(gaps), -1).sum(1) / (2 * self.width)

        def backward(gradient: Array, for_inputs: bool) -> Array:
            of_votes = (gradient[:, :, None] + gaps / inputs.shape[1]) / self.width
            (of_votes * doubled).sum(1, out=stack.gradients["head.factors"])
            of_votes *= factors
            return of_votes[..., 1] - of_votes[..., 0]

        return mean, backward
