"""Gathers the records of runs into long tables."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from qstudy.report.results import FEATURE_SETTINGS, SETTINGS

RUN_KEYS = ["model", "seed", *SETTINGS, *FEATURE_SETTINGS, "dataset"]
Record = Mapping[str, Any]


def _metrics(record: Record) -> Any:
    names, errors = list(record["metrics"]), record.get("standard_errors", {})
    return {
        "metric": names,
        "value": np.array([record["metrics"][name] for name in names], float),
        "standard_error": np.array([errors.get(name) for name in names], float),
    }


def _draws(record: Record) -> Any:
    draws = record.get("draws", {})
    lengths = [len(values) for values in draws.values()]
    return {
        "metric": pd.array([*draws], "str").repeat(np.array(lengths, int)),
        "draw": np.concatenate([np.arange(length) for length in [0, *lengths]]),
        "value": np.concatenate([(), *draws.values()]),
    }


_COLUMNS: dict[str, Callable[[Record], Any]] = {
    "runs": _metrics,
    "draws": _draws,
    "history": lambda record: record.get("history"),
    "predictions": lambda record: record.get("test"),
    "tuning": lambda record: record.get("tuning"),
    "outputs": lambda record: record["outputs"],
    "embeddings": lambda record: record["embeddings"],
    "paths": lambda record: record.get("paths"),
    "scan": lambda record: record.get("scan"),
    "notes": lambda record: {"note": record["notes"]},
    "jobs": lambda record: record["jobs"],
}


def collect(tables: Iterable[str], records: Iterable[Record]) -> dict[str, pd.DataFrame]:
    """Each of `tables` is classes, or a key of `_COLUMNS`."""
    parts: dict[str, list[pd.DataFrame]] = {table: [] for table in tables}
    for record in records:
        run = {key: record["run"][key] for key in RUN_KEYS if key in record["run"]}
        for table, found in parts.items():
            if table == "classes":
                if not found:
                    found.append(pd.DataFrame(enumerate(record[table]), columns=["label", "name"]))
            elif columns := _COLUMNS[table](record):
                own = pd.DataFrame(columns, dtype=object if table == "tuning" else None)
                found.append(own.assign(**run)[[*run, *own]])
    empty = pd.DataFrame(columns=[*run])
    return {table: pd.concat(own or [empty], ignore_index=True) for table, own in parts.items()}
