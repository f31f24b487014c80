"""The CNNs that turn images, of shape (rows, height, width, channels), into features."""

from typing import Any

import torch
from torch import nn
from torch.nn.functional import max_pool2d

from qstudy.errors import QStudyError

FILTERS, DENSE_UNITS = (16, 32), 64


class FrontEnd(nn.Module):
    """Twice a 3 x 3 convolution, ReLU and 2 x 2 pooling, then a dense layer.

    It may be on a GPU. Its input and output are on the CPU, with the simulator.
    """

    mean: torch.Tensor
    deviation: torch.Tensor

    def __init__(
        self, shape: tuple[int, ...], outputs: int, padding: int, dropout: float, activation: Any
    ) -> None:
        super().__init__()
        *sides, channels = shape
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("deviation", torch.ones(channels))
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
        self.convolutions.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        pixels = images.to(self.mean.device).to(self.mean.dtype)
        maps = ((pixels - self.mean) / self.deviation).permute(0, 3, 1, 2)
        for convolution in self.convolutions:
            maps = max_pool2d(convolution(maps), 2).relu()  # as ReLU first, on a quarter as much
        flat = maps.permute(0, 2, 3, 1).flatten(1)
        return self._activation(self.dense(self.dropout(flat))).cpu()


def joint_front_end(shape: tuple[int, ...], outputs: int) -> FrontEnd:
    """That of J. Park's QCNN study: one angle in (-1, 1) for each input of the circuit."""
    return FrontEnd(shape, outputs, padding=1, dropout=0, activation=torch.tanh)


def pretrained_front_end(shape: tuple[int, ...], dropout: float = 0) -> FrontEnd:
    """That of the CNN-PCA-VQC study, whose activations go on to PCA."""
    return FrontEnd(shape, DENSE_UNITS, padding=0, dropout=dropout, activation=torch.relu)
