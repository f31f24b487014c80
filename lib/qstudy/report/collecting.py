"""Gathers the records of runs into long tables."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qstudy.core.files import StrPath
from qstudy.core.records import read_record
from qstudy.report import Record


def read_run(path: StrPath) -> Record:
    """A record with its `folder`, and with its long lists as arrays, which take less memory."""
    record: dict[str, Any] = read_record(path) | {"folder": Path(path).parent}
    for section in record.keys() & {"test", "draws"}:
        record[section] = {name: np.array(values) for name, values in record[section].items()}
    return record


def stacked(
    records: Sequence[Record], section_of: Callable[[Record], Any], dtype: type | None = None
) -> pd.DataFrame:
    """Each record's section, as rows or as columns, behind all the columns of its run."""
    runs = pd.DataFrame([record["run"] for record in records])
    runs = runs[list(dict.fromkeys(["model", "seed", *runs]))]
    parts = {
        place: pd.DataFrame(section, dtype=dtype)
        for place, section in enumerate(map(section_of, records))
        if section
    }
    if not parts:
        return runs[:0]
    places = np.repeat(list(parts), [len(part) for part in parts.values()])
    own = pd.concat(parts.values(), ignore_index=True)
    own = own.rename(columns={name: f"own_{name}" for name in runs})  # such as a tuned `layers`
    return pd.concat([runs.take(places).reset_index(drop=True), own], axis=1)


def _metrics(record: Record) -> dict[str, Any]:
    names, errors = list(record["metrics"]), record.get("standard_errors", {})
    return {
        "metric": names,
        "value": np.array([record["metrics"][name] for name in names], float),
        "standard_error": np.array([errors.get(name) for name in names], float),
    }


def _draws(records: Sequence[Record]) -> pd.DataFrame:
    def columns(record: Record) -> dict[str, Any] | None:
        if not (draws := record.get("draws")):
            return None
        lengths = [len(values) for values in draws.values()]
        return {
            "metric": pd.array([*draws], "str").repeat(lengths),
            "draw": np.concatenate([np.arange(length) for length in lengths]),
            "value": np.concatenate([*draws.values()]).astype(float),
        }

    table = stacked(records, columns)
    return table if len(table) else table.assign(metric="", draw=0, value=0.0)


def section_table(name: str, records: Sequence[Record]) -> pd.DataFrame:
    """`runs` has the metrics; any other table is the records' section of that name."""
    if name == "draws":
        return _draws(records)
    return stacked(records, _metrics if name == "runs" else lambda record: record.get(name))
