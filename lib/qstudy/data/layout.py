"""Finds the table among the lines of a text file or a sheet: its header, rows and columns."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from qstudy.config.table_format import TableFormat
from qstudy.core.limits import MAX_TEXT_CELLS
from qstudy.core.wording import counted
from qstudy.data.cells import Cells, Rows, as_mask
from qstudy.data.numbers import is_text
from qstudy.data.spelling import name_key
from qstudy.errors import QStudyError, TooLargeError

FIRST_LINES = 100  # in which a header is sought
_SUMMARY = r"((grand |sub)?totals?|sum|summe|gesamt|mean|average):?"


class Hints(NamedTuple):
    """What the caller knows of a table."""

    named: Sequence[str | int] = ()  # some of its columns; the first is sought in the header
    keeps_all_rows: bool = False  # also those of separators alone, and a last one of totals
    asks: bool = True  # if it is unclear whether there is a header; otherwise there is none

    @property
    def header_name(self) -> str | None:
        """A name that only a header can give, unlike a small number, which may be a position."""
        return next((name_key(own) for own in self.named if not str(own).isdigit()), None)


class Lines:
    """Lists of cells, of any lengths. A quoted cell may have made one of several lines."""

    def __init__(self, pieces: Iterable[pa.Array]) -> None:
        widths, cells = [], []
        for lists in pieces:
            widths.append(pc.list_value_length(lists).to_numpy())
            cells.append(pc.utf8_trim_whitespace(lists.flatten()))
        self.widths = np.concatenate(widths)
        self.starts = np.cumsum(self.widths) - self.widths
        self.numbers = np.arange(1, len(self.widths) + 1)  # in the file
        # The last cell is empty, and stands for those that a line lacks.
        self.cells = pa.concat_arrays([*cells, pa.array([""], pa.large_string())])
        self.is_filled = as_mask(pc.not_equal(self.cells, ""))
        sums = (
            np.add.reduceat(self.is_filled, self.starts, dtype=np.int32) if len(self.widths) else 0
        )
        self.filled = np.where(self.widths > 0, sums, 0)

    def __getitem__(self, line: int) -> list[str]:
        return self.cells.slice(self.starts[line], self.widths[line]).to_pylist()

    def places(self, lines: Rows, width: int) -> NDArray[np.intp]:
        places = self.starts[lines, None] + np.arange(width)
        if (self.widths[lines] < width).any():
            places[np.arange(width) >= self.widths[lines, None]] = len(self.cells) - 1
        return places

    def name(self, lines: Rows) -> str:
        shown = ", ".join(map(str, self.numbers[lines[:8]]))
        others = f" and {len(lines) - 8:,} more" if len(lines) > 8 else ""
        return f"line {shown}" if len(lines) == 1 else f"lines {shown}{others}"


def table_of(lines: Lines, settings: TableFormat, hints: Hints, separator: str | None) -> Cells:
    used, notes = np.flatnonzero(lines.filled), list[str]()
    if not len(used):
        raise QStudyError("it has no rows")
    first, has_header = _first_line(lines, used, settings, hints)
    if len(titles := used[used < first]):
        notes.append(f"Left out, as a title or notes above the table: {lines.name(titles)}.")
    header = lines[first] if has_header else None
    if hints.keeps_all_rows:
        used = np.flatnonzero((lines.filled > 0) | (lines.widths == lines.widths[used[-1]]))
    body = used[used >= first + has_header]
    if len(body):
        is_remark = _is_remark(lines, body, header)
        if not hints.keeps_all_rows:
            is_remark[_end_of_rows(lines, body, is_remark) :] = True
            is_remark[0] |= has_header and _holds_units(lines, body[0], body[1:20])
        if is_remark.any():
            where = lines.name(body[is_remark])
            notes.append(f"Left out, as a comment, units, a total or a second header: {where}.")
        body = body[~is_remark]
    if not len(body):
        raise QStudyError("it has no rows")
    if header is not None:
        header = _fitted_header(lines, body, header)
    width = _commonest(lines.widths[body]) if header is None else len(header)
    require_few_cells(len(body) * width, MAX_TEXT_CELLS)
    body = _even_rows(lines, body, width, settings, notes)
    places = lines.places(body, width)
    is_kept = lines.is_filled[places].any(axis=0)
    if header is None:
        names = [str(place) for place in range(is_kept.sum())]
    else:
        is_kept |= np.array(header) != ""
        if not header[first_column := int(is_kept.argmax())]:  # as pandas and R write row names
            is_kept[first_column] = False
            notes.append("Left out, as row names: the first column, which has no name.")
        names = [header[place] or f"unnamed {place}" for place in np.flatnonzero(is_kept)]
    if not is_kept.all():
        places = places[:, is_kept]
    return Cells(names, lines.cells, places, separator=separator, notes=notes)


def require_few_cells(count: int, most: int) -> None:
    if count > most:
        raise TooLargeError(f"its {count:,} cells are past the limit of {most:,} for this format")


def has_header_name(lines: Lines, hints: Hints) -> bool:
    return _line_naming(lines, np.flatnonzero(lines.filled), hints.header_name) is not None


def _commonest(counts: NDArray[np.intp]) -> int:
    """Of equally common counts, the largest."""
    tally = np.bincount(counts)
    return len(tally) - 1 - int(tally[::-1].argmax())


def _line_naming(lines: Lines, used: Rows, name: str | None) -> int | None:
    """The fullest of the first lines that has this cell. A line of notes may have it too."""
    best, usual = None, _commonest(lines.filled[used]) if len(used) else 0
    for line in used[:FIRST_LINES] if name else ():
        is_fuller = best is None or (
            lines.filled[line] > lines.filled[best] and _is_words(lines, line)
        )
        if is_fuller and name in {name_key(cell).removeprefix("# ") for cell in lines[line]}:
            best = int(line)
            if lines.filled[line] >= min(usual, max(3, usual // 2)):
                break
    return best


def _first_line(lines: Lines, used: Rows, settings: TableFormat, hints: Hints) -> tuple[int, bool]:
    """The table's first line, and whether it is a header."""
    usual, width = _commonest(lines.filled[used]), _commonest(lines.widths[used])
    name = hints.header_name or next(
        (str(own) for own in hints.named if str(own).isdigit() and int(own) > width), None
    )
    if settings.header is not False and (line := _line_naming(lines, used, name)) is not None:
        return line, True
    for first in map(int, used):
        cells = [cell for cell in lines[first] if cell]
        is_short = len(cells) == 1 < usual or lines.widths[first] < width
        has_words = is_text(pa.array(cells, pa.large_string()))
        names_all_but_one = lines.widths[first] == width - 1 > 1 and has_words.all()  # as R does
        is_next_words = first < used[-1] and _is_words(lines, used[used > first][0])
        if not (is_short and has_words[0]) or (names_all_but_one and not is_next_words):
            break
    if settings.header is not None:
        return first, settings.header
    below = used[used > first][:FIRST_LINES]
    if hints.header_name:  # a name that it lacks, so the error lists those that it has
        return first, _is_words(lines, first) or _heads_numbers(lines, first, below)
    return first, _is_header(lines, first, below, hints)


