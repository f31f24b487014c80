"""The one reader of users' tables. Nothing here unpickles or runs a file."""

import bz2
import gzip
import json
import lzma
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet
from python_calamine import CalamineWorkbook

from qstudy.config.table_format import TableFormat
from qstudy.core.decoding import decode
from qstudy.core.files import StrPath
from qstudy.core.limits import MAX_TABLE_BYTES, MAX_TABLE_CELLS, MAX_TEXT_CELLS
from qstudy.data.array_files import in_memory, named_arrays
from qstudy.data.cells import Cells, cell_text
from qstudy.data.delimited import read_arff, read_delimited
from qstudy.data.formats.parts import reading
from qstudy.data.layout import Hints, Lines, has_header_name, require_few_cells, table_of
from qstudy.errors import QStudyError, TooLargeError

_UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TOO_LARGE = f"it is past the limit of {MAX_TABLE_BYTES >> 30} GiB for a table"


def read_table(
    path: StrPath, settings: TableFormat | None = None, hints: Hints | None = None
) -> Cells:
    """The table in a file of any format that docs/own-data.md lists."""
    if not (file := Path(path)).is_file():
        raise QStudyError(f"no file {file}")
    with reading(file):
        try:
            found = _read(file, settings or TableFormat(), hints or Hints())
            table = Cells.of_frame(found) if isinstance(found, pd.DataFrame) else found
            if not len(table) or not table.names:
                raise QStudyError("it has no rows")
        except QStudyError as error:
            raise type(error)(f"{file}: {error}") from None
    return table


def _read(file: Path, settings: TableFormat, hints: Hints) -> Cells | pd.DataFrame:
    if file.stat().st_size > MAX_TABLE_BYTES:
        raise TooLargeError(_TOO_LARGE)
    match file.suffix.lower():
        case ".xlsx" | ".xlsm" | ".xlsb" | ".xls" | ".ods":
            return _workbook(file, settings, hints)
        case ".parquet" | ".pq":
            size = parquet.read_metadata(file)
            require_few_cells(size.num_rows * size.num_columns, MAX_TEXT_CELLS)
            return pd.read_parquet(file)
        case ".feather":
            return pd.read_feather(file)
        case ".npy":
            return _of_array(np.load(file, mmap_mode="r", allow_pickle=False))
        case ".npz" | ".mat":
            with named_arrays(file) as arrays:
                return _of_array(arrays[_one_of([*arrays], settings.table)])
        case ".h5" | ".hdf" | ".hdf5":
            return _hdf5(file, settings.table)
        case ".sqlite" | ".sqlite3" | ".db" | ".sql":
            return _sqlite(file, settings.table)
        case ".pkl" | ".pickle":
            raise QStudyError("a pickle can run code; save the array with numpy.save instead")
    suffix, text = _text(file)
    match suffix:
        case ".json":
            return _of_json(json.loads(text))
        case ".jsonl" | ".ndjson":
            return _of_json([*map(json.loads, filter(str.strip, text.split("\n")))])
        case ".arff":
            return read_arff(text, settings)
    if "\0" in text[:1000]:
        raise QStudyError(
            "it has NUL bytes; expected text, or .xlsx, .json, .parquet, .npy, .mat, .h5 or .sqlite"
        )
    return read_delimited(text, settings, hints)


def _text(file: Path) -> tuple[str, str]:
    """Its suffix and its text, once it is unpacked."""
    suffix = file.suffix.lower()
    stream: IO[bytes]
    if suffix == ".zip":
        archive = ZipFile(BytesIO(file.read_bytes()))
        names = [own for own in archive.namelist() if not re.search(r"/$|(^|/)\.", own)]
        if len(names) != 1:
            raise QStudyError(f"expected one file in the archive, got {len(names)}; unpack it")
        name, stream = names[0], archive.open(names[0])
    elif suffix in _UNPACKERS:
        name, stream = file.stem, _UNPACKERS[suffix](file)
    else:
        return suffix, decode(file.read_bytes())
    with stream:
        content = stream.read(MAX_TABLE_BYTES + 1)
    if len(content) > MAX_TABLE_BYTES:
        raise TooLargeError(_TOO_LARGE)
    return Path(name).suffix.lower(), decode(content)


