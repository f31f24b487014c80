"""From a table's feature columns to numbers, in the same way for training and for prediction."""

import re
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from qstudy.config.own_data import Table
from qstudy.core.limits import MAX_CATEGORIES, MAX_PCA_BYTES
from qstudy.core.wording import counted
from qstudy.data.cells import Cells
from qstudy.data.labelling import Outcome
from qstudy.data.leaks import (
    Flags,
    Floats,
    is_constant,
    is_named_as_identifier,
    is_row_number,
)
from qstudy.data.numbers import Numbers, stray_word
from qstudy.data.problems import Problems
from qstudy.data.spelling import Words, in_one_case, name_key, no_value_marks, some, words_of
from qstudy.errors import TooLargeError

Columns = dict[str, list[str] | None]  # each one's categories, or None for numbers
_LIKE_A_NUMBER = re.compile(r"[-+<>≤≥=~$€£¥( ]*[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)?\D{0,8}")


@dataclass
class Features:
    """A table's feature columns, before their categories are spread over columns of 0 and 1."""

    columns: Columns
    coded: Floats  # rows x columns: a number, a position among the categories, or NaN
    faults: dict[str, str] = field(default_factory=dict)  # of columns that cannot be read

    def drop(self, is_dropped: Flags, reason: str, notes: list[str]) -> None:
        if is_dropped.any():
            names = np.array([*self.columns], object)
            notes.append(f"Columns left out as {reason}: {some(names[is_dropped])}.")
            self.columns = {name: self.columns[name] for name in names[~is_dropped]}
            self.coded = self.coded[:, ~is_dropped]

    def shift(self, new_names: dict[str, str], sources: NDArray[np.intp]) -> None:
        """Renames these columns, and reads them from other rows. The source -1 gives a gap."""
        is_shifted = np.array([name in new_names for name in self.columns])
        moved = np.where(sources[:, None] < 0, np.nan, self.coded[sources])
        self.coded = np.where(is_shifted, moved, self.coded)
        self.columns = {new_names.get(name, name): own for name, own in self.columns.items()}

    def matrix(self) -> Floats:
        """NaN is a missing number. A missing category has no 1."""
        is_category = np.array([own is not None for own in self.columns.values()], bool)
        widths = np.array([1 if own is None else len(own) for own in self.columns.values()])
        if (size := 8 * len(self.coded) * int(widths.sum())) > MAX_PCA_BYTES:
            raise TooLargeError(
                f"{counted(len(self.coded), 'row')} of {widths.sum():,} features would take "
                f"{size / 2**30:.1f} GiB, past the limit of {MAX_PCA_BYTES >> 30}"
            )
        if not is_category.any():
            return np.ascontiguousarray(self.coded)
        starts, matrix = np.cumsum(widths) - widths, np.zeros((len(self.coded), widths.sum()))
        matrix[:, starts[~is_category]] = self.coded[:, ~is_category]
        rows, columns = np.nonzero(~np.isnan(self.coded) & is_category)
        matrix[rows, starts[columns] + self.coded[rows, columns].astype(int)] = 1
        return matrix


def typed_features(
    table: Cells,
    names: list[str],
    numbers: Numbers,
    is_used: Flags,
    settings: Table,
    notes: list[str],
) -> Features:
    """Decides which columns hold numbers and which categories, by the rows that are used.

    `numbers` has these columns first, and is overwritten.
    """
    features = Features(dict.fromkeys(names), numbers.values[:, : len(names)])
    declared = {*table.find(settings.categories), *table.nominal}
    has_words = set(np.flatnonzero(numbers.is_word[is_used].any(axis=0)).tolist())
    marks = no_value_marks(settings.missing)
    for place, name in enumerate(names):
        if place not in has_words and name not in declared:
            continue
        cells, column = table.values(name), features.coded[:, place]
        words = words_of(np.where(is_used, cells, np.array(None)), marks)
        if name not in declared and _is_numeric(words, ~np.isnan(column[is_used])):
            stray = stray_word(table, name, np.flatnonzero(numbers.is_word[:, place] & is_used))
            features.faults[name] = (
                f"{stray}. Mend it, list such cells under `missing`, or list the column under "
                "`categories` or `ignore`"
            )
            continue
        problems, count = Problems(), int((words.codes >= 0).sum())
        most = MAX_CATEGORIES if name in declared else min(MAX_CATEGORIES, max(2, count / 2))
        with problems.caught():
            words = in_one_case(words, settings.ignore_case, notes)
        if len(words.names) > most:
            problems.add(
                f"it has {len(words.names):,} different texts, such as {words.names[0][:40]!r}. "
                "List it under `ignore`, or name it as the `text` to embed"
            )
        if problems.messages:
            features.faults[name] = f"column {name!r}: {problems.messages[-1]}"
        features.columns[name] = words.names
        column[:] = np.where(words.codes >= 0, words.codes, np.nan)
    return features


def _is_numeric(words: Words, is_number: Flags) -> bool:
    """Whether a column is one of numbers, some of them imperfect, such as <0.5 or 3 kg."""
    is_like = np.array([bool(_LIKE_A_NUMBER.fullmatch(name)) for name in words.names], bool)
    cells = words.codes[words.codes >= 0]
    if 2 * is_like[cells].sum() < len(cells) and 2 * is_like.sum() < max(len(is_like), 3):
        return False
    # Bands and ranks, such as <30 and 1st, are categories.
    is_measured = any(re.search(r"\d[.,]\d|\d [^\d\s]", name) for name in words.names)
    return bool(is_number.any() or is_like.sum() > 10 or (is_measured and is_like.sum() > 2))


def drop_useless(features: Features, outcome: Outcome, are_named: bool, notes: list[str]) -> None:
    """Constant columns, and those that give the label away unless the user named them."""
    rows = slice(None) if outcome.is_used.all() else outcome.is_used
    is_sound = np.array([name not in features.faults for name in features.columns], bool)
    features.drop(is_constant(features.coded[rows]) & is_sound, "empty or constant", notes)
    if are_named:
        return
    is_copy = outcome.is_copied_by(features.coded)
    features.drop(is_copy, "the label under another name", notes)
    if outcome.classes:
        _drop_indicators(features, outcome, outcome.classes, notes)
    # The codes of free text are distinct too, but such a column is for its owner to decide on.
    may_count = [own is None or is_named_as_identifier(n) for n, own in features.columns.items()]
    is_counting = is_row_number(features.coded[rows], [*features.columns])
    features.drop(is_counting & np.array(may_count, bool), "row numbers or identifiers", notes)
    if recurring := [name for name in features.columns if is_named_as_identifier(name)]:
        notes.append(
            f"Features that are named like identifiers: {some(recurring)}. If one tells which "
            "rows belong together, name it as `group`."
        )


def _drop_indicators(
    features: Features, outcome: Outcome, classes: list[str], notes: list[str]
) -> None:
    """A column such as `is_cat` follows from the label. So may a true feature, such as `fur`."""
    follows = outcome.is_copied_by(features.coded, may_share=True)
    endings = tuple(f" {re.sub('[_.-]', ' ', name_key(own))}" for own in classes)
    names = [*features.columns]
    is_named = np.array(
        [f" {re.sub('[_.-]', ' ', name_key(n))}".endswith(endings) for n in names], bool
    )
    features.drop(follows & is_named, "the mark of one class", notes)
    if others := [names[place] for place in np.flatnonzero(follows & ~is_named)]:
        notes.append(
            f"These features have one value in each class: {some(others)}. If they were made from "
            "the label, list them under `ignore`."
        )
