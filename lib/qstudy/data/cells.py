"""From the cells of a text file or a sheet, as people save them, to a table."""

from collections import Counter
from collections.abc import Container
from typing import Literal

import pandas as pd
import pyarrow as pa

from qstudy.core.limits import MAX_TABLE_CELLS

# None asks where it is unclear; "text" then assumes that there is none.
Header = bool | Literal["text"] | None
_NUMBER = r"[+-]?(?:(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))"
_MISSING = "(?i:|nan|na|n/a|#n/a|null|none|[?])"
_NOT_TEXT = [f"(?:{_NUMBER.replace('[.]', mark)}|{_MISSING})" for mark in ("[.]", "[.,]")]


def frame_of_cells(
    rows: list[list[str]], header: Header, separator: str = ",", as_text: Container[str] = ()
) -> pd.DataFrame:
    """Blank rows and columns are dropped, and so are titles: leading texts that fill no row.

    Columns whose name, in lower case, is in `as_text` stay text, so that 007 keeps its form.
    """
    has_decimal_commas = separator != ","

    def numbers(cells: pd.Series) -> pd.Series:
        plain = cells.str.replace(",", ".") if has_decimal_commas else cells
        # Arrow's cast is exact, and several times as fast as pandas' own.
        found = pa.array(plain.where(plain.str.fullmatch(_NUMBER)), pa.large_string())
        return pd.Series(found.cast(pa.float64()).to_numpy(zero_copy_only=False), cells.index)

    def is_text(cells: pd.Series) -> pd.Series:
        return ~cells.str.fullmatch(_NOT_TEXT[has_decimal_commas])

    longest = max(map(len, rows), default=0)
    if len(rows) * longest > MAX_TABLE_CELLS:
        raise ValueError(
            f"{len(rows):,} rows of up to {longest:,} cells are too many for text; save it as "
            "Parquet or .npy"
        )
    padded = [row + [""] * (longest - len(row)) for row in rows]
    cells = pd.DataFrame(padded, dtype=str).fillna("").apply(lambda column: column.str.strip())
    filled = cells != ""
    cells = cells.loc[filled.any(axis=1)]
    if cells.empty:
        return cells
    usual = Counter(filled.loc[cells.index].sum(axis=1)).most_common(1)[0][0]
    width = Counter(len(rows[line]) for line in cells.index).most_common(1)[0][0]

    def is_title(line: int) -> bool:
        is_short = filled.loc[line].sum() == 1 < usual or len(rows[line]) < width
        return is_short and is_text(cells.loc[line][filled.loc[line]]).iloc[0]

    while is_title(cells.index[0]):
        cells = cells.iloc[1:]
    cells = cells.loc[:, filled.loc[cells.index].any()]
    if has_decimal_commas:
        _require_plain_commas(cells.stack(), separator)
    for line in cells.index[(cells.loc[:, width:] != "").any(axis=1)]:
        raise ValueError(f"line {line + 1} has {len(rows[line])} cells, and most have {width}")

    first, body = cells.iloc[0], cells.iloc[1:]
    if header == "text":
        header = bool(is_text(first)[first != ""].all())
    elif header is None:
        header = _has_header(
            first, is_text(first), pd.Series({c: is_text(body[c]).any() for c in body})
        )
    if header:
        cells = body.set_axis(first, axis=1)
        if not first.iloc[0]:  # the row names that pandas and R write
            cells = cells.iloc[:, 1:]
        for name in cells.columns[cells.columns.duplicated()]:
            raise ValueError(f"two columns are named {name!r}")
    else:
        cells = cells.set_axis(range(cells.shape[1]), axis=1)

    def converted(own: pd.Series) -> pd.Series:
        stays = str(own.name).lower() in as_text or is_text(own).any()
        return own.where(own != "") if stays else numbers(own)

    return cells.apply(converted)


def _require_plain_commas(cells: pd.Series, separator: str) -> None:
    """1,250 is unclear if points are used too or if, beside tabs, all such look like thousands."""
    with_commas = cells[cells.str.fullmatch(r"[+-]?\d+,\d+")]
    if len(with_commas) and (
        cells.str.fullmatch(r"[+-]?\d*\.\d+").any()
        or (separator == "\t" and with_commas.str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}").all())
    ):
        raise ValueError(f"the comma in {with_commas.iloc[0]} may mark thousands or decimals")


def _has_header(first: pd.Series, is_text: pd.Series, has_text_below: pd.Series) -> bool:
    names = first[first != ""].tolist()
    is_counting = len(names) > 1 and names == [*map(str, range(len(names)))]
    if is_text[first != ""].all() or (is_counting and not first.iloc[0]):
        return True
    if is_counting or (is_text & ~has_text_below).any():
        raise ValueError(
            f"its first row, {names[:4]}, may be a header; set `header` to true or false"
        )
    return False
