"""From the raw rows that a user gives a saved model to checked arrays."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qstudy.core.wording import counted
from qstudy.data.cells import Cells
from qstudy.data.columns import Columns, Features
from qstudy.data.images import as_pixels
from qstudy.data.layout import Hints
from qstudy.data.numbers import read_numbers, stray_word
from qstudy.data.problems import Problems
from qstudy.data.reading import Reading
from qstudy.data.spelling import name_key, no_value_marks, plain, some, words_of
from qstudy.data.tables import read_table
from qstudy.errors import DataNotice, QStudyError

ROWS_AT_ONCE = 256
NUMBERS_AT_ONCE = 1 << 17  # short rows go in larger batches, since each call of a forest is slow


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
        rows, numbers = self._rows_and_numbers(inputs)
        step = ROWS_AT_ONCE
        if not (self.encoder or self.has_pixels):
            step = max(step, NUMBERS_AT_ONCE // math.prod(self.input_shape))
        for start in range(0, len(rows), step):
            batch = slice(start, start + step)
            vectors = self._embedded(rows[batch]) if self.encoder else self._checked(rows[batch])
            yield vectors if numbers is None else np.hstack([vectors, numbers[batch]])

    @cached_property
    def _reading(self) -> Reading:
        return Reading.model_validate_json(self.reading or "{}")

    def _rows_and_numbers(self, inputs: Any) -> tuple[Any, NDArray[Any] | None]:
        """The rows, and the numeric columns that go beside their texts."""
        text = self._reading.text
        if (self.columns or text) and (table := self._table(inputs)) is not None:
            numbers = self._features(table, self.columns) if self.columns else None
            if not text:
                return numbers, None
            texts = table.texts_of(*table.find([text]))
            if empty := int((texts == "").sum()):
                _warn(f"the text is empty in {counted(empty, 'row')}")
            return list(texts), numbers
        if self.columns and text:
            names = some([text, *self.columns])
            raise QStudyError(f"expected a data frame or a file with the columns {names}")
        if isinstance(inputs, str | Mapping) or not hasattr(inputs, "__len__"):
            raise QStudyError("expected a list of rows; put a single one in brackets")
        if isinstance(inputs, pd.DataFrame):  # of which a list would hold the names of columns
            is_of_texts = not self.input_shape and inputs.shape[1] == 1
            inputs = inputs.iloc[:, 0] if is_of_texts else inputs.to_numpy()
        return inputs if isinstance(inputs, np.ndarray) else list(inputs), None

    def _table(self, given: Any) -> Cells | None:
        if isinstance(given, str) and not self.columns and not Path(given).suffix[1:].isalnum():
            return None  # a text, not the name of a file
        if isinstance(given, str | PathLike):
            named = [own for own in (self._reading.text, *(self.columns or ())) if own]
            table = read_table(given, self._reading.format, Hints(named, keeps_all_rows=True))
            for note in table.notes:
                if "second header" in note:
                    _warn(f"{given}: {note}")
            return table
        is_records = isinstance(given, list) and given and isinstance(given[0], Mapping)
        if is_records or isinstance(given, pd.DataFrame):
            return Cells.of_frame(pd.DataFrame(given))
        return None

    def _features(self, table: Cells, columns: Columns) -> NDArray[Any]:
        reading, problems = self._reading, Problems()
        if absent := {*map(name_key, reading.lags)} - {*map(name_key, table.names)}:
            raise QStudyError(
                f"expected the values of earlier rows as the columns {some(reading.lags)}, where "
                f"lag 1 is the latest, but it lacks {some(sorted(absent))}"
            )
        names = dict(zip(columns, table.find(columns), strict=True))
        is_numeric = np.array([own is None for own in columns.values()])
        numeric = [name for name, own in columns.items() if own is None]
        numbers = read_numbers(table, [names[n] for n in numeric], reading.format, reading.decimal)
        for name, is_word in zip(numeric, numbers.is_word.T, strict=True):
            if is_word.any():
                problems.add(stray_word(table, names[name], np.flatnonzero(is_word)))
        for name in numeric:
            unit, trained = numbers.units.get(names[name]), reading.units.get(name)
            if unit and unit != trained:
                problems.add(f"column {name!r} is in {unit}, but was in {trained or 'no unit'}")
            elif trained == "%" and not unit:
                _warn(f"column {name!r} held percentages, so 12% must be given as 0.12")
        problems.raise_any()
        coded = np.empty((len(table), len(columns)))
        coded[:, is_numeric] = numbers.values
        for place, (name, categories) in enumerate(columns.items()):
            if categories is not None:
                coded[:, place] = self._positions(name, table.values(names[name]), categories)
        if len(blank := np.flatnonzero(np.isnan(coded).all(axis=1))):
            _warn(f"these rows have no known value, so their predictions say little: {some(blank)}")
        elif gaps := int(np.isnan(numbers.values).any(axis=1).sum()):
            _warn(f"missing numbers, in {counted(gaps, 'row')}, take the training rows' median")
        return Features(columns, coded).matrix()

    def _positions(self, name: str, cells: NDArray[Any], categories: list[str]) -> NDArray[Any]:
        """Each cell's position among the categories, or NaN."""
        words, codes = words_of(cells, no_value_marks(self._reading.format.missing))
        exact = {plain(own): place for place, own in enumerate(categories)}
        folded = {name_key(own): place for place, own in enumerate(categories)}
        places = [exact.get(word, folded.get(word.casefold(), np.nan)) for word in words]
        if unseen := [word for word, place in zip(words, places, strict=True) if np.isnan(place)]:
            _warn(f"column {name!r} has {some(unseen)}, unseen in training and taken as missing")
        return np.array([*places, np.nan])[codes]

    def _embedded(self, rows: Any) -> NDArray[Any]:
        if not self.input_shape and (others := [row for row in rows if not isinstance(row, str)]):
            raise QStudyError(f"expected texts, got {type(others[0]).__name__}")
        return self._encode(list(rows))

    def _checked(self, rows: Any) -> NDArray[Any]:
        is_table = isinstance(rows, np.ndarray) and rows.shape[1:] == self.input_shape
        is_ready = is_table and rows.dtype.kind == "f" and not self.has_pixels
        batch = rows if is_ready and not self._reading.array_columns else self._stacked(rows)
        is_numeric = batch.dtype.kind in "buif"
        if not is_numeric or not (np.isfinite(batch) | self.allows_gaps & np.isnan(batch)).all():
            raise QStudyError("expected rows of finite numbers")
        return batch

    def _stacked(self, rows: Any) -> NDArray[Any]:
        shape, reading = self.input_shape, self._reading
        if self.has_pixels:
            rows = [as_pixels(row, shape, reading.pixel_range) for row in rows]
        rows = [*map(np.asarray, rows)]
        if reading.array_columns and all(row.size == reading.array_width for row in rows):
            rows = [row.ravel()[reading.array_columns] for row in rows]
        for row in rows:
            if shape not in (row.shape, (*row.shape, 1)):
                raise QStudyError(f"expected rows of shape {shape}, got {row.shape}")
        return np.stack([row.reshape(shape) for row in rows])

    @cached_property
    def _encode(self) -> Callable[[list[Any]], NDArray[Any]]:
        # Not at the top, since only a model with an encoder needs `transformers` installed.
        from qstudy.data.encoders.image import ImageEncoder
        from qstudy.data.encoders.text import TextEncoder

        assert self.encoder
        name, bfloat16 = self.encoder["encoder"], self.encoder.get("bfloat16", False)
        encoder = ImageEncoder(name, bfloat16) if self.input_shape else TextEncoder(**self.encoder)
        if encoder.identity != self.encoder_identity:
            raise QStudyError(f"{name} has other weights than in training")
        if isinstance(encoder, ImageEncoder):
            return partial(encoder, pixel_range=self._reading.pixel_range)
        return encoder


def _warn(message: str) -> None:
    warnings.warn(message, DataNotice, stacklevel=6)
