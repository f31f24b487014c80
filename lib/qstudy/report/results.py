"""A study's result tables, in their files."""

import json
import re
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from qstudy.core.files import StrPath, atomic
from qstudy.core.records import read_audit_entries

SETTINGS = ["qubits", "layers"]
FEATURE_SETTINGS = ["scaling", "whiten"]  # columns only where a study sweeps them

# The column `name` holds users' text. A quote keeps a spreadsheet from taking it for a formula.
_FORMULA = r"'*[=+\-@\t\r](?![\d.]*$)"


class Pair(NamedTuple):
    a: str
    b: str
    is_control: bool = False  # b is a control of a


def settings_in(table: pd.DataFrame) -> list[str]:
    return [name for name in (*SETTINGS, *FEATURE_SETTINGS, "dataset") if name in table]


def read_table(path: StrPath) -> pd.DataFrame:
    # Only an empty cell is missing: a model may be called NA or None.
    names = dict.fromkeys(("model", "model_a", "model_b", "name", "job_id", "dataset", "note"), str)
    table = pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""], low_memory=False)
    return _with_names(table, rf"^'(?={_FORMULA})", "")


def _with_names(table: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    if "name" not in table:
        return table
    return table.assign(
        name=table["name"].astype("str").str.replace(re.compile(pattern), replacement, regex=True)
    )


def write_table(path: StrPath, table: pd.DataFrame) -> None:
    with atomic(path) as draft:
        if draft.suffix == ".parquet":
            table.to_parquet(draft, index=False)
        else:
            _with_names(table, f"^(?={_FORMULA})", "'").to_csv(draft, index=False)


def _csv(name: str) -> cached_property[pd.DataFrame]:
    return cached_property(lambda results: results.table(name))


class Results:
    """The tables in a study's folder, each read when it is first needed."""

    runs = _csv("runs")
    summary = _csv("summary")
    comparisons = _csv("comparisons")
    history = _csv("history")
    predictions = _csv("predictions")
    tuning = _csv("tuning")
    changes = _csv("changes")
    outputs = _csv("outputs")
    fits = _csv("fits")
    jobs = _csv("jobs")

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)

    def table(self, name: str) -> pd.DataFrame:
        return read_table(self.folder / f"{name}.csv")

    def of_study(self, name: str) -> "Results":
        return Results(self.folder.with_name(name))

    @cached_property
    def settings(self) -> dict[str, Any]:
        return json.loads((self.folder / "settings.json").read_bytes())

    @property
    def listed(self) -> list[str]:
        """The models that the study names, without their controls."""
        study = self.settings["study"]
        return study.get("models") or study.get("methods") or study["circuits"]

    @property
    def controls(self) -> dict[str, list[str]]:
        return self.settings.get("controls", {})

    @property
    def pairs(self) -> list[Pair]:
        """The listed models with each other, and each circuit with its controls."""
        checks = [Pair(model, other, True) for model, own in self.controls.items() for other in own]
        taken = {frozenset(pair[:2]) for pair in checks}
        return [Pair(*two) for two in combinations(self.listed, 2) if {*two} not in taken] + checks

    @cached_property
    def classes(self) -> list[str]:
        return list(self.table("classes")["name"])

    @cached_property
    def accuracy(self) -> pd.DataFrame:
        """The rows of `summary` for the test accuracy."""
        return self.summary[self.summary["metric"] == "test_accuracy"]

    @cached_property
    def draws(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "draws.parquet")

    @cached_property
    def audits(self) -> list[dict[str, Any]]:
        return read_audit_entries(self.folder / "audit.json")
