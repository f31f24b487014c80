"""What all parts of the report share: the leading score, and the setting that findings are of."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from qstudy.report.results import Results, at
from qstudy.report.style import GREY, Look, model_looks
from qstudy.report.tables import Scale, digits_for
from qstudy.tasks import task_for
from qstudy.tasks.task import Array

MOST_FEATURED = 6  # models, where each takes a panel or a column
# These settings are the circumstances of a study. No score may choose among their values.
_GIVEN = ("dataset", "train_rows", "train_under", "test_under")


def lead_score(results: Results) -> str:
    """The score that chose epochs and settings. If that differs by data set, it is the one that
    weighs classes equally."""
    scores = task_for(results.study["kind"]).scores
    used = results.details["score"].dropna().unique() if "score" in results.details else []
    return max(used, key=lambda name: scores[name].weighs_classes_equally, default="accuracy")


def positive_class(results: Results, dataset: str | None) -> int | None:
    """Of two classes, the one that the runs were scored on finding."""
    details = at(results.details, dataset=dataset) if dataset else results.details
    known = details["positive"].dropna() if "positive" in details else []
    return int(min(known)) if len(known) else None


def outputs_of(predictions: pd.DataFrame) -> Array:
    """Of shape (rows, width). Results of 0.3.0 have only the predicted class."""
    if "label" not in predictions:
        return predictions[["prediction"]].to_numpy(float)
    if "score_0" in predictions:
        return predictions.filter(regex=r"^score_\d+$").to_numpy(float)
    classes = predictions[["label", "prediction"]].to_numpy()
    return np.eye(classes.max() + 1)[classes[:, 1]]


class Standing:
    """How the models stand by the leading score, at the setting that did best on validation."""

    def __init__(self, results: Results) -> None:
        self.results, self.task = results, task_for(results.study["kind"])
        self.score = lead_score(results)
        self.scale = self.scale_of(self.score)

    def scale_of(self, name: str) -> Scale:
        score, metric = self.task.scores[name], f"test_{name}"
        digits = 1 if score.is_share else 3
        if score.bounds[1] > 1:  # it has the units of the target
            digits = digits_for(at(self.results.summary, metric=metric)["mean"])
        return Scale(
            metric, score.label, digits, score.is_share, 1 if score.higher_is_better else -1
        )

    @cached_property
    def everywhere(self) -> pd.DataFrame:
        """The summary of the leading score, with the `merit` that validation rows gave."""
        summary, keys = self.results.summary, ["model", *self.results.axes]
        validation = at(summary, metric=f"validation_{self.score}").set_index(keys)["mean"]
        merit = (self.scale.sign * validation).rename("merit")
        return at(summary, metric=self.scale.metric).join(merit, on=keys).fillna({"merit": -np.inf})

    @cached_property
    def given(self) -> dict[str, Any]:
        """The first data set and conditions, and the most training rows."""
        rows, found = self.everywhere, {}
        for key in (key for key in _GIVEN if key in rows):
            found[key] = rows[key].max() if key == "train_rows" else rows[key].iloc[0]
            rows = at(rows, **found)
        return found

    @cached_property
    def setting(self) -> dict[str, Any]:
        rows = at(self.everywhere, **self.given)
        rows = rows[rows["model"].isin(self.quantum or self.results.listed)]
        return dict(rows.loc[rows["merit"].idxmax(), self.results.axes])

    def here(self, table: pd.DataFrame, but: str = "") -> pd.DataFrame:
        return at(table, **{key: value for key, value in self.setting.items() if key != but})

    def off_curves(self, table: pd.DataFrame) -> pd.DataFrame:
        """Without the points of curves, which have a figure and a table of their own."""
        curves = self.results.settings.get("curves", {}).values()
        points = {point for curve in curves for point in curve["values"]}
        for key in self.given.keys() & {"train_under", "test_under"}:
            table = table[~table[key].isin(points - {self.given[key]})]
        return table

    @property
    def where(self) -> str:
        """To follow a claim or a caption; empty if the study has one setting."""
        text = self.results.setting_text(self.setting)
        return f" ({text})" if text else ""

    @cached_property
    def means(self) -> pd.Series:
        """By model, with the best first."""
        means = self.here(self.everywhere).set_index("model")["mean"]
        return means.round(12).sort_values(ascending=self.scale.sign < 0, kind="stable")

    @cached_property
    def tests(self) -> pd.DataFrame:
        return self.here(at(self.results.comparisons, metric=self.scale.metric))

    @cached_property
    def quantum(self) -> list[str]:
        """The listed models that are quantum."""
        settings = self.results.settings
        kinds = settings.get("model_kinds", {})
        return [
            name
            for name in self.results.listed
            if kinds.get(name, {}).get("is_quantum", name in settings["circuits"])
        ]

    @property
    def ordered(self) -> list[str]:
        """Each listed model followed by the controls that are its own, and then the shared ones."""
        every = self.everywhere["model"].unique()
        own = [
            name for model in self.results.listed for name in every if name.split(".")[0] == model
        ]
        return list(dict.fromkeys([*own, *every]))

    @property
    def featured(self) -> list[str]:
        """The listed models or, if they are many, the best quantum and classical ones in turn."""
        ranked = pd.Series([name for name in self.means.index if name in self.results.listed])
        turns = ranked.groupby(ranked.isin(self.quantum)).cumcount().sort_values(kind="stable")
        kept = set(ranked[turns.index[:MOST_FEATURED]])
        return [name for name in self.results.listed if name in kept]

    @property
    def best_control(self) -> str | None:
        return next((name for name in self.means.index if name not in self.results.listed), None)

    @property
    def looks(self) -> dict[str, Look]:
        """For lines: the listed models, and the best control."""
        looks = model_looks(self.results.listed)
        if self.best_control:
            looks[self.best_control] = {"color": GREY, "linestyle": "-", "marker": "x"}
        return looks
