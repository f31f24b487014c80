"""A hardware study's rows and outputs, pooled over its seeds."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from qstudy.report.collecting import stacked
from qstudy.report.designs import RowDesign, Rows
from qstudy.report.results import Results
from qstudy.report.tables import digits_for, number_text
from qstudy.statistics.rows import Influence, by_unit, of_mean, score_influence
from qstudy.statistics.samples import Line, exact_interval, fit_line
from qstudy.studies.supervised.report.gathering import class_table
from qstudy.tasks import task_for

SIDES = ("simulator", "device")


def device_name(results: Results) -> str:
    names = " and ".join(results.table("jobs")["backend"].unique())
    return f"simulated {names}" if names.startswith("fake_") else names


def by_model(results: Results, table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each model at each setting, under a name that has the settings that differ."""
    for _, rows in table.groupby(["model", *results.axes], sort=False):
        name, setting = results.labels[rows["model"].iloc[0]], results.setting_text(rows.iloc[0])
        yield f"{name}, {setting}" if setting else name, rows


def has_classes(results: Results) -> bool:
    return "label" in results.predictions


def marked(results: Results) -> pd.DataFrame:
    """The predictions, with whether each side is right and whether they agree."""
    rows = results.predictions
    right = {f"{side}_accuracy": rows[f"{side}_prediction"] == rows["label"] for side in SIDES}
    return rows.assign(**right, agreement=rows["simulator_prediction"] == rows["device_prediction"])


def share_of(rows: pd.DataFrame, column: str) -> tuple[float, float, float]:
    """In percent, with its exact interval. A row that several seeds were tested on counts once."""
    share = rows[column].mean()
    low, high = exact_interval(share, rows["row"].nunique())
    return 100 * share, 100 * low, 100 * high


def errors_of(rows: pd.DataFrame) -> list[float]:
    """In regression: the RMSE of each side, and the root of the mean squared gap between them."""
    exact, measured = (rows[f"{side}_prediction"] for side in SIDES)
    gaps = exact - rows["target"], measured - rows["target"], measured - exact
    return [float(np.sqrt((gap**2).mean())) for gap in gaps]


def fit_table(outputs: pd.DataFrame, axes: list[str]) -> pd.DataFrame:
    """Measured against exact, for each output and, as `all`, for all of a model's outputs."""
    keys, rows = ["model", *axes], []
    for key, group in outputs.groupby(keys, sort=False):
        for name, own in [("all", group), *group.groupby("output", sort=False)]:
            line = fit_line(own["exact"], own["measured"])
            predicted = own["predicted_fidelity"]
            expected = predicted.mean(), (predicted * own["readout_fidelity"]).mean()
            rows.append((*key, name, len(own), *line, own["effective_volume"].mean(), *expected))
    more = ["effective_volume", "predicted_fidelity", "predicted_with_readout"]
    return pd.DataFrame(rows, columns=[*keys, "output", "n", *Line._fields, *more])


class SampledRows(RowDesign):
    """The seeds' models are taken as given, and the rows as a sample."""

    def is_of_rows(self, metric: str) -> bool:
        return metric.startswith((*SIDES, "agreement"))

    def bounds(self, metric: str) -> tuple[float, float]:
        if score := task_for("regress").scores.get(metric.partition("_")[2]):
            return score.bounds
        return 0, 1 if self.is_of_rows(metric) else np.inf

    def influence(self, metric: str, rows: Rows) -> Influence:
        units = self.units[rows]
        if has_classes(self.results):
            return by_unit(of_mean(marked(self.results)[metric].to_numpy(float)[rows]), units)
        (side, name), own = metric.split("_", 1), self.results.predictions.iloc[rows]
        values = own["target"].to_numpy(), own[[f"{side}_prediction"]].to_numpy()
        score = task_for("regress").scores[name]
        return score_influence(name, score, *values, units, int(self.units.max()) + 1)


DESIGN = SampledRows
GATHER = {
    "predictions": lambda records: stacked(records, lambda record: record["test"]),
    "classes": class_table,
}


def error_texts(rows: pd.DataFrame) -> list[str]:
    """`errors_of`, with as many decimals as the study that trained the model shows."""
    errors = errors_of(rows)
    digits = digits_for(pd.Series(errors[:2]))
    return [number_text(error, digits) for error in errors]
