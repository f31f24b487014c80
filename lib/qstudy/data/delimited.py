"""Splits a text file into cells: CSV with any separator, aligned columns, and ARFF."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from qstudy.config.table_format import TableFormat
from qstudy.data.cells import Cells
from qstudy.data.layout import FIRST_LINES, Hints, Lines, table_of
from qstudy.data.numbers import is_text
from qstudy.data.spelling import name_key
from qstudy.errors import QStudyError

SEPARATORS = "\t;|,"  # a comma comes last, since beside the others it may be a decimal mark
_LISTS = pa.large_list(pa.large_string())
_SAMPLE_CHARACTERS, _CHARACTERS_AT_ONCE = 50_000, 4_000_000


def read_delimited(text: str, settings: TableFormat, hints: Hints) -> Cells:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text) + 1, 2**31 - 1)))
    separator = settings.separator
    if declared := re.match(r'"?sep=(.)"?(?=\n)', text):  # for Excel
        text, separator = text[declared.end() :], separator or declared[1]
    separator = separator or _separator(next(_pieces(text)).split("\n"), hints)
    if '"' in text or separator == " ":
        lines = text.removesuffix("\n").split("\n")
        if separator == " ":
            lines = [line.replace("\t", " ").strip() for line in lines]
        return table_of(_split_quoted(lines, separator), settings, hints, separator)
    pieces = (pa.array(piece.split("\n"), pa.large_string()) for piece in _pieces(text))
    split = Lines(pc.split_pattern(piece, separator) for piece in pieces)
    return table_of(split, settings, hints, separator)


def _pieces(text: str) -> Iterator[str]:
    """Whole lines, a few million characters at a time."""
    start, end = 0, len(text) - text.endswith("\n")
    while (cut := text.find("\n", start + _CHARACTERS_AT_ONCE, end)) >= 0:
        yield text[start:cut]
        start = cut + 1
    yield text[start:end]


def _separator(lines: Sequence[str], hints: Hints) -> str:
    """The one that shows the named column, and gives most lines the same number of cells."""
    sample = [f"{line}\n" for line in islice(filter(str.strip, lines), 2 * FIRST_LINES)]
    del sample[max(5, int(np.searchsorted(np.cumsum([*map(len, sample)]), _SAMPLE_CHARACTERS))) :]

    def fit(separator: str) -> tuple[bool, int]:
        own = [line.replace("\t", " ").strip() for line in sample] if separator == " " else sample
        rows = [row for row in _reader(own, separator) if len(row) > 1]
        name = hints.header_name
        has_name = name is not None and any(
            name in map(name_key, row) for row in rows if name in name_key(" ".join(row))
        )
        return has_name, max(Counter(map(len, rows)).values(), default=0)

    fits = {own: fit(own) for own in SEPARATORS if any(own in line for line in sample)}
    best = max(fits, key=fits.__getitem__, default=",")
    has_name, even = fits.get(best, (False, 0))
    if (has_name or 2 * even > len(sample)) and (best != "\t" or even == len(sample)):
        return best
    # Spaces are also found within cells, so they must do better, and fit nearly every line.
    spaced = fit(" ")
    is_regular = spaced[0] or spaced[1] >= 0.8 * sum(not line.startswith("#") for line in sample)
    is_one_column = hints.header_name in {*map(name_key, sample)}
    if spaced > (has_name, even) and is_regular and not is_one_column:
        return " "
    return best if has_name or 2 * even > len(sample) else ","


def _reader(lines: Iterable[str], separator: str, **rules: int) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **rules)  # type: ignore[arg-type]


def _split_quoted(lines: list[str], separator: str) -> Lines:
    records, numbers = _records(lines, separator), list[int]()
    rows_at_once = 1 + _SAMPLE_CHARACTERS * len(lines) // (1 + sum(map(len, lines)))

    def pieces() -> Iterator[pa.Array]:
        while piece := list(islice(records, rows_at_once)):
            numbers.extend(number for number, _ in piece)
            yield pa.array([row for _, row in piece], _LISTS)

    split = Lines(pieces())
    split.numbers = np.array(numbers)
    _refuse_swallowed_rows(lines, separator, split)
    return split


def _records(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of its first line. A quote that is never closed is a character."""
    start = 0
    while start < len(lines):
        first = start
        reader = _reader((f"{lines[line]}\n" for line in range(first, len(lines))), separator)
        for row in reader:
            end = first + reader.line_num
            may_be_open = end > start + 1 or end == len(lines)
            if may_be_open and not _is_well_quoted(lines[start:end], separator):
                yield start + 1, _unquoted(lines[start], separator)
                start += 1
                break
            yield start + 1, row
            start = end


def _is_well_quoted(lines: list[str], separator: str) -> bool:
    try:
        next(_reader([f"{line.rstrip()}\n" for line in lines], separator, strict=True))
    except csv.Error:
        return False
    return True


def _unquoted(line: str, separator: str) -> list[str]:
    cells: list[str] = next(_reader([line], separator, quoting=csv.QUOTE_NONE), [])
    return [re.sub(r'^"(?:(.*)"|(\S*))$', r"\1\2", cell) for cell in cells]


def _refuse_swallowed_rows(lines: list[str], separator: str, split: Lines) -> None:
    """Two stray quotes make one valid cell of all between them, but its lines look like rows."""
    spans = np.diff(split.numbers, append=len(lines) + 1)
    whole = np.flatnonzero(spans == 1)[: 2 * FIRST_LINES]
    known = {(column, cell) for line in whole for column, cell in enumerate(split[line])}
    for record in np.flatnonzero(spans > 1):
        start, width = int(split.numbers[record]) - 1, int(split.widths[record])
        own = lines[start : start + int(spans[record])]
        rows = [_unquoted(line, separator) for line in own if line]
        if width < 2 or 2 * sum(len(row) == width for row in rows) <= max(2, len(rows)):
            continue
        for column in range(width):
            cells = [row[column] for row in rows if len(row) == width]
            is_number = ~is_text(pa.array(cells, pa.large_string()))
            if all(cells) and (is_number | [(column, cell) in known for cell in cells]).all():
                raise QStudyError(
                    f"a quote opens in line {start + 1} and closes in line {start + spans[record]}"
                    ", which would make one cell of the rows between. Remove the two quotes"
                )


def read_arff(text: str, settings: TableFormat) -> Cells:
    """SciPy's reader takes no string attribute and no letter outside ASCII, so ours is used."""
    lines = [line.strip() for line in text.splitlines()]
    start = next((n for n, line in enumerate(lines, 1) if line.lower().startswith("@data")), 0)
    pattern = r"""(?im)^@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\{?)"""
    attributes = re.findall(pattern, "\n".join(lines[:start]))
    if not attributes or any(line.startswith("{") for line in lines[start:]):
        raise QStudyError("expected @attribute lines, then @data with rows that are not sparse")
    names = ["".join(attribute[:3]) for attribute in attributes]
    body = ["" if line.startswith("%") else line for line in lines[start:]]
    quote = '"' if any(re.search(r'(^|,)\s*"', line) for line in body) else "'"
    rows = [*csv.reader(body, quotechar=quote, escapechar="\\", skipinitialspace=True)]
    split = Lines([pa.array([names, *rows], _LISTS)])
    split.numbers += start - 1
    table = table_of(split, settings.model_copy(update={"header": True}), Hints(names), ",")
    table.nominal = [name for name, own in zip(names, attributes, strict=True) if own[3]]
    return table
