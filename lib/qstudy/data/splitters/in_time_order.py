"""Parts that follow each other in time, so that no model learns from its future."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import TimeSeriesSplit

from qstudy.data.splitters.splitter import Rows, Splitter, part_sizes
from qstudy.errors import QStudyError


class InTimeOrder(Splitter):
    """`units` are the ranks of the rows' times."""

    is_random = False

    def cut(self, rows: Rows, shares: Sequence[float], seed: int) -> list[Rows]:
        latest_first = np.unique(self.units[rows])[::-1]
        *parts, rest = np.split(latest_first, np.cumsum(part_sizes(len(latest_first), shares)))
        return [self._at(rows, times) for times in (rest, *parts)]

    def folds(self, rows: Rows, count: int, seed: int | None) -> list[tuple[Rows, Rows]]:
        times = np.unique(self.units[rows])
        if len(times) <= count:
            raise QStudyError(f"{count} rolling folds need more than {len(times)} times")
        return [
            (self._at(rows, times[before]), self._at(rows, times[own]))
            for before, own in TimeSeriesSplit(count).split(times)
        ]

    def count(self, rows: Rows) -> int:
        return len(np.unique(self.test_units(rows)))

    def test_units(self, rows: Rows) -> NDArray[Any]:
        """Blocks as long as the cube root of the series, the usual rate for a block bootstrap."""
        return self.units[rows] // math.ceil((self.units.max() + 1) ** (1 / 3))

    def sample(self, rows: Rows, limit: int, is_even: bool, generator: np.random.Generator) -> Rows:
        return np.sort(rows[np.argsort(self.units[rows], kind="stable")[-limit:]])

    def _at(self, rows: Rows, times: NDArray[Any]) -> Rows:
        return rows[np.isin(self.units[rows], times)]
