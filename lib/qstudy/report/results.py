"""A study's result tables, in their files."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from qstudy.files import StrPath, atomic
from qstudy.records import read_audit_entries

SETTINGS = ["qubits", "layers"]


def read_table(path: StrPath) -> pd.DataFrame:
    # Only an empty cell is missing: a model may be called NA or None.
    names = dict.fromkeys(("model", "model_a", "model_b"), str)
    return pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""])


def write_table(path: StrPath, table: pd.DataFrame) -> None:
    with atomic(path) as draft:
        if draft.suffix == ".parquet":
            table.to_parquet(draft, index=False)
        else:
            table.to_csv(draft, index=False)


class Results:
    """The tables in a study's folder, each read when it is first needed."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)

    @cached_property
    def runs(self) -> pd.DataFrame:
        return read_table(self.folder / "runs.csv")

    @cached_property
    def summary(self) -> pd.DataFrame:
        return read_table(self.folder / "summary.csv")

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return read_table(self.folder / "comparisons.csv")

    @cached_property
    def history(self) -> pd.DataFrame:
        return read_table(self.folder / "history.csv")

    @cached_property
    def draws(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "draws.parquet")

    @cached_property
    def audits(self) -> list[dict[str, Any]]:
        return read_audit_entries(self.folder / "audit.json")