def _one_of(names: Sequence[str], wanted: str | None) -> str:
    found = [name for name in names if wanted is None or name.lower() == wanted.lower()]
    if len(found) != 1:
        raise QStudyError(f"set `table` to one of its tables: {', '.join(names) or 'it has none'}")
    return found[0]


def _workbook(file: Path, settings: TableFormat, hints: Hints) -> Cells:
    """Of several sheets, the one that is named, or else the only one with the named column."""
    with CalamineWorkbook.from_filelike(BytesIO(file.read_bytes())) as book:
        names = [_one_of(book.sheet_names, settings.table)] if settings.table else book.sheet_names
        has_merges = file.suffix.lower() != ".ods"  # calamine cannot find them in OpenDocument
        sheets = {name: _lines_of(book, name, has_merges) for name in names}
    filled = [name for name, lines in sheets.items() if lines.filled.any()] or names[:1]
    likely = [name for name in filled if has_header_name(sheets[name], hints)] or filled
    table = table_of(sheets[_one_of(likely, None)], settings, hints, None)
    if len(filled) > 1:
        table.notes.append(f"The rows are those of the sheet {likely[0]!r}.")
    return table


def _lines_of(book: CalamineWorkbook, name: str, has_merges: bool) -> Lines:
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
    require_few_cells(sheet.height * sheet.width, MAX_TABLE_CELLS)
    rows = [[*map(cell_text, row)] for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, right) in (sheet.merged_cell_ranges or ()) if has_merges else ():
        # A label that is merged down several rows stands for each, unless it heads the column.
        if left == right and left < len(rows[0]) and any(row[left] for row in rows[:top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return Lines([pa.array(rows, pa.large_list(pa.large_string()))])


def _of_json(content: Any) -> pd.DataFrame:
    rows = content.get("data") if isinstance(content, dict) else None
    if isinstance(rows, list) and all(isinstance(row, list | dict) for row in rows):
        return pd.DataFrame(rows, columns=content.get("columns"))  # pandas' `split` and `table`
    if isinstance(content, list) and all(isinstance(row, dict) for row in content):
        return pd.json_normalize(content)
    return pd.DataFrame(content)


def _of_array(array: Any) -> pd.DataFrame:
    if array.ndim not in (1, 2):
        raise QStudyError(f"expected one or two axes, got the shape {array.shape}")
    return pd.DataFrame(in_memory(array))


def _hdf5(file: Path, table: str | None) -> pd.DataFrame:
    with h5py.File(file, "r", locking=False) as content:
        # In the order of their numbers, where HDF5 would put row 10 before row 2.
        names = sorted(content, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))
        entries = [content[name] for name in names]
        if table is None and entries[1:] and all(getattr(one, "ndim", 0) == 1 for one in entries):
            return pd.concat([_of_array(one).T for one in entries])  # a row each
        entry = content[_one_of(names, table)]
        if isinstance(entry, h5py.Dataset):
            return _of_array(entry)
        # pandas' own reader unpickles attributes, so its layouts are read here.
        if "table" in entry:
            blocks = [name for name in entry["table"].dtype.names if name != "index"]
            return pd.DataFrame(np.column_stack([entry["table"][name] for name in blocks]))
        parts = []
        for number in range(entry.attrs["nblocks"]):
            if (values := entry[f"block{number}_values"]).dtype.kind not in "biuf":
                raise QStudyError("pandas pickled its text columns; save it as Parquet or CSV")
            parts.append(
                _of_array(values).set_axis(entry[f"block{number}_items"][()].astype(str), axis=1)
            )
        return pd.concat(parts, axis=1)[entry["axis0"][()].astype(str)]


def _sqlite(file: Path, table: str | None) -> pd.DataFrame:
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as database:
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
        name = _one_of([name for (name,) in database.execute(query)], table).replace('"', '""')
        return pd.read_sql_query(f'SELECT * FROM "{name}"', database)
