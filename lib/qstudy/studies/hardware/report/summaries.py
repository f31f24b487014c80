"""A hardware study's rows and outputs, pooled over its seeds."""

from collections.abc import Iterator

import pandas as pd

from qstudy import statistics
from qstudy.report.results import Results, settings_in
from qstudy.report.tables import setting_cells, swept_settings


def device_name(results: Results) -> str:
    names = " and ".join(results.jobs["backend"].unique())
    return f"simulated {names}" if names.startswith("fake_") else names


def by_model(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each model at each setting, under a name that has the settings that differ."""
    swept = swept_settings(table)
    for _, rows in table.groupby(["model", *settings_in(table)], sort=False):
        first = next(rows.itertuples())
        cells = zip(swept, setting_cells(first, swept), strict=True)
        yield ", ".join([first.model, *(f"{name} {value}" for name, value in cells)]), rows


def marked(results: Results) -> pd.DataFrame:
    return results.predictions.assign(
        simulator=lambda rows: rows["simulator_prediction"] == rows["label"],
        device=lambda rows: rows["device_prediction"] == rows["label"],
        agree=lambda rows: rows["simulator_prediction"] == rows["device_prediction"],
    )


def fit_table(outputs: pd.DataFrame) -> pd.DataFrame:
    """Measured against exact, for each output and, as `all`, for all of a model's outputs."""
    keys, rows = ["model", *settings_in(outputs)], []
    for key, group in outputs.groupby(keys, sort=False):
        for name, own in [("all", group), *group.groupby("output", sort=False)]:
            line = statistics.fit_line(own["exact"], own["measured"])
            predicted = own["predicted_fidelity"]
            expected = predicted.mean(), (predicted * own["readout_fidelity"]).mean()
            rows.append((*key, name, len(own), *line, own["effective_volume"].mean(), *expected))
    more = ["effective_volume", "predicted_fidelity", "predicted_with_readout"]
    return pd.DataFrame(rows, columns=[*keys, "output", "n", *statistics.Line._fields, *more])
