"""Each model's test scores."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from qstudy.core.wording import counted, listing
from qstudy.report.metric_figures import plot_means
from qstudy.report.results import Results, at, control_label
from qstudy.report.style import (
    COLUMN_INCHES,
    GREY,
    PAGE_INCHES,
    add_grid,
    add_legend,
    model_looks,
    name_rows,
    new_panels,
    plain_log_axis,
)
from qstudy.report.tables import NOTHING, Table, number_text, setting_cells, setting_header
from qstudy.studies.supervised.report.classes import class_sentence
from qstudy.studies.supervised.report.standing import Standing
from qstudy.tasks.task import Array

MOST_PANELS = 18
_OF_RANKS = ("roc_auc", "pr_auc")
_BESIDE = ("accuracy", "balanced_accuracy", "macro_f1", "roc_auc", "r2", "rmse", "mae")


def plot_dots(panel: Axes, results: Results, models: Sequence[str], dots: pd.DataFrame) -> Array:
    """Each model's `value`s, just below its row. Returns each model's colour."""
    looks = model_looks(results.listed)
    colours = to_rgba_array([looks[name]["color"] if name in looks else GREY for name in models])
    places, own = dots["model"].map(models.index).to_numpy(int), dots.groupby("model")["value"]
    heights = places + 0.24 + 0.16 * own.cumcount() / own.transform("size")
    look = {"s": (0.7 * mpl.rcParams["lines.markersize"]) ** 2, "alpha": 0.55, "linewidths": 0}
    panel.scatter(dots["value"], heights, c=colours[places], **look)
    add_grid(panel, "x")
    return colours


def _end_at(panel: Axes, most: float) -> None:
    """So that the axis shows no score past the best possible one."""
    left, right = panel.get_xlim()
    panel.set_xlim(left, min(right, most + 0.04 * (most - left)))


def score_figure(results: Results) -> Figure:
    """A panel for each setting or, if they are many, for the one that findings are of."""
    standing = Standing(results)
    scale, models, table = (
        standing.scale,
        standing.ordered,
        standing.off_curves(standing.everywhere),
    )
    if "train_rows" in table:  # which has a figure of its own
        table = table[table["train_rows"] == table.groupby("model")["train_rows"].transform("max")]
    if table.groupby(results.axes).ngroups > MOST_PANELS:
        table = standing.here(table)
    settings = table.groupby(results.axes, sort=False)
    titles = [
        fill(results.setting_title(dict(zip(results.axes, key, strict=True))), 34)
        for key, _ in settings
    ]
    columns = 1 if len(settings) == 1 else 2 if len(settings) in (2, 4) else 3
    figure, panels = new_panels(
        len(settings),
        columns,
        COLUMN_INCHES if columns == 1 else PAGE_INCHES,
        0.35 + 0.2 * max(3, len(models)) + 0.15 * max(own.count("\n") for own in titles),
        margin=0.2,
        sharex="dataset" not in results.swept,
        sharey=True,
    )
    runs = at(results.runs, metric=scale.metric)
    for panel, title, (key, means) in zip(panels, titles, settings, strict=True):
        setting = dict(zip(results.axes, key, strict=True))
        dots = at(runs, **setting).assign(value=lambda rows: scale.factor * rows["value"])
        places = means["model"].map(models.index).to_numpy(int)
        colours = plot_dots(panel, results, models, dots)[places]
        low, mean, high = scale.factor * means[["ci_low", "mean", "ci_high"]].to_numpy().T
        panel.hlines(places, low, high, colours)
        panel.scatter(mean, places, 1.3 * mpl.rcParams["lines.markersize"] ** 2, colours, zorder=3)
        panel.set_title(title)
        panel.locator_params("x", nbins=5)
    for panel in panels:
        _end_at(panel, scale.factor * standing.task.scores[standing.score].bounds[1])
    # A model's own controls stand under it, so they need not repeat its name.
    name_rows(panels[0], [control_label(m) if "." in m else results.labels[m] for m in models])
    label = scale.axis_label("Test")
    if columns == 1:
        panels[0].set_xlabel(label)
    else:
        figure.supxlabel(label)
    return figure


def size_figure(results: Results) -> Figure:
    standing = Standing(results)
    table, scale, looks = (
        standing.here(standing.everywhere, "train_rows"),
        standing.scale,
        standing.looks,
    )
    figure, (panel,) = new_panels(1, 1, COLUMN_INCHES, 2.2)
    for place, (model, look) in enumerate(looks.items()):
        rows = at(table, model=model).sort_values("train_rows")
        shift = 1.025 ** (place - (len(looks) - 1) / 2)  # so that no interval hides another
        plot_means(panel, rows["train_rows"] * shift, rows, scale.factor, **look)
    plain_log_axis(panel.xaxis)
    panel.set_xticks(table["train_rows"].unique())
    others = {key: value for key, value in standing.setting.items() if key != "train_rows"}
    panel.set(xlabel="Training rows", title=results.setting_title(others))
    panel.set_ylabel(scale.axis_label("Test"))
    add_grid(panel, "y")
    add_legend(figure, {results.labels[model]: look for model, look in looks.items()})
    return figure


def score_table(results: Results) -> Table:
    standing, keys = Standing(results), ["model", *results.axes]
    means, scale = (
        results.summary.pivot(index=keys, columns="metric", values="mean"),
        standing.scale,
    )
    names = [name for name in _BESIDE if f"test_{name}" in means and name != standing.score]
    others = [standing.scale_of(name) for name in names]
    table = standing.off_curves(standing.everywhere).join(means, on=keys)
    # A search may choose a forest in some runs, which has no weights to count.
    counts = at(results.summary, metric="weights").set_index(keys)["n"].rename("counted")
    table = table.join(counts, on=keys)
    table["setting"] = table.groupby(results.axes, sort=False).ngroup()
    table["place"] = table["model"].map(standing.ordered.index)
    rows = [
        [
            *(results.labels[row.model], *setting_cells(results, row), _weights(row)),
            *(scale.number(row.mean), scale.interval(row.ci_low, row.ci_high)),
            *(other.number(getattr(row, other.metric)) for other in others),
        ]
        for row in table.sort_values(["setting", "place"]).itertuples()
    ]
    header = [
        "Model",
        *setting_header(results),
        "Weights (circuit)",
        scale.heading,
        "95 % interval",
    ]
    caption = (
        f"Scores on the test rows, as means over {repeats_text(results)}. The interval is that of "
        f"the {scale.name}. Weights are those that are trained, with the circuit's in brackets; "
        "a kernel machine's grow with its support vectors."
    )
    return Table(caption, [*header, *(other.heading for other in others)], rows, 1)


def _weights(row: Any) -> str:
    every, own = (getattr(row, name, np.nan) for name in ("weights", "circuit_weights"))
    if not every > 0 or row.counted < row.n:
        return NOTHING
    return f"{number_text(every, 0)} ({number_text(own, 0)})" if own > 0 else number_text(every, 0)


def repeats_text(results: Results) -> str:
    return " of ".join(counted(results.runs[name].nunique(), name) for name in results.repeats)


def missing_score_sentences(standing: Standing) -> list[str]:
    """A mean leaves out runs whose score is not a number, which could flatter a model."""
    results = standing.results
    runs = results.details.groupby("model", sort=False).size()
    scored = at(results.runs, metric=standing.scale.metric).groupby("model")["value"].count()
    missing = runs - scored.reindex(runs.index, fill_value=0)
    names = [
        f"{results.phrase(model)} ({count} of {counted(runs[model], 'run')})"
        for model, count in missing[missing > 0].items()
    ]
    if not names:
        return []
    return [
        f"No finite test {standing.scale.name} was obtained for {listing(names)}. Means and tests "
        "leave those runs out."
    ]


def _sentences(results: Results) -> list[str]:
    standing, found = Standing(results), []
    if set(results.swept) - set(standing.given) and "dataset" not in results.swept:
        found.append(
            f"Findings are of the setting that did best on the validation rows{standing.where}. "
            "The tables have every setting."
        )
    if standing.task.target == "label":
        if "dataset" not in results.swept:
            found.append(class_sentence(standing, None))
        keys = ["model", *results.axes, *results.repeats]
        is_constant = results.predictions.groupby(keys, sort=False)["prediction"].nunique() == 1
        names = [
            f"{results.phrase(model)} ({own.sum()} of {counted(len(own), 'run')})"
            for model, own in is_constant.groupby("model", sort=False)
            if own.any()
        ]
        if names:
            start = "Over all settings, one" if results.swept else "One"
            found.append(f"{start} class was predicted for every test row by {listing(names)}.")
        if names and standing.score in _OF_RANKS:
            found[-1] += (
                f" The {standing.scale.name} judges only the order of the rows, and no threshold "
                "was tuned, so a good area can stand beside a poor F1 or balanced accuracy."
            )
    return found


FIGURES = {"accuracy": score_figure, "scores": score_figure, "training_sizes": size_figure}
TABLES = {"accuracy": score_table, "scores": score_table}
SENTENCES = {"scores": _sentences}
