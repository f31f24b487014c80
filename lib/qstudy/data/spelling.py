"""Makes one word of the forms in which people type it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qstudy.errors import QStudyError

# Letter case counts: Na is an element, and Nan a name.
NO_VALUE = frozenset(
    {"NA", "na", "N/A", "n/a", "#N/A", "#n/a", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "?"}
    | {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
_LOOK_ALIKES = {
    **dict.fromkeys([0x200B, 0x2060, 0xFEFF], ""),  # of no width
    **dict.fromkeys([0x2018, 0x2019], "'"),
    **dict.fromkeys([0x201C, 0x201D], '"'),
    0x2212: "-",
    **{wide: chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)},  # the full-width forms
}


class Words(NamedTuple):
    """A column of labels or categories."""

    names: list[str]  # in natural order
    codes: NDArray[np.intp]  # each row's position among them, or -1 for no value


def plain(text: str) -> str:
    """One form for texts that look alike: accents composed, and single ordinary spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_LOOK_ALIKES))
    return " ".join(text.split())


def name_key(name: object) -> str:
    return plain(str(name)).casefold()


def some(names: Iterable[object], most: int = 8) -> str:
    shown = [repr(str(name)) for name in names]
    others = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + others


def no_value_marks(missing: Sequence[str] | None) -> frozenset[str]:
    """The words that stand for no value, given the key `missing`."""
    return frozenset({""} if missing == [] else {"", *NO_VALUE, *map(word_of, missing or ())})


def word_of(value: object) -> str:
    """A value as it was typed, with 1.0 and +1 as 1."""
    text = plain(str(value, "utf-8") if isinstance(value, bytes) else str(value))
    return number[1] if (number := re.fullmatch(r"\+?(-?\d+)(?:[.,]00?)?", text)) else text


def words_of(values: NDArray[Any], marks: frozenset[str] = NO_VALUE | {""}) -> Words:
    codes, distinct = pd.factorize(values)
    words = [word_of(value) for value in distinct]
    return _renamed(codes, [None if word in marks else word for word in words])


def in_one_case(words: Words, ignore_case: bool | None, notes: list[str]) -> Words:
    """Words that differ in letter case or a last full stop take the commonest of their forms."""
    if ignore_case is False or len({*map(_stem, words.names)}) == len(words.names):
        return words
    usual: dict[str, str] = {}
    for code, _ in Counter(words.codes[words.codes >= 0].tolist()).most_common():
        usual.setdefault(_stem(words.names[code]), words.names[code])
    changed = {name: own for name in words.names if (own := usual[_stem(name)]) != name}
    rare, common = next(iter(changed.items()))
    if ignore_case is None and max(map(len, changed)) < 3 and common.lower() != "no":
        raise QStudyError(f"are {rare!r} and {common!r} the same? Set ignore_case to true or false")
    notes.append(f"Letter case and a last full stop are ignored: {rare!r} counts as {common!r}.")
    return _renamed(words.codes, [changed.get(name, name) for name in words.names])


def _stem(name: str) -> str:
    return re.sub(r"(?<=[^\W\d])\.$", "", name.casefold())


def _renamed(codes: NDArray[np.intp], new_names: Sequence[str | None]) -> Words:
    names = natural_order({name for name in new_names if name is not None})
    places: dict[str | None, int] = {name: place for place, name in enumerate(names)}
    return Words(names, np.array([*(places.get(name, -1) for name in new_names), -1])[codes])


def natural_order(names: Iterable[str]) -> list[str]:
    """
    >>> natural_order(["b10", "b2", "-1", "A", "0.5"])
    ['-1', '0.5', 'A', 'b2', 'b10']
    """

    def key(name: str) -> tuple[int, float | str, str]:
        if re.fullmatch(r"-?\d+(\.\d+)?", name):
            return 0, float(name), name
        return 1, re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower()), name

    return sorted(names, key=key)
