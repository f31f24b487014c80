"""A study's result tables, in their files."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from qstudy.core.files import StrPath, atomic
from qstudy.core.records import read_audit_entries
from qstudy.core.wording import lower_first, model_label, settings_text, upper_first
from qstudy.report.phrases import builtin_phrase

SIZE = ["qubits", "layers"]
REPEATS = ["seed", "fold"]  # every other column that tells runs apart is a setting

_NAMES = ("name", "label_name", "prediction_name")  # users' text
_TEXT = (*_NAMES, "model", "model_a", "model_b", "job_id", "dataset", "train_under", "test_under")
# A quote keeps a spreadsheet from taking such text for a formula.
_FORMULA = r"'*[=+\-@\t\r](?![\d.]*$)"
_OWN_CONTROLS = {"no_entanglement": "without entanglement", "frozen": "with frozen weights"}


class Pair(NamedTuple):
    a: str
    b: str
    is_control: bool = False  # b is a control of a


def at(table: pd.DataFrame, **settings: object) -> pd.DataFrame:
    """The rows with these values."""
    return table[(table[[*settings]] == [*settings.values()]).all(axis=1)] if settings else table


def read_table(path: StrPath) -> pd.DataFrame:
    # Only an empty cell is missing: a model may be called NA or None.
    types = dict.fromkeys([*_TEXT, "note"], pa.string())
    cells = csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True)
    lines = csv.ParseOptions(newlines_in_values=True)
    table = csv.read_csv(path, parse_options=lines, convert_options=cells)
    empty = {field.name: float for field in table.schema if field.type == pa.null()}
    return _with_names(table.to_pandas().astype(empty), rf"^'(?={_FORMULA})", "")


def _with_names(table: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    changes = {}
    for column in table.columns.intersection(_NAMES):
        names = table[column].dropna().unique()
        changed = {name: re.sub(pattern, replacement, str(name)) for name in names}
        changes[column] = {old: new for old, new in changed.items() if old != new}
    return table.replace(changes) if any(changes.values()) else table


def write_table(path: StrPath, table: pd.DataFrame) -> None:
    with atomic(path) as draft:
        if draft.suffix == ".parquet":
            table.to_parquet(draft, index=False)
            return
        table = _with_names(table, f"^(?={_FORMULA})", "'")
        if draft.stem == "predictions":  # millions of numbers, which Arrow writes far faster
            csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), draft)
        else:
            table.to_csv(draft, index=False)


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

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        self._read: dict[str, pd.DataFrame] = {}

    def table(self, name: str) -> pd.DataFrame:
        """`<name>.csv` as a data frame."""
        if name not in self._read:
            self._read[name] = read_table(self.folder / f"{name}.csv")
        return self._read[name]

    def of_study(self, name: str) -> Self:
        """A study that this one reads, under this one's labels."""
        other = type(self)(self.folder.with_name(name))
        other.study["labels"] = other.study.get("labels", {}) | self.study.get("labels", {})
        return other

    @cached_property
    def settings(self) -> dict[str, Any]:
        return json.loads((self.folder / "settings.json").read_bytes())

    @property
    def study(self) -> dict[str, Any]:
        return self.settings["study"]

    @cached_property
    def draws(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "draws.parquet")

    @cached_property
    def audits(self) -> list[dict[str, Any]]:
        return read_audit_entries(self.folder / "audit.json")

    @cached_property
    def details(self) -> pd.DataFrame:
        """What each run says of itself, in the kinds of study that keep that."""
        return self.table("details") if (self.folder / "details.csv").is_file() else pd.DataFrame()

    @cached_property
    def axes(self) -> list[str]:
        """The columns that hold settings."""
        others = "model", *REPEATS, "metric", "value", "standard_error"
        return [name for name in self.runs if name not in others]

    @cached_property
    def repeats(self) -> list[str]:
        return [name for name in REPEATS if name in self.runs]

    @cached_property
    def swept(self) -> list[str]:
        """The settings that the study varies. A width that follows the data set is none."""
        own = [n for n in self.axes if n != "qubits" or self.study.get("qubits") != "columns"]
        return [name for name in own if self.runs[name].nunique() > 1]

    def setting_text(self, setting: Mapping[str, Any]) -> str:
        """Those of these settings that the study varies."""
        texts = (settings_text({key: setting[key]}) for key in self.swept if key in setting)
        return ", ".join(re.sub(" under exact$", " without noise", text) for text in texts)

    def setting_title(self, setting: Mapping[str, Any]) -> str:
        """The name of a data set comes first, and stays as it was written."""
        text = self.setting_text(setting)
        return text if "dataset" in setting and "dataset" in self.swept else upper_first(text)

    @property
    def listed(self) -> list[str]:
        """The models that the study names, without their controls."""
        return self.study.get("models") or self.study.get("methods") or self.study["circuits"]

    @property
    def controls(self) -> dict[str, list[str]]:
        return self.settings.get("controls", {})

    @property
    def pairs(self) -> list[Pair]:
        """The listed models with each other, and each one with its controls."""
        checks = [Pair(model, other, True) for model, own in self.controls.items() for other in own]
        taken = {frozenset(pair[:2]) for pair in checks}
        return [Pair(*two) for two in combinations(self.listed, 2) if {*two} not in taken] + checks

    @cached_property
    def labels(self) -> dict[str, str]:
        """What figures, tables and sentences call each model."""
        given = self.study.get("labels", {})
        own = self.details.dropna(subset="name") if "name" in self.details else None
        recorded = {} if own is None else dict(zip(own["model"], own["name"], strict=True))

        def label(name: str) -> str:
            if name in given:
                return given[name]
            if "." in name:
                return f"{label(name.partition('.')[0])} {control_label(name)}"
            return recorded[name] if recorded.get(name, name) != name else model_label(name)

        labels = {name: label(name) for name in [*self.listed, *self.runs["model"].unique()]}
        uses = Counter(labels.values())
        of_kernels = {name: label(name) for name in self.settings.get("circuits", {})}
        return of_kernels | {
            name: f"{own} ({name})" if uses[own] > 1 else own for name, own in labels.items()
        }

    def label(self, name: str) -> str:
        """Also of a circuit that is no model, such as a kernel's."""
        return self.labels.get(name) or model_label(name)

    def phrase(self, name: str) -> str:
        """The model within a sentence. A user's own label stays as it was written."""
        is_given = {name, name.partition(".")[0]} & self.study.get("labels", {}).keys()
        return self.label(name) if is_given else builtin_phrase(self.label(name))

    def subject(self, name: str) -> str:
        """The model at the start of a sentence."""
        phrase = self.phrase(name)
        return phrase if phrase == self.label(name) else upper_first(phrase)


def control_label(name: str) -> str:
    """What sets a model's own control, such as `qcnn.frozen`, apart from that model."""
    kind = name.partition(".")[2]
    return _OWN_CONTROLS.get(kind, f"({lower_first(model_label(kind))})")
