"""Rows as the training loop reads them: from memory or, past a size, from the data set's file."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from qstudy.core.hdf5 import read_rows

IN_MEMORY_BYTES = 512 << 20  # for each part
PREDICTION_ROWS, PREDICTION_VALUES = 1024, 1 << 18  # the most in a batch that is not trained on


class StoredRows:
    """Some rows of an array on disk, indexed as a tensor is."""

    def __init__(self, array: Any, rows: NDArray[Any]) -> None:
        self._array, self._rows = array, rows
        self.shape = (len(rows), *array.shape[1:])

    def __getitem__(self, batch: torch.Tensor | slice) -> torch.Tensor:
        rows = self._rows[batch if isinstance(batch, slice) else batch.numpy()]
        return torch.from_numpy(read_rows(self._array, rows))


Inputs = torch.Tensor | StoredRows


class Rows(NamedTuple):
    inputs: Inputs
    labels: torch.Tensor


def inputs_of(array: Any, rows: NDArray[Any]) -> Inputs:
    stored = StoredRows(array, rows)
    return (
        stored[:] if math.prod(stored.shape) * array.dtype.itemsize <= IN_MEMORY_BYTES else stored
    )


def in_batches(inputs: Inputs) -> Iterator[torch.Tensor]:
    step = min(PREDICTION_ROWS, max(1, PREDICTION_VALUES // math.prod(inputs.shape[1:])))
    return (inputs[start : start + step] for start in range(0, inputs.shape[0], step))


def channel_statistics(images: Inputs) -> tuple[NDArray[Any], NDArray[Any]]:
    """The mean and the standard deviation of each channel, which is the last axis."""
    values = math.prod(images.shape[:-1])
    mean = sum(batch.numpy().sum((0, 1, 2), float) for batch in in_batches(images)) / values
    squares = sum(((batch.numpy() - mean) ** 2).sum((0, 1, 2)) for batch in in_batches(images))
    return np.asarray(mean), np.where(squares > 0, np.sqrt(squares / values), 1)
