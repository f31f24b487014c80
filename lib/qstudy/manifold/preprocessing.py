"""Sets aside rows that are incomplete or repeat another, and keeps the rows' own numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qstudy.core.limits import MAX_POINTS
from qstudy.errors import QStudyError, TooLargeError
from qstudy.manifold.waves import Array

ROWS_NAMED = 10


class DistinctPoints(NamedTuple):
    points: Array  # complete and distinct, in order of first appearance
    rows: Array  # the first row that holds each
    places: Array  # for each row, its point; -1 if it has a missing value

    @classmethod
    def of(cls, table: Array) -> DistinctPoints:
        if len(table) > MAX_POINTS:
            raise TooLargeError(f"expected at most {MAX_POINTS:,} points, got {len(table):,}")
        if len(infinite := np.flatnonzero(np.isinf(table).any(1))):
            raise QStudyError(f"row {infinite[0]} has an infinite value")
        complete = np.flatnonzero(~np.isnan(table).any(1))
        _, first, inverse = np.unique(table[complete], True, True, axis=0)
        if len(first) < 2:
            raise QStudyError(
                f"found {len(first)} sample with no missing value; expected 2 that differ"
            )
        places, rows = np.full(len(table), -1), complete[np.sort(first)]
        places[complete] = np.argsort(np.argsort(first))[inverse]
        return cls(table[rows], rows, places)

    def per_row(self, values: Array, axis: int = 0, missing: float = np.nan) -> Array:
        """From a value for each point to one for each row."""
        if len(self.places) == len(self.rows):
            return values
        expanded = values.take(self.places, axis)
        expanded.swapaxes(0, axis)[self.places < 0] = missing
        return expanded

    @property
    def missing_rows(self) -> Array:
        return np.flatnonzero(self.places < 0)

    @property
    def duplicate_rows(self) -> Array:
        return np.setdiff1d(np.flatnonzero(self.places >= 0), self.rows)

    @property
    def notes(self) -> list[str]:
        found = {
            "Rows with a missing value have no result": self.missing_rows,
            "Rows that repeat an earlier one share its result": self.duplicate_rows,
        }
        return [f"{text}: {_some(rows.tolist())}." for text, rows in found.items() if len(rows)]


def _some(rows: Sequence[int]) -> str:
    more = f" and {len(rows) - ROWS_NAMED:,} more" if len(rows) > ROWS_NAMED else ""
    return ", ".join(map(str, rows[:ROWS_NAMED])) + more
