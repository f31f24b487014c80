"""A table in memory. Its text is one Arrow array, so work on it costs nothing for each column."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from qstudy.config.base import nearest
from qstudy.data.spelling import name_key, some
from qstudy.errors import QStudyError

Rows = NDArray[np.intp]


@dataclass
class Cells:
    """Rows are numbered from 0, after any header and without blank ones."""

    names: list[str]
    texts: pa.Array  # cells without spaces around them; one with no value is empty
    places: NDArray[np.intp]  # of each cell in `texts`: rows x the columns not in `typed`
    typed: pd.DataFrame = field(default_factory=pd.DataFrame)  # columns stored as numbers
    separator: str | None = None  # of a text file
    notes: list[str] = field(default_factory=list)
    nominal: list[str] = field(default_factory=list)  # columns that the file calls categories

    def __post_init__(self) -> None:
        if len(set(self.names)) < len(self.names):
            names = pd.Index(self.names)
            raise QStudyError(f"two columns are named {some(names[names.duplicated()].unique())}")

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> Self:
        if any(name is not None and name not in frame for name in frame.index.names):
            frame = frame.reset_index()  # a named index, such as the date, is a column
        names = [str(name).strip() for name in frame.columns]
        frame = frame.set_axis(names, axis=1)
        is_typed = np.array([dtype.kind in "biufc" for dtype in frame.dtypes], bool)
        others = frame.loc[:, ~is_typed].to_numpy(object).ravel()
        texts = pa.array(map(cell_text, np.where(pd.isna(others), "", others)), pa.large_string())
        places = np.arange(len(others)).reshape(len(frame), (~is_typed).sum())
        return cls(names, pc.utf8_trim_whitespace(texts), places, frame.loc[:, is_typed])

    def __len__(self) -> int:
        return len(self.places)

    def find(self, wanted: Iterable[str | int]) -> list[str]:
        """The names of columns, from those in any letter case."""
        found, faults = [], []
        for name in map(str, wanted):
            matches = self._by_key.get(name_key(name), [])
            if name in matches or len(matches) == 1:
                found.append(name if name in matches else matches[0])
            else:
                faults.append(("several columns" if matches else "no column", name))
        if faults:
            lines = [
                f"{own} named {name!r}; {nearest(name, self.names)}" for own, name in faults[:5]
            ]
            if faults[5:]:
                lines.append(f"nor {some(name for _, name in faults[5:])}")
            raise QStudyError("\n".join(lines))
        return found

    def is_text(self, name: str) -> bool:
        return name in self._text_columns

    def values(self, name: str) -> NDArray[Any]:
        """One column, as it is stored."""
        if not self.is_text(name):
            return self.typed[name].to_numpy()
        return self.block([name]).to_numpy(zero_copy_only=False)

    def texts_of(self, name: str) -> NDArray[np.object_]:
        """One column as texts, in one Unicode form, and empty where there is no value."""
        cells = ("" if pd.isna(cell) else cell_text(cell) for cell in self.values(name))
        return np.array([unicodedata.normalize("NFC", cell) for cell in cells], object)

    def block(self, names: Sequence[str], rows: Rows | slice = slice(None)) -> pa.Array:
        """The cells of these columns of text, row by row."""
        columns = [self._text_columns[name] for name in names]
        return self.texts.take(self.places[rows][:, columns].ravel())

    @cached_property
    def _text_columns(self) -> dict[str, int]:
        typed = set(self.typed.columns)
        return {name: place for place, name in enumerate(n for n in self.names if n not in typed)}

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.names:
            names.setdefault(name_key(name), []).append(name)
        return names


def cell_text(value: object) -> str:
    """A cell of a sheet or a data frame, as a CSV file would hold it."""
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return str(value, "utf-8") if isinstance(value, bytes) else str(value)


def as_mask(flags: pa.Array) -> NDArray[np.bool_]:
    return flags.to_numpy(zero_copy_only=False, writable=True)
