"""From a user's labels, parts and groups to the arrays that splits are drawn from."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qstudy.config.own_data import OwnData
from qstudy.config.splits import PARTS
from qstudy.core.limits import MAX_CLASSES
from qstudy.core.progress import log
from qstudy.core.wording import counted
from qstudy.errors import QStudyError

LEAST_ROWS = len(PARTS)  # of a class
PART_NUMBERS = {
    **dict.fromkeys(("train", "training"), 0),
    **dict.fromkeys(("validation", "valid", "val", "dev"), 1),
    **dict.fromkeys(("test", "testing"), 2),
}
_NO_VALUE = ("", "na", "nan", "n/a", "#n/a", "null", "?")


def some(names: Iterable[Any], most: int = 8) -> str:
    shown = [repr(str(name)) for name in names]
    return ", ".join(shown[:most]) + f" and {len(shown) - most} more" * (len(shown) > most)


def as_texts(values: Any) -> pd.Series:
    """Values as they were typed, with 1.0 as 1, and NaN where there is none."""
    codes, distinct = pd.factorize(pd.Series(values))
    texts = [str(one, "utf-8") if isinstance(one, bytes) else str(one) for one in distinct]
    texts = [re.sub(r"^(-?\d+)[.,]0$", r"\1", text.strip()) for text in texts]
    kept = [None if text.lower() in _NO_VALUE else text for text in texts]
    return pd.Series(np.array([*kept, None], object)[codes], dtype="str")


def in_one_spelling(texts: pd.Series, ignore_case: bool | None, notes: list[str]) -> pd.Series:
    """Texts that differ in letter case alone take the commonest of their forms."""
    forms = texts.value_counts().index.to_series()
    usual = forms.groupby(forms.str.casefold()).transform("first")
    changed = usual[usual != forms]
    if ignore_case is False or changed.empty:
        return texts
    rare, common = changed.index[0], changed.iloc[0]
    if ignore_case is None and changed.str.len().max() < 3 and common.lower() != "no":
        raise QStudyError(f"are {rare!r} and {common!r} the same? Set ignore_case to true or false")
    notes.append(f"Letter case is ignored: {rare!r} counts as {common!r}.")
    return texts.map(usual)


def natural_order(names: Iterable[str]) -> list[str]:
    """
    >>> natural_order(["b10", "b2", "-1", "A", "0.5"])
    ['-1', '0.5', 'A', 'b2', 'b10']
    """

    def key(name: str) -> tuple[Any, ...]:
        if re.fullmatch(r"-?\d+(\.\d+)?", name):
            return 0, float(name), name
        return 1, re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower()), name

    return sorted(names, key=key)


def labelled_rows(
    settings: OwnData,
    notes: list[str],
    rows: Sequence[Any] | NDArray[Any],
    labels: Any,
    parts: Any = None,
    groups: Any = None,
) -> dict[str, NDArray[Any]]:
    """All of a data set but its inputs. `rows` are equal where those are. A row that is left out
    has the label -1, so that the others keep their numbers."""
    arrays = _classes(in_one_spelling(as_texts(labels), settings.ignore_case, notes), notes)
    is_used = arrays["labels"] >= 0
    arrays["parts"] = np.zeros(len(is_used), np.int8) if parts is None else _parts(parts, is_used)
    if groups is not None:
        arrays["groups"] = _groups(as_texts(groups), arrays["parts"], is_used)
    twins = pd.factorize(np.array([*map(_digest, rows)], object))[0]
    if repeats := int(pd.Series(twins[is_used]).duplicated().sum()):
        if settings.duplicates == "allow":
            outcome = "Equal rows may lie in two parts of the split, which flatters every model."
        elif parts is None and groups is None:
            outcome = "Equal rows stay in one part of the split."
        else:
            outcome = "A row that recurs in a later part of the split is dropped from the earlier."
        notes.append(
            f"The inputs of {counted(repeats, 'row')} repeat those of an earlier row. {outcome}"
        )
        arrays |= {"twins": twins} if settings.duplicates == "apart" else {}
    for note in notes:
        log.info("%s: %s", settings.path, note)
    return arrays | {"notes": np.array(notes, object)}


def _digest(row: Any) -> Any:
    return hashlib.sha1(row.tobytes()).digest() if isinstance(row, np.ndarray) else row


def _classes(labels: pd.Series, notes: list[str]) -> dict[str, NDArray[Any]]:
    counts = labels.value_counts()
    is_rare = counts < LEAST_ROWS
    if len(counts) > MAX_CLASSES or counts[is_rare].sum() > counts.sum() / 4:
        raise QStudyError(
            f"the labels have {len(counts):,} values in {counted(counts.sum(), 'row')}, such as "
            f"{some(counts.index[-3:])}; expected up to {MAX_CLASSES:,} classes of at least "
            f"{LEAST_ROWS} rows each"
        )
    if missing := int(labels.isna().sum()):
        notes.append(f"Left out, for an empty or NA label or text: {counted(missing, 'row')}.")
    if is_rare.any():
        notes.append(
            f"Left out, for having fewer than {LEAST_ROWS} rows: the class"
            f"{'es' * int(is_rare.sum() > 1)} {some(counts.index[is_rare])}."
        )
    if len(classes := natural_order(counts.index[~is_rare])) < 2:
        raise QStudyError(f"expected at least two classes, got {some(classes) or 'none'}")
    numbers = pd.Index(classes).get_indexer(labels).astype(np.int64)
    return {"labels": numbers, "classes": np.array(classes, object)}


def _parts(given: Any, is_used: NDArray[Any]) -> NDArray[Any]:
    texts = as_texts(given).fillna("")
    numbers = texts.str.lower().map(PART_NUMBERS)
    for row in np.flatnonzero(numbers.isna() & is_used):
        raise QStudyError(f"the split has {texts[row]!r} in row {row}; expected {some(PARTS)}")
    if not (numbers[is_used] == 0).any():
        raise QStudyError("the split marks no row as 'train'")
    return numbers.fillna(0).to_numpy(np.int8)


def _groups(texts: pd.Series, parts: NDArray[Any], is_used: NDArray[Any]) -> NDArray[Any]:
    for row in np.flatnonzero(texts.isna() & is_used):
        raise QStudyError(f"row {row} has no group")
    numbers = pd.factorize(texts.str.casefold())[0]
    spread = pd.Series(parts[is_used]).groupby(numbers[is_used]).nunique()
    if len(straddling := spread.index[spread > 1]):
        names = texts[np.isin(numbers, straddling)].unique()
        raise QStudyError(f"the split puts these groups in more than one part: {some(names)}")
    if len(spread) < len(PARTS):
        raise QStudyError(f"a split by group needs at least {len(PARTS)} groups, got {len(spread)}")
    return numbers
