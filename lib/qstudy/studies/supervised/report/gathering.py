"""The CSV files of a classify or a regress study, and the design that its tests follow."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from qstudy.core.hdf5 import open_arrays, read
from qstudy.report import Record
from qstudy.report.collecting import stacked
from qstudy.report.comparisons import Series
from qstudy.report.designs import RowDesign, Rows, Split
from qstudy.report.results import Results
from qstudy.statistics.repeats import holm
from qstudy.statistics.rows import Influence, by_unit, of_mean, of_one_f1, score_influence
from qstudy.statistics.samples import mcnemar_p
from qstudy.studies.supervised.report.standing import lead_score, outputs_of, positive_class
from qstudy.tasks import task_for

# Arrays that a test.h5 may have, and their columns in predictions.csv.
_OF_ROWS = {"units": "unit", "time": "time", "previous": "previous", "groups": "series"}
_WEIGHTED_SHARES = "precision", "recall", "f1"


def _predictions(records: Sequence[Record]) -> pd.DataFrame:
    def columns(record: Record) -> dict[str, Any]:
        found = dict(record["test"])
        if record.get("classes"):
            names = pd.array(record["classes"], "str")
            found |= {f"{key}_name": names.take(found[key]) for key in ("label", "prediction")}
        if (path := record["folder"] / "test.h5").is_file():
            with open_arrays(path) as test:
                found |= {own: read(test[key]) for key, own in _OF_ROWS.items() if key in test}
                if "label" in found:
                    found |= {f"score_{c}": own for c, own in enumerate(read(test["scores"]).T)}
        return found

    return stacked([record for record in records if "test" in record], columns)


def _details(records: Sequence[Record]) -> pd.DataFrame:
    tested = [record for record in records if "test" in record]
    test_sets = {record["test"]["row"].tobytes() for record in tested}

    def row(record: Record) -> list[dict[str, Any]]:
        split = record.get("split") or {  # which records of 0.3.0 lack
            "test_rows": "resampled" if len(test_sets) > 1 else "fixed",
            "unit": "rows",
            "pool": sum(record.get("rows", {}).values()) or np.nan,
            "test": len(record["test"]["row"]),
        }
        own = {key: split[key] for key in ("test_rows", "unit", "pool", "test")}
        own |= {"positive": split.get("positive"), **record.get("device_cost", {})}
        return [{"name": record.get("label"), "score": record.get("score"), **own}]

    return stacked(tested, row)


def class_table(records: Sequence[Record]) -> pd.DataFrame:
    """Each class's name, and its mean number of rows in each part of the split."""
    rows = []
    for record in (record for record in records if record.get("classes")):
        names = record["classes"]
        tested = np.bincount(record["test"]["label"], minlength=len(names))
        counts = record.get("class_counts", {"test": tested})
        dataset = {key: own for key, own in record["run"].items() if key == "dataset"}
        for label, name in enumerate(names):
            sizes = {f"{part}_rows": own[label] for part, own in counts.items()}
            rows.append({**dataset, "label": label, "name": name, **sizes})
    if not rows:
        return pd.DataFrame(columns=["label", "name"])
    return pd.DataFrame(rows).groupby([*dataset, "label", "name"], sort=False).mean().reset_index()


