"""Rows as training reads them: from memory or, past a size, from the data set's file."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from qstudy.core.hdf5 import read_rows
from qstudy.tasks.task import Array

IN_MEMORY_BYTES = 512 << 20  # for each part
PREDICTION_ROWS, PREDICTION_VALUES = 1024, 1 << 18  # the most in a batch that is not trained on


class StoredRows:
    """Some rows of an array on disk, indexed as an array is."""

    def __init__(self, array: Any, rows: Array) -> None:
        self._array, self._rows = array, rows
        self.shape = (len(rows), *array.shape[1:])

    def __getitem__(self, batch: Array | slice) -> Array:
        rows = self._rows[batch]
        return read_rows(self._array, rows.ravel()).reshape(*rows.shape, *self.shape[1:])

    def take(self, batch: Array, axis: Literal[0]) -> Array:
        return self[batch]


Inputs = Array | StoredRows


@dataclass(frozen=True, eq=False)
class Rows:
    inputs: Inputs
    targets: Array
    pixel_statistics: tuple[Array, Array] | None = None  # where the data set prescribes them

    def __len__(self) -> int:
        return len(self.targets)

    @cached_property
    def channel_statistics(self) -> tuple[Array, Array]:
        """Of images: the mean and the standard deviation of each channel, the last axis."""
        if self.pixel_statistics:
            return self.pixel_statistics
        values = math.prod(self.inputs.shape[:-1])
        mean = sum(batch.sum((0, 1, 2), float) for batch in in_batches(self.inputs)) / values
        squares = sum(((batch - mean) ** 2).sum((0, 1, 2)) for batch in in_batches(self.inputs))
        return np.asarray(mean), np.where(squares > 0, np.sqrt(squares / values), 1)


def inputs_of(array: Any, rows: Array) -> Inputs:
    stored = StoredRows(array, rows)
    is_small = math.prod(stored.shape) * array.dtype.itemsize <= IN_MEMORY_BYTES
    return stored[:] if is_small else stored


def in_batches(inputs: Inputs) -> Iterator[Array]:
    step = min(PREDICTION_ROWS, max(1, PREDICTION_VALUES // math.prod(inputs.shape[1:])))
    return (inputs[start : start + step] for start in range(0, inputs.shape[0], step))