def _is_words(lines: Lines, line: int) -> bool:
    return bool(is_text(pa.array(filter(None, lines[line]), pa.large_string())).all())


def _is_header(lines: Lines, first: int, below: Rows, hints: Hints) -> bool:
    row = lines[first]
    names = [cell for cell in row if cell]
    is_counting = len(names) > 1 and names == [*map(str, range(len(names)))]
    if _is_words(lines, first):  # a header, or a row of a table that has only categories
        recurs = _recurring(lines, first, below)
        return 2 * int(recurs.sum()) <= len(names) or not all(
            _is_words(lines, own) for own in below
        )
    if is_counting and not row[0]:
        return True
    if hints.asks and (is_counting or _heads_numbers(lines, first, below)):
        raise QStudyError(
            f"its first row, {names[:4]}, may be a header; set `header` to true or false"
        )
    return False


def _is_remark(lines: Lines, body: Rows, header: list[str] | None) -> NDArray[np.bool_]:
    """Comments, and the header where it recurs in files that were joined."""
    firsts = lines.cells.take(lines.starts[body])
    width = _commonest(lines.widths[body])
    is_remark = as_mask(pc.starts_with(firsts, "#")) & (lines.widths[body] != width)
    if header and len(header) > 1:
        alike = np.flatnonzero(as_mask(pc.equal(firsts, header[0])))
        cells = lines.cells.take(lines.places(body[alike], len(header)).ravel())
        rows = cells.to_numpy(zero_copy_only=False).reshape(len(alike), len(header))
        is_remark[alike] |= (rows == np.array(header, object)).all(axis=1) & _has_words(header)
    return is_remark


