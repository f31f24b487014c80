"""Tables in text files, with any separator."""

import csv
from collections import Counter
from collections.abc import Container
from contextlib import suppress
from io import StringIO
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow

from qstudy.data.cells import Header, frame_of_cells

LARGE_TEXT, FIRST_ROWS = 200_000, 20


def read_delimited(file: Path, header: Header, as_text: Container[str]) -> pd.DataFrame:
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start} is not utf-8; save it as CSV UTF-8") from None
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
    lines = [line for line in text[:100_000].splitlines(keepends=True) if line.strip()]
    # A comma comes last, since beside the others it may be a decimal mark.
    for separator in "\t;,":
        widths = Counter(min(2, len(row)) for row in csv.reader(lines, delimiter=separator))
        if widths[2] > widths[1]:
            if len(text) > LARGE_TEXT and f'{separator} "' not in text:
                with suppress(ValueError):
                    return _plain(file, separator, header, as_text)
            rows = list(csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True))
            return frame_of_cells(rows, header, separator, as_text)
    rows = [line.split() for line in text.splitlines()]
    is_spaced = all(word[-1].isdigit() or word.lower() == "nan" for row in rows[1:] for word in row)
    rows = rows if is_spaced else list(csv.reader(StringIO(text)))
    return frame_of_cells(rows, header, ",", as_text)


def _plain(file: Path, separator: str, header: Header, as_text: Container[str]) -> pd.DataFrame:
    """The same by Arrow, for a file that goes on as its first rows begin; ValueError otherwise."""
    with file.open(encoding="utf-8-sig") as stream:
        rows = list(islice(csv.reader(stream, delimiter=separator), FIRST_ROWS))
    head = frame_of_cells(rows, header, separator, as_text)
    has_names = isinstance(head.columns[0], str)
    if head.shape != (len(rows) - has_names, len(rows[0])):
        raise ValueError("it has a title, or blank rows or columns")
    types = {
        str(place): pa.float64() if dtype.kind == "f" else pa.large_string()
        for place, dtype in enumerate(head.dtypes)
    }
    frame = arrow.read_csv(
        file,
        arrow.ReadOptions(
            column_names=[*types], skip_rows_after_names=has_names, block_size=1 << 24
        ),
        arrow.ParseOptions(delimiter=separator, newlines_in_values=True),
        arrow.ConvertOptions(column_types=types, null_values=["", "NA", "nan", "NaN", "?"]),
    ).to_pandas()
    for name in frame.select_dtypes("str"):
        cells = frame[name].str.strip().str.replace("\r\n", "\n")
        frame[name] = cells.where(cells != "")
    if frame.isna().all(axis=1).any():
        raise ValueError("it has rows with no value")
    return frame.set_axis(head.columns, axis=1)
