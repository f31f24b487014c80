"""The one reader of users' tables. Nothing here unpickles or runs a file."""

import json
import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qstudy.config.base import nearest
from qstudy.core.files import StrPath
from qstudy.core.limits import MAX_TABLE_BYTES
from qstudy.data.cells import Header, frame_of_cells
from qstudy.data.delimited import read_delimited
from qstudy.data.formats.parts import reading
from qstudy.errors import QStudyError, TooLargeError


def read_table(
    path: StrPath, table: str | None = None, header: Header = None, as_text: Iterable[str] = ()
) -> pd.DataFrame:
    """Rows are numbered from 0, after any header and without blank ones; so are unnamed columns.

    `table` picks a sheet, an SQLite table or an HDF5 entry. The columns `as_text` keep their form.
    """
    file, texts = Path(path), {name.strip().lower() for name in as_text}
    if not file.is_file():
        raise QStudyError(f"no file {file}")
    if file.stat().st_size > MAX_TABLE_BYTES:
        raise TooLargeError(f"{file} is past the limit of {MAX_TABLE_BYTES >> 30} GiB for a table")
    with reading(file):
        match file.suffix.lower():
            case ".csv" | ".tsv" | ".txt":
                frame = read_delimited(file, header, texts)
            case ".xlsx":
                with pd.ExcelFile(file) as book:
                    sheet = pd.read_excel(
                        book,
                        _one_of(book.sheet_names, table),
                        header=None,
                        dtype=object,
                        keep_default_na=False,
                    )
                frame = frame_of_cells(sheet.astype(str).to_numpy().tolist(), header, ",", texts)
            case ".json":
                frame = pd.DataFrame(json.loads(file.read_bytes()))
            case ".jsonl":
                lines = filter(bytes.strip, file.read_bytes().splitlines())
                frame = pd.DataFrame(map(json.loads, lines))
            case ".parquet":
                frame = pd.read_parquet(file)
            case ".npy":
                frame = _of_array(np.load(file, mmap_mode="r", allow_pickle=False))
            case ".h5" | ".hdf" | ".hdf5":
                frame = _hdf5(file, table)
            case ".sqlite" | ".sqlite3" | ".db" | ".sql":
                frame = _sqlite(file, table)
            case ".pkl" | ".pickle":
                raise ValueError("a pickle can run code; save the array with numpy.save instead")
            case _:
                raise ValueError(
                    "expected .csv, .tsv, .xlsx, .json, .parquet, .npy, .h5 or .sqlite"
                )
        if frame.empty:
            raise ValueError("it has no rows")
    return frame.rename(columns=lambda name: str(name).strip()).reset_index(drop=True)


def column(frame: pd.DataFrame, wanted: str | int) -> str:
    """A column's name, from one in any letter case."""
    name = str(wanted).strip()
    found = [own for own in frame if own == name] or [c for c in frame if c.lower() == name.lower()]
    if len(found) != 1:
        problem = "several columns" if found else "no column"
        raise QStudyError(f"{problem} named {name!r}; {nearest(name, frame.columns)}")
    return found[0]


def _one_of(names: Sequence[Any], wanted: str | None) -> Any:
    found = [name for name in names if wanted is None or name.lower() == wanted.lower()]
    if len(found) != 1:
        raise ValueError(f"set `table` to one of its tables: {', '.join(names) or 'it has none'}")
    return found[0]


def _of_array(array: Any) -> pd.DataFrame:
    if array.ndim not in (1, 2):
        raise ValueError(f"expected one or two axes, got the shape {array.shape}")
    if array.size * array.dtype.itemsize > MAX_TABLE_BYTES:
        raise ValueError(f"it is past the limit of {MAX_TABLE_BYTES >> 30} GiB for a table")
    return pd.DataFrame(np.array(array))


def _hdf5(file: Path, table: str | None) -> pd.DataFrame:
    import h5py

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
                raise ValueError("pandas pickled its text columns; save it as Parquet or CSV")
            parts.append(
                _of_array(values).set_axis(entry[f"block{number}_items"][()].astype(str), axis=1)
            )
        return pd.concat(parts, axis=1)[entry["axis0"][()].astype(str)]


def _sqlite(file: Path, table: str | None) -> pd.DataFrame:
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as database:
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
        name = _one_of([name for (name,) in database.execute(query)], table).replace('"', '""')
        return pd.read_sql_query(f'SELECT * FROM "{name}"', database)