def _holds_units(lines: Lines, line: int, below: Rows) -> bool:
    """Whether it has words alone, some above numbers, and none that recurs in its column."""
    if not len(below) or not _is_words(lines, line):
        return False
    recurs = _recurring(lines, line, below) & (np.array(lines[line]) != "")
    return not recurs.any() and _heads_numbers(lines, line, below)


def _recurring(lines: Lines, line: int, below: Rows) -> NDArray[np.bool_]:
    """Which cells of a line are found again below."""
    places = lines.places(below, lines.widths[line])
    cells = lines.cells.take(places.ravel()).to_numpy(zero_copy_only=False)
    return (cells.reshape(places.shape) == np.array(lines[line], object)).any(axis=0)


def _heads_numbers(lines: Lines, line: int, below: Rows) -> bool:
    """Whether one of a line's words stands above a column that has none."""
    is_word = is_text(pa.array(lines[line], pa.large_string()))
    places = lines.places(below, len(is_word))[:, is_word]
    return not is_text(lines.cells.take(places.ravel())).reshape(places.shape).any(axis=0).all()


def _has_words(row: list[str]) -> bool:
    return bool(is_text(pa.array(row, pa.large_string())).any())


def _end_of_rows(lines: Lines, body: Rows, is_remark: NDArray[np.bool_]) -> int:
    """How many lines come before the notes and totals that may end a table."""
    width = _commonest(lines.widths[body])
    for place in range(len(body) - 1, 0, -1):
        row = lines[body[place]]
        filled = [cell for cell in row if cell]
        is_note = len(row) == 1 < width and " " in row[0] and _has_words(row)
        is_total = any(  # and not one of the column's categories
            lines.cells.take(lines.starts[body[:place]] + column).index(cell).as_py() < 0
            for column, cell in enumerate(row)
            if re.fullmatch(_SUMMARY, cell.lower())
            and (cell == filled[0] or cell.lower().startswith("total"))
        )
        if not (is_note or is_total or is_remark[place]):
            return place + 1
    return 1


def _fitted_header(lines: Lines, body: Rows, header: list[str]) -> list[str]:
    """With a name, perhaps empty, for each cell of a row."""
    width = _commonest(lines.widths[body])
    if header[0] == "#" and len(header) == width + 1:  # as NumPy writes it
        header = header[1:]
    header = [header[0].removeprefix("# "), *header[1:]]
    if width == len(header) + 1 and (lines.widths[body] == width).all():
        firsts = lines.cells.take(lines.starts[body])
        has_last = lines.is_filled[lines.starts[body] + width - 1].any()
        if has_last and len(firsts.unique()) == len(body):  # R gives its row names no heading
            return ["", *header]
    while len(header) > width and not header[-1]:
        header.pop()
    return header


def _even_rows(
    lines: Lines, body: Rows, width: int, settings: TableFormat, notes: list[str]
) -> Rows:
    widths, usual = lines.widths[body], _commonest(lines.widths[body])
    # Where lines end in a separator, a short one has as many cells as the header.
    ends_empty = ~lines.is_filled[lines.starts[body] + widths - 1]
    is_short = (widths < width) | ((widths < usual) & ends_empty)
    is_long = widths > width
    if is_long.any():
        is_long &= lines.is_filled[lines.places(body, width)].sum(axis=1) < lines.filled[body]
    if settings.uneven_rows == "pad":
        if is_short.any():
            notes.append(f"The last cells are taken as missing in {lines.name(body[is_short])}.")
        is_short[:] = False
    if not len(uneven := body[is_short | is_long]):
        return body
    if settings.uneven_rows == "skip" and len(uneven) < len(body):
        notes.append(f"Left out, for too few or too many cells: {lines.name(uneven)}.")
        return body[~(is_short | is_long)]
    others = f"; see also {lines.name(uneven[1:])}" if len(uneven) > 1 else ""
    padding = "" if is_long.any() else ", or to `pad` if it is the last cells that are missing"
    raise QStudyError(
        f"{lines.name(uneven[:1])} has {counted(lines.widths[uneven[0]], 'cell')}, and the table "
        f"has {counted(width, 'column')}{others}. Mend the file, or set `uneven_rows` to `skip`"
        f"{padding}"
    )
