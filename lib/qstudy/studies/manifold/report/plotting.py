"""The figures of a manifold study. Clouds are drawn with the first seed."""

from itertools import cycle
from textwrap import fill
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from qstudy.report import style
from qstudy.report.results import Results, at
from qstudy.report.style import (
    COLUMN_INCHES,
    PAGE_INCHES,
    add_grid,
    colours,
    model_looks,
    new_figure,
    new_panels,
    plain_log_axis,
)
from qstudy.studies.manifold.report.plots import add_cloud, add_legend, scan_figure


def _first_seed(results: Results, table: str) -> pd.DataFrame:
    rows = results.table(table)
    return rows[rows["seed"] == results.study["seeds"][0]]


def _coordinates(rows: pd.DataFrame, prefix: str = "") -> Any:
    return rows.filter(regex=f"^{prefix}[xyz]$").dropna(axis=1, how="all").to_numpy()


def _marks(rows: pd.DataFrame) -> dict[str, Any]:
    given = rows.dropna(axis=1, how="all")
    return {
        "colours": given["colour"].to_numpy() if "colour" in given else None,
        "labels": given["name"].fillna("").to_numpy() if "name" in given else None,
    }


def _grid(count: int) -> tuple[Figure, int, int]:
    columns = min(count, 4 if count % 3 else 3)
    rows, side = -(-count // columns), min(COLUMN_INCHES, PAGE_INCHES / columns)
    return new_figure(side * columns, 0.3 + min(side, 2.6) * rows), rows, columns


def embeddings(results: Results) -> Figure:
    """Each cloud, then each method's embedding of it."""
    clouds = _first_seed(results, "embeddings").groupby("dataset", sort=False)
    panels = []
    for dataset, rows in clouds:
        runs = dict(list(rows.groupby("model", sort=False)))
        first = next(iter(runs.values()))
        panels.append((dataset, _coordinates(first, "cloud_"), _marks(first)))
        panels += [
            (results.labels[m], _coordinates(own), _marks(own))
            for m, own in runs.items()
            if own["x"].notna().any()
        ]
    figure, *shape = _grid(len(panels))
    for place, (title, points, marks) in enumerate(panels, 1):
        panel = add_cloud(figure, (shape[0], shape[1], place), points, **marks)
        panel.set_title(fill(title, 24))
        if title in clouds.groups:
            panel.title.set_fontweight("bold")
        if place == 1:
            add_legend(figure, panel)
    return figure


def geodesic_paths(results: Results) -> Figure:
    clouds = _first_seed(results, "embeddings").groupby(["dataset", "model"])
    runs = _first_seed(results, "paths").groupby(["dataset", "model"], sort=False)
    figure, *shape = _grid(len(runs))
    for place, (key, paths) in enumerate(runs, 1):
        points = _coordinates(clouds.get_group(key), "cloud_")
        panel = add_cloud(figure, (shape[0], shape[1], place), points)
        panel.collections[0].set_color("0.75")
        for (ends, path), colour in zip(
            paths.groupby(["start", "end"], sort=False), cycle(colours())
        ):
            line = (
                points[path["row"]].T
                if points.shape[1] > 1
                else (points[path["row"], 0], [0] * len(path))
            )
            panel.plot(*line, ".-", color=colour, label="{} to {}".format(*ends))
        panel.set_title(f"{fill(results.labels[key[1]], 24)}\non {key[0]}")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def distance_errors(results: Results) -> Figure:
    errors = at(results.summary, metric="distance_error")
    methods, looks = list(errors["model"].unique()), model_looks(errors["dataset"].unique())
    figure, (panel,) = new_panels(1, 1, COLUMN_INCHES, 0.3 + 0.24 * len(methods))
    for dataset, rows in errors.groupby("dataset", sort=False):
        looks[dataset] |= {"linestyle": "", "markerfacecolor": "none"}
        panel.plot(100 * rows["mean"], rows["model"].map(methods.index), **looks[dataset])
    plain_log_axis(panel.xaxis)
    style.name_rows(panel, [results.labels[method] for method in methods], 0.24)
    panel.set_xlabel("Error of distances (%)")
    add_grid(panel)
    style.add_legend(figure, looks)
    return figure


def first_scan(results: Results) -> Figure:
    rows = _first_seed(results, "scan")
    rows = rows[rows["dataset"] == rows["dataset"].iloc[0]]
    table = rows.pivot(index="log_epsilon", columns="log_h", values="deviation").to_numpy()
    return scan_figure(table, *rows.loc[rows["chosen"], ["log_epsilon", "log_h"]].iloc[0])


FIGURES = {
    "embeddings": embeddings,
    "distance_errors": distance_errors,
    "paths": geodesic_paths,
    "scan": first_scan,
}
