"""From cells to numbers, as people write them: 1.5, 1,5, 1 234,5, 12%, $7 and 3 kg."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from qstudy.config.table_format import TableFormat
from qstudy.data.cells import Cells, Rows, as_mask
from qstudy.data.spelling import NO_VALUE, plain
from qstudy.errors import QStudyError

_BARE = r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
_UNCLEAR = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"  # the mark may be that of thousands
_GROUPED = re.compile(
    r"[1-9]\d{0,2}(?P<thousands>[,. '])(?:\d{2,3}(?P=thousands))*\d{3}"
    r"(?:(?!(?P=thousands))(?P<decimal>[.,])\d+)?"
)
_DRESSED = re.compile(
    r"(?P<sign>[+-]?) ?(?P<before>[$€£¥]?) ?(?P<digits>[+-]?[.,]?\d(?:[\d.,' ]*\d)?"
    r"(?:[eE][+-]?\d+)?)(?P<minus>-?) ?(?P<after>[%‰$€£¥]|°?[^\W\d_]{0,6}(?:/[^\W\d_]+)?[²³]?)",
)
_NO_NUMBER = pa.array(sorted({"", "none", *map(str.lower, NO_VALUE)}), pa.large_string())
CELLS_AT_ONCE = 200_000
_USUAL_GAPS = pa.array(["", "NA", "?"], pa.large_string())
_OTHER_MARK = {".": ",", ",": "."}


class Numbers(NamedTuple):
    values: NDArray[np.float64]  # rows x columns; NaN where there is a word or nothing
    is_word: NDArray[np.bool_]  # a cell that is neither a finite number nor missing
    units: dict[str, str]  # of the columns whose numbers all have the same one
    decimal: str | None  # the mark, if the cells or the settings show it


def read_numbers(
    table: Cells,
    names: Sequence[str],
    settings: TableFormat,
    usual_decimal: str | None = None,
) -> Numbers:
    """These columns as numbers. All share one decimal mark; if their cells leave it open and that
    matters, it is `usual_decimal`, or else an error. A percentage is a fraction of 1."""
    is_stored_as_text = np.array([table.is_text(name) for name in names], bool)
    shape = len(table), len(names)
    values, is_word = np.empty(shape), np.zeros(shape, bool)
    units: dict[str, str] = {}
    decimal: str | None = settings.decimal
    unread, labels = np.flatnonzero(is_stored_as_text), np.array(names, object)
    if len(table) * len(unread) > CELLS_AT_ONCE and decimal != ",":
        is_read, has_points = _read_plain(table, [*labels[unread]], values, unread)
        unread, decimal = unread[~is_read], "." if has_points else decimal
    if len(unread) and len(table):
        texts = [*labels[unread]]
        block = _Block(table.block(texts), texts, settings.missing or [])
        decimal = decimal or block.decimal_mark(table.separator, usual_decimal)
        values[:, unread], is_word[:, unread] = block.values(decimal or ".")
        units = block.units
    if typed := [name for name in names if not table.is_text(name)]:
        frame = table.typed[typed]
        # The published manifold program drops imaginary parts too.
        is_complex = any(dtype.kind == "c" for dtype in frame.dtypes)
        values[:, ~is_stored_as_text] = frame.to_numpy(
            complex if is_complex else float, na_value=np.nan
        ).real
    if codes := [mark for mark in settings.missing or () if re.fullmatch(_BARE, mark)]:
        values[np.isin(values, [float(code.replace(",", ".")) for code in codes])] = np.nan
    is_word |= np.isinf(values)
    values[is_word] = np.nan
    return Numbers(values, is_word, units, decimal)


def _read_plain(
    table: Cells, names: list[str], values: NDArray[np.float64], places: Rows
) -> tuple[NDArray[np.bool_], bool]:
    """A quick way for the columns of a large table that begin with bare numbers, and go on so.

    Writes them into these `places` of `values`. Says which it read, and if they show a point.
    """
    step = max(1, CELLS_AT_ONCE // len(names))
    head = _Block(table.block(names, slice(max(2, step // 10))), names, [])
    is_plain, has_points = head.plain_columns()
    plain_names = [name for name, flag in zip(names, is_plain, strict=True) if flag]
    for start in range(0, len(table) if plain_names else 0, step):
        cells = table.block(plain_names, rows := slice(start, start + step))
        try:
            if not has_points and pc.any(pc.match_substring(cells, ".")).as_py():
                raise pa.ArrowInvalid("the point may mark thousands")
            if pc.any(is_gap := pc.is_in(cells, _USUAL_GAPS)).as_py():
                cells = pc.if_else(is_gap, None, cells)
            numbers = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            return np.zeros_like(is_plain), False
        values[rows, places[is_plain]] = numbers.reshape(-1, len(plain_names))
    return is_plain, has_points


def is_text(cells: pa.Array) -> NDArray[np.bool_]:
    """Whether each cell is neither a number, with either decimal mark, nor a mark of no value."""
    found = ~as_mask(pc.match_substring_regex(cells, f"^(?:{_BARE}|[+-]?(?i:inf))$"))
    found &= ~as_mask(pc.is_in(pc.utf8_lower(cells), _NO_NUMBER))
    for place, cell in zip(np.flatnonzero(found), cells.filter(found).to_pylist(), strict=True):
        found[place] = (number := _undressed(cell)) is None or number.unit.isalpha()
    return found


def stray_word(table: Cells, name: str, rows: Rows) -> str:
    """Names the first of these cells, which are not numbers."""
    others = f" ({len(rows):,} cells in all)" if len(rows) > 1 else ""
    cell = str(table.values(name)[rows[0]])[:40]
    return f"column {name!r} has {cell!r} in row {rows[0]}, not a finite number{others}"


class _Number(NamedTuple):
    bare: str
    unit: str
    decimal: str  # the mark that its thousands imply, if any


def _undressed(cell: str) -> _Number | None:
    if len(cell) > 60:
        return None
    cell = plain(cell)
    is_debit = cell.startswith("(") and cell.endswith(")")  # as accountants write a minus
    if not (found := _DRESSED.fullmatch(cell[1:-1] if is_debit else cell)):
        return None
    digits, decimal = found["digits"].lstrip("+-"), ""
    sign = found["sign"] + found["digits"].removesuffix(digits) + found["minus"]
    if not re.fullmatch(_BARE, digits) and (grouped := _GROUPED.fullmatch(digits)):
        decimal = grouped["decimal"] or _OTHER_MARK.get(grouped["thousands"], "")
        digits = digits.replace(grouped["thousands"], "")
    if not re.fullmatch(_BARE, bare := f"-{sign}{digits}" if is_debit else sign + digits):
        return None
    return _Number(bare, found["before"] + found["after"], decimal)


class _Block:
    """Columns of text, sorted into numbers, words and gaps. Masks are rows x columns."""

    def __init__(self, cells: pa.Array, names: list[str], missing: list[str]) -> None:
        self._cells, self._bare, self._names = cells, cells, names
        self._is_number = self._mask(pc.match_substring_regex(cells, f"^{_BARE}$"))
        self._is_word = np.zeros_like(self._is_number)
        self._implies = {mark: np.zeros_like(self._is_number) for mark in ".,"}  # as the decimal
        self.units: dict[str, str] = {}
        if not self._is_number.all():
            self._undress(missing)
        self._has = {
            mark: self._mask(pc.match_substring(self._bare, mark)) & self._is_number
            for mark in ".,"
        }
        self._is_unclear = self._mask(pc.match_substring_regex(self._bare, _UNCLEAR))
        self._is_unclear &= self._is_number & ~(self._implies["."] | self._implies[","])
        for mark, flags in self._implies.items():
            flags |= self._has[mark] & ~self._is_unclear

    def plain_columns(self) -> tuple[NDArray[np.bool_], bool]:
        """Those with bare numbers and no comma, and whether one of them shows a decimal point."""
        is_changed = self._mask(pc.not_equal(self._bare, self._cells)) & self._is_number
        is_plain = ~(self._is_word | self._has[","] | is_changed).any(axis=0)
        is_plain &= self._is_number.any(axis=0)
        return np.asarray(is_plain), bool(self._implies["."][:, is_plain].any())

    def decimal_mark(self, separator: str | None, usual: str | None) -> str | None:
        is_numeric = self._is_number.sum(axis=0) >= self._is_word.sum(axis=0)
        point, comma = (flags & is_numeric for flags in self._implies.values())
        if point.any() and comma.any():
            raise QStudyError(
                f"{self._first(point)} has a decimal point, and {self._first(comma)} a decimal "
                "comma. Mend one, or list its column under `categories` or `ignore`"
            )
        if point.any() or comma.any():
            return "." if point.any() else ","
        doubtful = self._is_unclear & is_numeric
        if separator != ";":  # a point is then usual, but no program writes 1.250 beside 980
            is_whole = self._is_number & ~self._has["."] & ~self._has[","]
            ends_in_zero = self._mask(pc.ends_with(self._bare, "0"))
            doubtful &= self._has[","] | (ends_in_zero & is_whole.any(axis=0))
        if doubtful.any() and not usual:
            raise QStudyError(
                f"{self._first(doubtful)} may have a mark of thousands or of decimals. Set "
                '`decimal` to the decimal mark, "." or ","'
            )
        return usual if doubtful.any() else None

    def values(self, decimal: str) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """The numbers, and which cells are words. Those with the other decimal mark are."""
        thousands, bare = _OTHER_MARK[decimal], self._bare
        is_word = self._is_word | self._implies[thousands]
        if not (is_number := self._is_number & ~is_word).all():
            bare = pc.if_else(is_number.ravel(), bare, None)
        if self._has[thousands].any():
            bare = pc.replace_substring(bare, thousands, "")
        if decimal == ",":
            bare = pc.replace_substring(bare, ",", ".")
        values = bare.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
        values = values.reshape(is_word.shape)
        values[:, [self.units.get(name) == "%" for name in self._names]] /= 100
        return values, is_word

    def _undress(self, missing: list[str]) -> None:
        """Looks at each distinct cell that is not a bare number."""
        is_other = ~self._is_number
        others = self._cells.filter(is_other.ravel()).dictionary_encode()
        words, codes = others.dictionary, others.indices.to_numpy()
        is_gap = as_mask(pc.is_in(pc.utf8_lower(words), _NO_NUMBER))
        is_gap |= as_mask(pc.is_in(words, pa.array(missing, words.type)))
        found = [*map(_undressed, pc.if_else(is_gap, "", words).to_pylist())]
        is_dressed = np.array([number is not None for number in found])
        self._is_number[is_other] = is_dressed[codes]
        self._is_word[is_other] = ~(is_dressed | is_gap)[codes]
        if not is_dressed.any():
            return
        bare, units, decimals = zip(*(own or _Number("", "", "") for own in found), strict=True)
        undressed = pa.array(bare, words.type).take(codes)
        self._bare = pc.replace_with_mask(self._cells, is_other.ravel(), undressed)
        for mark, flags in self._implies.items():
            flags[is_other] = (np.array(decimals) == mark)[codes]
        unit_names, unit_codes = np.unique(["", *units], return_inverse=True)
        unit_of = np.zeros(is_other.shape, np.int32)
        unit_of[is_other] = unit_codes[1:][codes]
        # Where a column's units differ, or some of its numbers have none, those with one are words.
        last = unit_of.max(axis=0)
        is_mixed = (self._is_number & (unit_of != last)).any(axis=0)
        self._is_word |= is_mixed & (unit_of > 0)
        self._is_number &= ~self._is_word
        for column in np.flatnonzero(~is_mixed & (last > 0)):
            self.units[self._names[column]] = str(unit_names[last[column]])

    def _mask(self, flags: pa.Array) -> NDArray[np.bool_]:
        return as_mask(flags).reshape(-1, len(self._names))

    def _first(self, flags: NDArray[np.bool_]) -> str:
        place = int(flags.argmax())
        name = self._names[place % len(self._names)]
        return f"{self._cells[place].as_py()} in column {name!r}"