class SplitDesign(RowDesign):
    def __init__(self, results: Results) -> None:
        super().__init__(results)
        self.task = task_for(results.study["kind"])

    def bounds(self, metric: str) -> tuple[float, float]:
        name = metric.partition("_")[2]
        if name in self.task.scores:
            return self.task.scores[name].bounds
        return 0, 1 if "f1_class" in metric or name in _WEIGHTED_SHARES else np.inf

    @cached_property
    def _splits(self) -> dict[str | None, Split]:
        details = self.results.details
        parts = details.groupby("dataset") if "dataset" in details else [(None, details)]
        return {
            dataset: Split(
                0
                if (own["test_rows"] == "fixed").all()
                else (own["test"] / (own["pool"] - own["test"])).mean(),
                (own["unit"] != "rows").any(),
            )
            for dataset, own in parts
        }

    @cached_property
    def _positives(self) -> dict[str | None, int | None]:
        return {dataset: positive_class(self.results, dataset) for dataset in self._splits}

    def split(self, series: Mapping[str, Any]) -> Split:
        return self._splits[series.get("dataset")]

    @cached_property
    def units(self) -> Rows:
        table, details = self.results.predictions, self.results.details
        if "unit" not in table:
            return super().units
        # Neighbouring blocks of time are alike, so the test holds its level better on pairs.
        series = details[details["unit"] == "blocks"]
        in_time = (
            table["dataset"].isin(series["dataset"]) if "dataset" in table else len(series) > 0
        )
        return pd.factorize(table["unit"].fillna(table["row"]) // np.where(in_time, 2, 1))[0]

    def is_of_rows(self, metric: str) -> bool:
        return metric.startswith("test_")

    @cached_property
    def _arrays(self) -> tuple[Any, Any, int]:
        table = self.results.predictions
        return table[self.task.target].to_numpy(), outputs_of(table), int(self.units.max()) + 1

    def influence(self, metric: str, rows: Rows) -> Influence | None:
        name, units = metric.removeprefix("test_"), self.units[rows]
        targets = self._arrays[0][rows]
        if name.startswith("f1_class_"):
            label = int(name.rpartition("_")[2])
            guesses = self.results.predictions["prediction"].to_numpy()[rows]
            return by_unit(of_one_f1(targets == label, guesses == label), units)
        outputs = self._arrays[1][rows]
        outputs = outputs[:, ~np.isnan(outputs[0])]  # another data set may have more classes
        if name in self.task.scores:
            table = self.results.predictions
            dataset = table["dataset"].iloc[rows[0]] if "dataset" in table else None
            positive = self._positives[dataset]
            score = self.task.with_positive(positive).scores[name]
            return score_influence(name, score, targets, outputs, units, self._arrays[2], positive)
        if name == "loss" and self._has_usual_loss:
            return by_unit(of_mean(self.task.loss()(outputs, targets)), units)
        return None

    @property
    def _has_usual_loss(self) -> bool:
        study = self.results.study
        return not any(
            own.get("loss") for own in [study["training"], *study.get("overrides", {}).values()]
        )


def change_table(results: Results) -> pd.DataFrame:
    """For each model, the score with features that differ in one setting."""
    series = Series(SplitDesign(results))
    return series.changes(f"test_{lead_score(results)}", ["scaling", "whiten"])


def mcnemar_table(results: Results) -> pd.DataFrame:
    """Each pair on each repeat's test rows. Holm's families are the controls and the other rows."""
    table, keys, rows = results.predictions, [*results.axes, *results.repeats], []
    is_right = (table["label"] == table["prediction"]).to_numpy()
    runs, pairs = table.groupby(["model", *keys], sort=False).indices, results.pairs
    for key in dict.fromkeys(run[1:] for run in runs):
        for a, b, is_control in pairs:
            if (a, *key) in runs and (b, *key) in runs:
                x, y = is_right[runs[a, *key]], is_right[runs[b, *key]]
                rows.append((*key, a, b, (x & ~y).sum(), (y & ~x).sum(), is_control))
    counts = ["only_a_right", "only_b_right"]
    tests = pd.DataFrame(rows, columns=[*keys, "model_a", "model_b", *counts, "control"])
    control, tests["p"] = tests.pop("control"), mcnemar_p(*tests[counts].to_numpy().T)
    note = np.where(tests["p"].isna(), "right on the same rows", "")
    return tests.assign(p_holm=holm(tests["p"], [control]), note=note, control=control)


DESIGN = SplitDesign
GATHER = {
    "predictions": _predictions,
    "details": _details,
    "classes": class_table,
    "tuning": lambda records: stacked(records, lambda record: record.get("tuning"), object),
}
