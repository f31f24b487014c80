"""A user's table."""

import json
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qstudy.config.own_data import Table
from qstudy.config.table_format import TableFormat
from qstudy.core.hdf5 import save_arrays
from qstudy.core.wording import counted
from qstudy.data import times
from qstudy.data.columns import Features, drop_useless, typed_features
from qstudy.data.formats.parts import Conversion
from qstudy.data.labelling import (
    Outcome,
    class_outcome,
    group_numbers,
    labelled_rows,
    target_outcome,
)
from qstudy.data.layout import Hints
from qstudy.data.numbers import Numbers, read_numbers, stray_word
from qstudy.data.problems import Problems
from qstudy.data.reading import Reading
from qstudy.data.spelling import no_value_marks, some
from qstudy.data.tables import read_table
from qstudy.errors import QStudyError

_CODES_FOR_GAPS = (-999, -9999, -99999)
_ROLES = ("label", "split", "group", "text", "time")


def convert(dataset: Table, job: Conversion) -> None:
    save_arrays(job.target, _Converter(dataset, job.task == "regression").arrays())


class _Converter:
    def __init__(self, settings: Table, is_regression: bool) -> None:
        self.settings, self.is_regression, self.problems = settings, is_regression, Problems()
        given = {role: name for role in _ROLES if (name := getattr(settings, role)) is not None}
        named = [*given.values(), *settings.columns, *settings.ignore, *settings.categories]
        named += settings.known_ahead
        self.table = read_table(settings.path, settings, Hints(named))
        self.roles = dict(zip(given, self.table.find(named), strict=False))
        self.notes, self.label = self.table.notes, self.roles["label"]
        if [*self.roles.values()].count(self.label) > 1:
            raise QStudyError(f"the label, {self.label!r}, cannot serve as anything else")

    def arrays(self) -> dict[str, NDArray[Any]]:
        names = self._candidates()
        # The targets are read with the features, since a file has one decimal mark.
        with_targets = [*names, self.label] if self.is_regression else names
        numbers = self._numbers(with_targets)
        outcome = self._outcome(numbers)
        features = self._features(names, numbers, outcome)
        arrays, lags = dict[str, NDArray[Any]](), list[str]()
        if "time" in self.roles:
            with self.problems.caught():
                arrays["time"] = times.time_ranks(
                    self.table, self.roles["time"], self.settings, self.settings.date_format
                )
        self.problems.raise_any()
        assert outcome
        if "time" in arrays:
            outcome, lags = self._add_the_past(arrays, features, outcome, numbers.units)
        if not features.columns and ("text" not in self.roles or self.settings.columns):
            message = "no column is left for the features; any that `columns` names are kept."
            raise QStudyError(" ".join([message, *self.notes]))

        keys = [arrays["time"][:, None]] if "time" in arrays else []  # what makes two rows equal
        if features.columns:
            matrix = features.matrix()
            arrays["numbers" if "text" in self.roles else "inputs"] = matrix
            arrays["columns"] = np.array(json.dumps(features.columns))
            self._describe(features, matrix, outcome, numbers)
            keys.append(matrix)
        if "text" in self.roles:
            arrays["inputs"] = texts = self.table.texts_of(self.roles["text"])
            is_absent = pd.Series(texts).isin(no_value_marks(self.settings.missing)).to_numpy()
            outcome = outcome.without(is_absent, "an empty or NA text", self.notes)
            keys.append(pd.factorize(texts)[0][:, None])
        reading = Reading(
            format=TableFormat(missing=self.settings.missing, header=self.settings.header),
            decimal=numbers.decimal,
            units={name: unit for name, unit in numbers.units.items() if name in features.columns},
            text=self.roles.get("text"),
            lags=lags,
        )
        rows = np.hstack(keys) if keys[1:] else keys[0]
        own = self._column("split"), self._column("group"), "time" in arrays
        return (
            arrays | reading.entry() | labelled_rows(self.settings, self.notes, rows, outcome, *own)
        )

    def _column(self, role: str) -> NDArray[Any] | None:
        return self.table.values(self.roles[role]) if role in self.roles else None

    def _candidates(self) -> list[str]:
        named = self.table.find(self.settings.columns)
        if self.label in named:
            raise QStudyError(f"the label, {self.label!r}, is among the `columns`")
        taken = {*self.roles.values()} - {*named} | {*self.table.find(self.settings.ignore)}
        taken |= {self.roles.get("text", self.label)}
        offered = named if named or "text" in self.roles else self.table.names
        return [name for name in dict.fromkeys(offered) if name not in taken]

    def _numbers(self, names: list[str]) -> Numbers:
        """Columns that are declared as categories have no say in the decimal mark."""
        declared = {*self.table.find(self.settings.categories), *self.table.nominal}
        is_read = [name not in declared or name == self.label for name in names]
        own = [name for name, flag in zip(names, is_read, strict=True) if flag]
        found = read_numbers(self.table, own, self.settings)
        if all(is_read):
            return found
        shape = len(self.table), len(names)
        numbers = found._replace(values=np.full(shape, np.nan), is_word=np.zeros(shape, bool))
        numbers.values[:, is_read], numbers.is_word[:, is_read] = found.values, found.is_word
        return numbers

    def _outcome(self, numbers: Numbers) -> Outcome | None:
        with self.problems.caught():
            if not self.is_regression:
                labels = self.table.values(self.label)
                return class_outcome(labels, self.settings, self.notes, self.settings.missing)
            if len(words := np.flatnonzero(numbers.is_word[:, -1])):
                raise QStudyError(
                    f"`label`: {stray_word(self.table, self.label, words)}. List such cells under "
                    "`missing`; to predict classes, use a study of `kind: classify`"
                )
            return target_outcome(numbers.values[:, -1].copy(), self.notes)
        return None

    def _features(self, names: list[str], numbers: Numbers, outcome: Outcome | None) -> Features:
        table, settings = self.table, self.settings
        is_used = outcome.is_used if outcome else np.ones(len(table), bool)
        features = typed_features(table, names, numbers, is_used, settings, self.notes)
        free = [name for name in table.names if name not in self.roles.values()]
        dates = times.date_columns(table, free, np.flatnonzero(is_used))
        for name in features.faults.keys() & set(dates):
            features.faults[name] = (
                f"column {name!r} holds dates. Name it as `time`, to split the rows in its order, "
                "or list it under `ignore` or `categories`"
            )
        if outcome:
            drop_useless(features, outcome, bool(settings.columns), self.notes)
        faults = {name: own for name, own in features.faults.items() if name in features.columns}
        for fault in faults.values():
            self.problems.add(fault)
        if not ("time" in self.roles or "split" in self.roles or settings.shuffle):
            timed = dict.fromkeys([*dates, *filter(times.is_named_as_time, free)])
            suspects = [name for name in timed if name not in faults][:10]
            self._check_shuffling(suspects, dates, features, np.flatnonzero(is_used))
        return features

    def _check_shuffling(
        self, suspects: list[str], dates: list[str], features: Features, rows: NDArray[Any]
    ) -> None:
        """A random split of a series trains on the future, and on each test row's neighbours."""
        series = [
            name for name in suspects if times.is_series(self.table, name, self.settings, rows)
        ]
        # A number that serves as a feature may be a duration, by which the rows were sorted.
        clear = [name for name in series if name in dates or name not in features.columns]
        if clear and "group" not in self.roles:
            self.problems.add(
                f"the rows are in the order of column {clear[0]!r}, so a random split would train "
                "on the future. Name it as `time`, or set `shuffle: true` if they are independent"
            )
        elif dates or series:
            self.notes.append(
                f"The split ignores the times in {some(dict.fromkeys(dates + series))}. To test "
                "on the latest rows, name such a column as `time`."
            )

    def _add_the_past(
        self,
        arrays: dict[str, NDArray[Any]],
        features: Features,
        outcome: Outcome,
        units: dict[str, str],
    ) -> tuple[Outcome, list[str]]:
        """Also returns the names of the features that come from earlier rows."""
        ranks, groups = arrays["time"], np.zeros(len(self.table), np.intp)
        outcome = outcome.without(ranks < 0, "having no time", self.notes)
        if (given := self._column("group")) is not None:
            groups = group_numbers(given, outcome.is_used)
        if self.is_regression:
            arrays["previous"] = times.previous_values(outcome.values, ranks, groups)
        if not (count := self.settings.lags):
            return outcome, []
        lags = [f"{self.label}_lag_{lag}" for lag in range(1, count + 1)]
        known = self.table.find(self.settings.known_ahead)
        shifted = {name: f"{name}_lag_1" for name in features.columns if name not in known}
        if taken := [name for name in [*lags, *shifted.values()] if name in known]:
            raise QStudyError(f"`lags` would make {some(taken)}, which the table has already")
        if shifted:
            features.shift(shifted, times.rows_before(ranks, groups))
            units.update({shifted[name]: units[name] for name in shifted if name in units})
            self.notes.append(
                f"A forecast cannot see its own row, so {some(shifted)} came from the row before. "
                "List any column that is known in advance under `known_ahead`."
            )
        earlier = times.lagged(outcome.values, ranks, groups, count)
        features.columns |= dict.fromkeys(lags, outcome.classes)
        features.coded = np.hstack([features.coded, earlier])
        reason = f"lacking {counted(count, 'earlier value')} of {self.label!r}"
        outcome = outcome.without(np.isnan(earlier.sum(axis=1)), reason, self.notes)
        return outcome, [*lags, *shifted.values()]

    def _describe(
        self, features: Features, matrix: NDArray[Any], outcome: Outcome, numbers: Numbers
    ) -> None:
        beside = "Beside the text, the" if "text" in self.roles else "The"
        self.notes.append(f"{beside} features are the columns {some(features.columns, 20)}.")
        if worded := [name for name, categories in features.columns.items() if categories]:
            self.notes.append(f"Each category of {some(worded)} is a column of 0 and 1.")
        kept = {self.label, *(name for name, own in features.columns.items() if own is None)}
        if shares := [name for name, unit in numbers.units.items() if unit == "%" and name in kept]:
            self.notes.append(f"The percentages in {some(shares)} are fractions of 1.")
        if numbers.decimal == ",":
            self.notes.append("The decimal mark is a comma.")
        if len(codes := np.intersect1d(np.fmin.reduce(matrix), _CODES_FOR_GAPS)):
            self.notes.append(
                f"{codes[0]:g} is taken as a number. If it marks a gap, list it under `missing`."
            )
        if gaps := int((np.isnan(matrix).any(axis=1) & outcome.is_used).sum()):
            self.notes.append(
                f"Missing numbers, in {counted(gaps, 'row')}, take the training rows' median."
            )
