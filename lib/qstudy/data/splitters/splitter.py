"""What every way of parting rows has."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[Any]  # positions in a data set


@dataclass(frozen=True)
class Splitter(ABC):
    units: NDArray[Any]  # for each row of the data set; rows of one unit stay together
    strata: NDArray[Any]  # for each row: its class, or 0
    unit: str  # what tests count as independent: rows, groups, or blocks of time
    manner: str  # for the methods

    is_random = True  # if not, every seed is tested on the same rows

    @abstractmethod
    def cut(self, rows: Rows, shares: Sequence[float], seed: int) -> list[Rows]:
        """The rest, then a part for each share."""

    @abstractmethod
    def folds(self, rows: Rows, count: int, seed: int | None) -> list[tuple[Rows, Rows]]:
        """For each fold, the rows to learn from and the fold's own. No seed, no shuffling."""

    def count(self, rows: Rows) -> int:
        return len(rows) if self.unit == "rows" else len(np.unique(self.units[rows]))

    def test_units(self, rows: Rows) -> NDArray[Any]:
        """The unit of each test row, which its scores' covariance is taken over."""
        return self.units[rows]

    def sample(self, rows: Rows, limit: int, is_even: bool, generator: np.random.Generator) -> Rows:
        """`limit` rows, sorted. A smaller limit takes a subset of a larger one's."""
        shuffled = generator.permutation(rows)
        by_class = shuffled[np.argsort(self.strata[shuffled], kind="stable")]
        classes = self.strata[by_class]
        turn = np.arange(len(rows)) - np.searchsorted(classes, classes)
        if not is_even:  # Sainte-Lague's apportionment, after one row of each class
            turn = np.where(turn, turn + 0.5, 0) / np.bincount(classes)[classes]
        return np.sort(by_class[np.lexsort((generator.random(len(rows)), turn))[:limit]])


def part_sizes(count: int, shares: Sequence[float]) -> list[int]:
    return [max(1, round(count * share)) for share in shares]
