"""From the raw rows that a user gives a saved model to checked arrays."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qstudy.data.columns import Columns, as_features
from qstudy.data.images import as_pixels
from qstudy.data.tables import read_table
from qstudy.errors import QStudyError

ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class NewRows:
    """Reads new rows as the rows of a data set were read. Store the arguments with the model.

    Args:
        input_shape: The shape of one row of the data set file's `inputs`; empty for texts.
        has_pixels: Whether those rows are images with pixels from 0 to 255.
        columns: The data set file's `columns` entry, parsed, if it has one.
        encoder: The data set's `embedding` settings, if it is embedded.
        encoder_identity: The `encoder_identity` of the embedded file, if it is embedded.
        allows_gaps: Whether a later step fills missing numbers, which are NaN.
        reading: The data set file's `reading` entry, which is JSON, as it is, if it has one. It
            holds all else that is particular to the data set, such as its decimal mark.
    """

    input_shape: tuple[int, ...]
    has_pixels: bool = False
    columns: Columns | None = None
    encoder: Mapping[str, Any] | None = None
    encoder_identity: str | None = None
    allows_gaps: bool = False
    reading: str | None = None

    def batches(self, inputs: Any) -> Iterator[NDArray[Any]]:
        """Arrays of shape (rows, *input_shape) that together have a row for each one given.

        With an encoder they have shape (rows, width): the embedding, then any numeric columns.
        `inputs` is a list of rows, texts or images, or a table as a data frame or a file.
        """
        if self.columns:
            inputs = self._of_table(inputs, self.columns)
        if isinstance(inputs, str) or not hasattr(inputs, "__len__"):
            raise QStudyError("expected a list of rows; put a single one in brackets")
        rows = list(inputs)
        for start in range(0, len(rows), ROWS_AT_ONCE):
            batch = rows[start : start + ROWS_AT_ONCE]
            yield self._embedded(batch) if self.encoder else self._checked(batch)

    def _of_table(self, given: Any, columns: Columns) -> Any:
        if isinstance(given, str | PathLike):
            given = read_table(given, as_text=[name for name, own in columns.items() if own])
        if isinstance(given, pd.DataFrame):
            return as_features(given.rename(columns=lambda name: str(name).strip()), columns)
        return given

    def _embedded(self, rows: list[Any]) -> NDArray[Any]:
        if others := [row for row in rows if not isinstance(row, str)]:
            raise QStudyError(f"expected texts, got {type(others[0]).__name__}")
        return self._encode(rows)

    def _checked(self, rows: list[Any]) -> NDArray[Any]:
        shape = self.input_shape
        if self.has_pixels:
            rows = [as_pixels(row, shape) for row in rows]
        for row in map(np.asarray, rows):
            if (
                row.dtype.kind not in "uif"
                or not (np.isfinite(row) | self.allows_gaps & np.isnan(row)).all()
            ):
                raise QStudyError("expected rows of finite numbers")
            if shape not in (row.shape, (*row.shape, 1)):
                raise QStudyError(f"expected rows of shape {shape}, got {row.shape}")
        return np.stack([np.reshape(row, shape) for row in rows])

    @cached_property
    def _encode(self) -> Callable[[list[Any]], NDArray[Any]]:
        from qstudy.text.encoder import TextEncoder  # transformers is an optional dependency

        assert self.encoder
        encoder = TextEncoder(**self.encoder)
        if encoder.identity != self.encoder_identity:
            raise QStudyError(f"{self.encoder['encoder']} has other weights than in training")
        return encoder
