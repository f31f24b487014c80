"""The figures of a classify study, with a row of panels for each setting."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qstudy.core.wording import setting_name
from qstudy.report.results import Results, settings_in
from qstudy.report.style import COLUMN_INCHES, PAGE_INCHES, model_styles

CONTROL_COLOUR = "0.45"
MOST_NAMED_CLASSES, MOST_NUMBERED_CLASSES = 20, 10


def _beside_their_controls(results: Results) -> list[str]:
    """Each model followed by the controls that are its own, and then the shared ones."""
    every = list(results.accuracy["model"].unique())
    own = [name for model in results.listed for name in every if name.split(".")[0] == model]
    return list(dict.fromkeys([*own, *every]))


def accuracy_figure(results: Results) -> Figure:
    """Each seed's test accuracy, under the mean with its 95 % interval."""
    keys, models = settings_in(results.runs), _beside_their_controls(results)
    styles = model_styles(results.listed)
    seeds = results.runs.query("metric == 'test_accuracy'").groupby([*keys, "model"])["value"]
    settings = results.accuracy.groupby(keys)
    columns = 2 if len(settings) > 2 else 1
    rows = -(-len(settings) // columns)
    width = COLUMN_INCHES + 0.065 * max(0, max(map(len, models)) - 16)
    height = 0.3 + max(0.35 * min(4, len(models)), 0.2 * len(models))
    figure = Figure((width if columns == 1 else PAGE_INCHES, 0.4 + rows * height))
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False)
    for panel, (setting, means) in zip(panels.flat, settings, strict=False):
        for row in means.itertuples():
            place = models.index(row.model)
            colour = styles[row.model]["color"] if row.model in styles else CONTROL_COLOUR
            values = 100 * seeds.get_group((*setting, row.model))
            heights = place + np.linspace(0.24, 0.38, len(values))
            panel.plot(values, heights, "o", color=colour, markersize=2.5, alpha=0.55, mew=0)
            half = 100 * (row.ci_high - row.mean) if row.n > 1 else None
            panel.errorbar(100 * row.mean, place, xerr=half, fmt="o", color=colour, ms=4, capsize=2)
        panel.set_yticks(range(len(models)), models)
        panel.set(ylim=(len(models) - 0.3, -0.6), title=setting_name(*setting))
        panel.grid(axis="x", alpha=0.3)
    low, high = panels[0, 0].get_xlim()
    panels[0, 0].set_xlim(max(low, -2), min(high, 102))
    for panel in panels[-1]:
        panel.set_xlabel("Test accuracy (%)")
    for panel in panels.flat[len(settings) :]:
        panel.remove()
    return figure


def learning_curves(results: Results, seed: int | None = None) -> Figure:
    """Training loss and validation accuracy by epoch, a line for each run of a listed model."""
    history, styles = results.history, model_styles(results.listed)
    history = history[history["model"].isin(styles) & ((history["seed"] == seed) | (seed is None))]
    settings = history.groupby(settings_in(history))
    figure = Figure((PAGE_INCHES, 0.2 * -(-len(styles) // 4) + 2.2 * max(1, len(settings))))
    rows = figure.subplots(max(1, len(settings)), 2, sharex=True, sharey="col", squeeze=False)
    handles = {}
    for (loss, accuracy), (setting, runs) in zip(rows, settings, strict=False):
        for (model, _), run in runs.groupby(["model", "seed"], sort=False):
            look = styles[model] | {"linewidth": 0.9, "marker": "." if len(run) == 1 else ""}
            (handles[model],) = loss.plot(run["epoch"], run["train_loss"], **look)
            accuracy.plot(run["epoch"], 100 * run["validation_accuracy"], **look)
        loss.set(ylabel="Training loss", title=setting_name(*setting))
        accuracy.set(ylabel="Validation accuracy (%)", title=setting_name(*setting))
    for panel in rows[-1]:
        panel.set_xlabel("Epoch")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.legend(handles.values(), handles.keys(), loc="outside upper center", ncols=4)
    return figure


def confusion_shares(predictions: pd.DataFrame, classes: int) -> Any:
    """Percentages of each true class (rows) by predicted class; NaN for a class with no rows."""
    counts = pd.crosstab(predictions["label"], predictions["prediction"], normalize="index")
    every = range(classes)
    return 100 * counts.reindex(columns=every, fill_value=0).reindex(every).to_numpy()


def confusion_figure(results: Results) -> Figure:
    keys, names, models = settings_in(results.summary), results.classes, results.listed
    validation = results.summary.query("metric == 'validation_accuracy'").set_index(keys)
    runs = results.predictions.groupby(["model", *keys])
    columns = min(len(models), 4 if len(names) <= 4 else 2 if len(models) in (2, 4) else 3)
    rows, side = -(-len(models) // columns), min(2.7, (PAGE_INCHES - 1.3) / columns)
    figure = Figure((1.3 + side * columns, 0.8 + (side + 0.2) * rows))
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False)
    for panel, model in zip(panels.flat, models, strict=False):
        means = validation.loc[validation["model"] == model, "mean"]
        shares = confusion_shares(runs.get_group((model, *means.idxmax())), len(names))
        image = panel.imshow(shares, cmap="Blues", vmin=0, vmax=100)
        setting = setting_name(*means.idxmax()).replace(", scaling", "\nscaling")
        panel.set_title(f"{model}\n{setting}" if len(means) > 1 else model)
        if len(names) <= MOST_NAMED_CLASSES:
            text = {"labels": names, "size": 6, "parse_math": False}
            panel.set_xticks(range(len(names)), rotation=90 * (max(map(len, names)) > 2), **text)
            panel.set_yticks(range(len(names)), **text)
        for (y, x), share in np.ndenumerate(shares if len(names) <= MOST_NUMBERED_CLASSES else []):
            if share > 0.5:
                look = {
                    "color": "white" if share > 55 else "black",
                    "size": 5 + 2 * (len(names) < 6),
                }
                panel.text(x, y, f"{share:.0f}", ha="center", va="center", **look)
    figure.colorbar(image, ax=panels, label="% of the true class", shrink=min(1, 1.2 / rows))
    for panel in panels.flat[len(models) :]:
        panel.set_visible(False)
    figure.supxlabel("Predicted class", size=8)
    figure.supylabel("True class", size=8)
    return figure


FIGURES = {
    "accuracy": accuracy_figure,
    "learning_curves": learning_curves,
    "confusion": confusion_figure,
}
