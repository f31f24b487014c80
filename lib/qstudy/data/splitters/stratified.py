"""Random parts of whole units, with the classes in proportion."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split

from qstudy.data.splitters.splitter import Rows, Splitter, part_sizes
from qstudy.errors import QStudyError


class Stratified(Splitter):
    def cut(self, rows: Rows, shares: Sequence[float], seed: int) -> list[Rows]:
        units, classes = self._numbered(rows)
        rest, parts = np.arange(len(classes)), []
        for size in part_sizes(len(classes), shares):
            if size >= len(rest):
                raise QStudyError(
                    f"the split would cut {size} of {len(rest)} {self.unit}; change its shares"
                )
            stratify = _strata_for(classes[rest], min(size, len(rest) - size))
            rest, part = train_test_split(
                rest, test_size=size, stratify=stratify, random_state=seed
            )
            parts.append(part)
        return [rows[np.isin(units, part)] for part in (rest, *parts)]

    def folds(self, rows: Rows, count: int, seed: int | None) -> list[tuple[Rows, Rows]]:
        units, classes = self._numbered(rows)
        if len(classes) < count:
            raise QStudyError(f"{count} folds need as many {self.unit}, got {len(classes)}")
        kind = StratifiedKFold if np.bincount(classes).max() >= count else KFold
        with warnings.catch_warnings(action="ignore"):  # of a class that leads in few groups
            folds = list(
                kind(count, shuffle=seed is not None, random_state=seed).split(classes, classes)
            )
        return [(rows[np.isin(units, rest)], rows[np.isin(units, own)]) for rest, own in folds]

    def _numbered(self, rows: Rows) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each row's unit, from 0, and each unit's commonest class."""
        units = np.unique(self.units[rows], return_inverse=True)[1]
        width = self.strata.max() + 1
        pairs, counts = np.unique(units * width + self.strata[rows], return_counts=True)
        owners, classes = np.divmod(pairs[np.lexsort((-counts, pairs // width))], width)
        return units, classes[np.diff(owners, prepend=-1) > 0]


def _strata_for(classes: NDArray[Any], smaller_side: int) -> NDArray[Any] | None:
    """scikit-learn needs two units of each stratum, and room for each stratum on both sides."""
    counts = np.bincount(classes)
    strata = np.where(counts[classes] > 1, classes, counts.argmax())
    return strata if len(np.unique(strata)) <= smaller_side else None
