"""Random parts of whole subjects, each of whom has rows of every class."""

from collections.abc import Sequence

import numpy as np

from qstudy.data.splitters.splitter import Rows, part_sizes
from qstudy.data.splitters.stratified import Stratified


class Subjects(Stratified):
    def cut(self, rows: Rows, shares: Sequence[float], seed: int) -> list[Rows]:
        subjects = np.random.default_rng(seed).permutation(np.unique(self.units[rows]))
        *parts, rest = np.split(subjects, np.cumsum(part_sizes(len(subjects), shares)))
        return [rows[np.isin(self.units[rows], part)] for part in (rest, *parts)]
