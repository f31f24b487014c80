"""The networks that turn raw rows into features. Images are (rows, height, width, channels)."""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import nn
from torch.nn.functional import max_pool2d

from qstudy.config.training import Device, Training
from qstudy.core.devices import choose_device
from qstudy.core.hdf5 import Arrays, prefixed
from qstudy.errors import QStudyError
from qstudy.models.blueprint import Blueprint, Setup, UserFunction
from qstudy.models.layers import Module
from qstudy.models.user_functions import user_module
from qstudy.tasks.task import Array
from qstudy.training.network import Layer, Network, Weights
from qstudy.training.rows import Inputs

FILTERS, DENSE_UNITS = (16, 32), 64


class OnImages(nn.Module):
    """Standardises each channel. It may be on a GPU; its input and output are on the CPU."""

    mean: torch.Tensor
    deviation: torch.Tensor

    def __init__(self, channels: int, module: nn.Module | None = None) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("deviation", torch.ones(channels))
        self.module = module

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        pixels = images.to(self.mean.device).to(self.mean.dtype)
        return self.features(((pixels - self.mean) / self.deviation).permute(0, 3, 1, 2)).cpu()

    def features(self, maps: torch.Tensor) -> torch.Tensor:
        assert self.module
        return self.module(maps.contiguous())


class FrontEnd(OnImages):
    """Twice a 3 x 3 convolution, ReLU and 2 x 2 pooling, then a dense layer."""

    def __init__(
        self,
        shape: tuple[int, ...],
        outputs: int,
        padding: int,
        dropout: float,
        activation: Callable[[torch.Tensor], torch.Tensor],
    ) -> None:
        *sides, channels = shape
        super().__init__(channels)
        self.convolutions = nn.ModuleList()
        for filters in FILTERS:
            self.convolutions.append(nn.Conv2d(channels, filters, 3, padding=padding))
            sides, channels = [(side + 2 * padding - 2) // 2 for side in sides], filters
        if min(sides) < 1:
            least = 4 if padding else 10
            raise QStudyError(
                f"this CNN needs {least} x {least} pixels, got {shape[0]} x {shape[1]}"
            )
        self.dropout = nn.Dropout(dropout)
        self.dense = nn.Linear(channels * sides[0] * sides[1], outputs)
        self._activation = activation
        self.convolutions.to(memory_format=torch.channels_last)

    def features(self, maps: torch.Tensor) -> torch.Tensor:
        for convolution in self.convolutions:
            maps = max_pool2d(convolution(maps), 2).relu()  # as ReLU first, on a quarter as much
        flat = maps.permute(0, 2, 3, 1).flatten(1)
        return self._activation(self.dense(self.dropout(flat)))


def joint_front_end(shape: tuple[int, ...], outputs: int) -> FrontEnd:
    """That of J. Park's QCNN study: one angle in (-1, 1) for each input of the circuit."""
    return FrontEnd(shape, outputs, padding=1, dropout=0, activation=torch.tanh)


def pretrained_front_end(shape: tuple[int, ...], dropout: float = 0) -> FrontEnd:
    """That of the CNN-PCA-VQC study, whose activations go on to PCA."""
    return FrontEnd(shape, DENSE_UNITS, padding=0, dropout=dropout, activation=torch.relu)


def on_images(make: Callable[[Weights], OnImages], setup: Setup) -> Callable[[Weights], nn.Module]:
    """The same, with the training rows' statistics and on the study's device."""

    def placed(weights: Weights) -> nn.Module:
        module = make(weights).to(getattr(torch, weights.dtype.name))
        if weights.train is not None:
            for own, found in zip(
                module.buffers(False), weights.train.channel_statistics, strict=True
            ):
                own.copy_(torch.from_numpy(found))
        # So that a seed gives one result on a GPU too, in the precision that was asked for.
        torch.backends.cudnn.deterministic, torch.backends.cudnn.allow_tf32 = True, False
        return module.to(choose_device(setup.device))

    return placed


def pretrained_activations(
    shape: tuple[int, ...], stored: Arrays, device: Device = "cpu"
) -> Callable[[Inputs], Array]:
    """A trained front end, as a function from images to its activations."""
    layer = Module(
        "front_end", on_images(lambda _: pretrained_front_end(shape), Setup(device=device))
    )
    network = Network([layer], stored["mean"].dtype)
    return partial(network.predict, network.restore(prefixed("front_end", stored)))


def front_end_layers(blueprint: Blueprint, setup: Setup) -> list[Layer]:
    """The front end that is trained with the model, if it has one."""
    own, shape, width = blueprint.front_end, blueprint.raw_shape, blueprint.width

    def rate(settings: Training) -> float:
        pixels = math.prod(shape[:2])
        return settings.front_end_learning_rate or 0.001 * min(1, 32 * 32 / pixels)

    if own == "joint":
        make = on_images(lambda _: joint_front_end(shape, width), setup)
    elif not isinstance(own, UserFunction):
        return []
    elif len(shape) == 3:
        build = user_module(own, setup, (shape[2], *shape[:2]), width)
        make = on_images(lambda _: OnImages(shape[2], build()), setup)
    else:
        build = user_module(own, setup, shape[0], width)
        return [Module("front_end", lambda _: build(), width, rate)]
    return [Module("front_end", make, width, rate)]
