"""How a study's repeats depend on each other, which decides the test that it needs."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qstudy.report.results import Results
from qstudy.statistics.repeats import Dependence
from qstudy.statistics.rows import Influence, row_dependence

Rows = NDArray[np.intp]


class Design:
    """Seeds that are independent samples."""

    is_paired = False  # whether a seed gives all models the same sample

    def __init__(self, results: Results) -> None:
        self.results = results

    def bounds(self, metric: str) -> tuple[float, float]:
        return 0, np.inf

    def dependence(
        self, a: pd.DataFrame, b: pd.DataFrame | None, has_spread: NDArray[np.bool_]
    ) -> Dependence:
        """Of each series in `a`, less that in `b`. Their columns: model, settings and metric."""
        return Dependence()


class Split(NamedTuple):
    test_share: float = 0  # n_test / (N - n_test); 0 if the test rows are set aside for good
    has_groups: bool = False  # or blocks of time


class RowDesign(Design):
    """Seeds and folds that are scored on rows of one data set."""

    is_paired = True

    def __init__(self, results: Results) -> None:
        super().__init__(results)
        self._known: dict[Hashable, dict[Hashable, Influence]] = {}

    def split(self, series: Mapping[str, Any]) -> Split:
        return Split()

    def is_of_rows(self, metric: str) -> bool:
        """Whether other test rows would give another value."""
        raise NotImplementedError

    def influence(self, metric: str, rows: Rows) -> Influence | None:
        """For one run, whose places in `predictions` are `rows`; None if it is not known."""
        raise NotImplementedError

    @cached_property
    def units(self) -> Rows:
        """A number for each row of `predictions`, shared by those that are not independent."""
        return pd.factorize(self.results.predictions["row"])[0]

    @cached_property
    def _runs(self) -> dict[Hashable, dict[Hashable, Rows]]:
        keys, found = ["model", *self.results.axes], dict[Hashable, dict[Hashable, Rows]]()
        runs = self.results.predictions.groupby([*keys, *self.results.repeats], sort=False)
        for key, rows in runs.indices.items():
            found.setdefault(key[: len(keys)], {})[key[len(keys) :]] = rows
        return found

    def _influences(self, *series: Any) -> dict[Hashable, Influence]:
        """By repeat. `series` is a model, its settings and a metric."""
        if series not in self._known:
            runs = self._runs.get(series[:-1], {}).items()
            found = {repeat: self.influence(series[-1], rows) for repeat, rows in runs}
            self._known[series] = {repeat: own for repeat, own in found.items() if own is not None}
        return self._known[series]

    def dependence(
        self, a: pd.DataFrame, b: pd.DataFrame | None, has_spread: NDArray[np.bool_]
    ) -> Dependence:
        found = []
        for place, series in enumerate(a.to_dict("records")):
            split = self.split(series)
            own = Dependence(split.test_share)
            # Where the rows are split anew, the spread over repeats tells all that is needed.
            if self.is_of_rows(series["metric"]) and not (split.test_share and has_spread[place]):
                sides = self._influences(*series.values())
                if b is not None:
                    other = self._influences(*b.iloc[place])
                    sides = {key: sides[key].less(other[key]) for key in sides if key in other}
                own = row_dependence(list(sides.values()), split.has_groups)
            found.append(own)
        return Dependence(*np.array(found, float).reshape(-1, len(Dependence._fields)).T)
