"""From a user's labels, parts and groups to the arrays that splits are drawn from."""

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qstudy.config.own_data import OwnData
from qstudy.core.limits import MAX_CLASSES
from qstudy.core.progress import log
from qstudy.core.wording import counted
from qstudy.data.leaks import Flags, Floats, copies_classes, copies_target
from qstudy.data.spelling import in_one_case, no_value_marks, some, words_of
from qstudy.errors import QStudyError

PARTS = ("train", "validation", "test")
LEAST_ROWS = len(PARTS)  # of a class
PART_NUMBERS = {
    **dict.fromkeys(("train", "training"), 0),
    **dict.fromkeys(("validation", "valid", "val", "dev"), 1),
    **dict.fromkeys(("test", "testing"), 2),
}
_MOST_GRADES = 20  # more fractional numbers than this are measurements, not classes


class Outcome(NamedTuple):
    """What is to be predicted."""

    values: Floats  # each row's target, or its position in `classes`; NaN leaves it out
    classes: list[str] | None = None

    @property
    def is_used(self) -> Flags:
        return ~np.isnan(self.values)

    def without(self, is_left_out: Flags, reason: str, notes: list[str]) -> Outcome:
        if count := int((is_left_out & self.is_used).sum()):
            notes.append(f"Left out, for {reason}: {counted(count, 'row')}.")
        if (is_left_out | ~self.is_used).all():
            raise QStudyError(f"every row is left out, for {reason}")
        return Outcome(np.where(is_left_out, np.nan, self.values), self.classes)

    def is_copied_by(self, columns: Floats, may_share: bool = False) -> Flags:
        """Which of these columns follow the label; see `copies_classes`."""
        rows, found = np.flatnonzero(self.is_used), np.zeros(columns.shape[1], bool)
        # In the label's order a copy seldom turns back, so a sample rules most columns out.
        sample = rows[:: 1 + len(rows) // 1000]
        steps = np.diff(columns[sample[np.argsort(self.values[sample], kind="stable")]], axis=0)
        against = np.minimum((steps > 0).sum(axis=0), (steps < 0).sum(axis=0))
        suspects = np.flatnonzero(against <= len(sample) // 10 + len(self.classes or ()) + 20)
        own, values = columns[np.ix_(rows, suspects)], self.values[rows]
        if self.classes:
            found[suspects] = copies_classes(own, values, may_share)
        else:
            found[suspects] = copies_target(own, values)
        return found


def class_outcome(
    labels: NDArray[Any], settings: OwnData, notes: list[str], missing: list[str] | None = None
) -> Outcome:
    words = words_of(labels, no_value_marks(missing))
    names, codes = in_one_case(words, settings.ignore_case, notes)
    counts = np.bincount(codes[codes >= 0], minlength=len(names))
    _require_classes(names, counts)
    if absent := int((codes < 0).sum()):
        hint = " If NA is a class, set `missing: []`." if _may_be_a_class(labels[codes < 0]) else ""
        notes.append(f"Left out, for an empty or NA label: {counted(absent, 'row')}.{hint}")
    is_kept = counts >= LEAST_ROWS
    if rare := [name for name, kept in zip(names, is_kept, strict=True) if not kept]:
        noun = "class" if len(rare) == 1 else "classes"
        notes.append(f"Left out, for having fewer than {LEAST_ROWS} rows: the {noun} {some(rare)}.")
    if len(classes := [name for name, kept in zip(names, is_kept, strict=True) if kept]) < 2:
        found = some(classes) or "only empty labels"
        raise QStudyError(f"`label`: expected at least two classes, got {found}")
    positions = np.where(is_kept, np.cumsum(is_kept) - 1, np.nan)
    return Outcome(np.append(positions, np.nan)[codes], classes)


def _may_be_a_class(absent: NDArray[Any]) -> bool:
    return sum(isinstance(cell, str) and cell == "NA" for cell in absent) >= LEAST_ROWS


def _require_classes(names: list[str], counts: NDArray[np.intp]) -> None:
    numbers = pd.to_numeric(pd.Series(names, dtype=str).str.replace(",", "."), "coerce")
    is_measured = len(names) > _MOST_GRADES and (numbers % 1 > 0).mean() > 0.5
    is_scattered = counts[counts < LEAST_ROWS].sum() > counts.sum() / 4
    if is_measured or is_scattered or len(names) > MAX_CLASSES:
        hint = ". To predict a number, use a study of `kind: regress`"
        rows = counted(int(counts.sum()), "row")
        raise QStudyError(
            f"the labels have {len(names):,} values in {rows}, such as "
            f"{some(names[-3:])}; expected up to {MAX_CLASSES:,} classes of at least {LEAST_ROWS} "
            f"rows each{hint if numbers.notna().mean() > 0.5 else ''}"
        )


def target_outcome(targets: Floats, notes: list[str]) -> Outcome:
    if len(np.unique(targets[~np.isnan(targets)])) < 2:
        raise QStudyError("`label`: expected targets that differ, but there is one value or none")
    if absent := int(np.isnan(targets).sum()):
        notes.append(f"Left out, for an empty or NA target: {counted(absent, 'row')}.")
    return Outcome(targets)


def labelled_rows(
    settings: OwnData,
    notes: list[str],
    rows: Iterable[bytes | NDArray[Any]],
    outcome: Outcome,
    parts: NDArray[Any] | None = None,
    groups: NDArray[Any] | None = None,
    has_time: bool = False,
) -> dict[str, NDArray[Any]]:
    """All of a data set but its inputs. `rows` are equal where those are. A row that is left out
    has the label -1 or the target NaN, so that the others keep their numbers."""
    is_used, arrays = outcome.is_used, dict[str, NDArray[Any]]()
    if outcome.classes is None:
        arrays["targets"] = outcome.values
    else:
        arrays["labels"] = np.where(is_used, outcome.values, -1).astype(np.int64)
        arrays["classes"] = np.array(outcome.classes, object)
    arrays["parts"] = np.zeros(len(is_used), np.int8) if parts is None else _parts(parts, is_used)
    if groups is not None:
        arrays["groups"] = group_numbers(groups, is_used)
        if not has_time:
            _check_groups(arrays["groups"][is_used], groups[is_used], arrays["parts"][is_used])
    twins = pd.factorize(np.array([*map(_digest, rows)], object))[0]
    if repeats := int(is_used.sum()) - len(np.unique(twins[is_used])):
        if settings.duplicates == "allow":
            effect = "Equal rows may lie in two parts of the split, which flatters every model."
        elif parts is None and groups is None:
            effect = "Equal rows stay in one part of the split."
        else:
            effect = "A row that recurs in a later part of the split is dropped from the earlier."
        notes.append(
            f"The inputs of {counted(repeats, 'row')} repeat those of an earlier row. {effect}"
        )
        if settings.duplicates == "apart":
            arrays["twins"] = twins
    for note in notes:
        log.info("%s: %s", settings.path, note)
    return arrays | {"notes": np.array(notes, object)}


def _digest(row: bytes | NDArray[Any]) -> bytes:
    content = row if isinstance(row, bytes) else row.tobytes()
    return content if len(content) <= 256 else hashlib.sha1(content).digest()


def _parts(given: NDArray[Any], is_used: Flags) -> NDArray[np.int8]:
    names, codes = words_of(given)
    numbers = np.array([*(PART_NUMBERS.get(name.lower(), -1) for name in names), -1])[codes]
    if len(wrong := np.flatnonzero((numbers < 0) & is_used)):
        word = [*names, ""][codes[wrong[0]]]
        raise QStudyError(f"the split has {word!r} in row {wrong[0]}; expected {some(PARTS)}")
    if not (numbers[is_used] == 0).any():
        raise QStudyError("the split marks no row as 'train'")
    return numbers.clip(0).astype(np.int8)


def group_numbers(groups: NDArray[Any], is_used: Flags) -> NDArray[np.intp]:
    """From 0, in the order in which they first occur; -1 for a row that has none."""
    names, codes = words_of(groups)
    if len(absent := np.flatnonzero((codes < 0) & is_used)):
        raise QStudyError(f"row {absent[0]} has no group")
    return pd.factorize(np.array([*map(str.casefold, names), None], object)[codes])[0]


def _check_groups(numbers: NDArray[np.intp], names: NDArray[Any], parts: NDArray[np.int8]) -> None:
    spread = pd.Series(parts).groupby(numbers).nunique()
    if len(straddling := spread.index[spread > 1]):
        shown = some(words_of(names[np.isin(numbers, straddling)]).names)
        raise QStudyError(f"the split puts these groups in more than one part: {shown}")
    if len(spread) < len(PARTS):
        raise QStudyError(f"a split by group needs at least {len(PARTS)} groups, got {len(spread)}")
