"""The result files: runs' records, and the CSV tables made from them."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from qstudy.errors import QStudyError
from qstudy.files import StrPath, atomic

RECORD_VERSION = 1
SETTINGS = ["qubits", "layers"]
RUN_KEYS = ["model", "seed", *SETTINGS]


def read_table(path: StrPath) -> pd.DataFrame:
    # Only an empty cell is missing: a model may be called NA or None.
    names = dict.fromkeys(("model", "model_a", "model_b"), str)
    return pd.read_csv(
        path, dtype=names, keep_default_na=False, na_values=[""], float_precision="round_trip"
    )


def write_table(path: StrPath, table: pd.DataFrame) -> None:
    with atomic(path) as draft:
        table.to_csv(draft, index=False)


def read_record(path: StrPath) -> dict[str, Any]:
    record = json.loads(Path(path).read_text(encoding="utf-8"))
    if (version := record.get("format_version")) != RECORD_VERSION:
        raise QStudyError(
            f"{path}: expected a run of format version {RECORD_VERSION}, got {version}"
        )
    return record


def collect(paths: Iterable[StrPath]) -> dict[str, pd.DataFrame]:
    """Long tables of the runs' metrics, epochs and test predictions."""
    parts: dict[str, list[pd.DataFrame]] = {"runs": [], "history": [], "predictions": []}
    for record in map(read_record, paths):
        keys = {key: record["run"][key] for key in RUN_KEYS}
        metrics = {"metric": [*record["metrics"]], "value": [*record["metrics"].values()]}
        for name, columns in zip(parts, (metrics, record["history"], record["test"]), strict=True):
            parts[name].append(pd.DataFrame(keys | columns))
    return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}
