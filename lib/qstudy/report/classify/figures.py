"""The figures of a classify study, with a row of panels for each setting."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qstudy.report.results import SETTINGS, Results
from qstudy.report.style import COLUMN_INCHES, PAGE_INCHES, model_styles
from qstudy.report.wording import setting_name


def accuracy_figure(results: Results) -> Figure:
    """Each seed's test accuracy, under the mean with its 95 % interval."""
    runs, summary = results.runs, results.summary
    styles = model_styles(runs["model"].unique())
    seeds = runs.query("metric == 'test_accuracy'").groupby([*SETTINGS, "model"])["value"]
    settings = summary.query("metric == 'test_accuracy'").groupby(SETTINGS)
    width = COLUMN_INCHES + 0.065 * max(0, max(map(len, styles)) - 16)
    figure = Figure((width, 0.4 + len(settings) * (0.3 + 0.35 * len(styles))))
    panels = figure.subplots(len(settings), sharex=True, squeeze=False)[:, 0]
    for panel, (setting, means) in zip(panels, settings, strict=True):
        for place, row in enumerate(means.itertuples()):
            colour = styles[row.model]["color"]
            values = 100 * seeds.get_group((*setting, row.model))
            heights = place + np.linspace(0.2, 0.36, len(values))
            panel.plot(values, heights, "o", color=colour, markersize=2.5, alpha=0.55, mew=0)
            half = 100 * (row.ci_high - row.mean) if row.n > 1 else None
            panel.errorbar(100 * row.mean, place, xerr=half, fmt="o", color=colour, ms=4, capsize=2)
        panel.set_yticks(range(len(means)), means["model"])
        panel.set(ylim=(len(means) - 0.4, -0.5), title=setting_name(*setting))
        panel.grid(axis="x", alpha=0.3)
    panels[-1].set_xlabel("Test accuracy (%)")
    return figure


def learning_curves(results: Results) -> Figure:
    """Training loss and validation accuracy by epoch, a line for each run."""
    history = results.history
    styles = model_styles(history["model"].unique())
    settings = history.groupby(SETTINGS)
    figure = Figure((PAGE_INCHES, 0.2 * -(-len(styles) // 4) + 2.2 * len(settings)))
    rows = figure.subplots(len(settings), 2, sharex=True, sharey="col", squeeze=False)
    handles = {}
    for (loss, accuracy), (setting, runs) in zip(rows, settings, strict=True):
        for (model, _), run in runs.groupby(["model", "seed"], sort=False):
            look = styles[model] | {"linewidth": 0.9, "marker": "." if len(run) == 1 else ""}
            (handles[model],) = loss.plot(run["epoch"], run["train_loss"], **look)
            accuracy.plot(run["epoch"], 100 * run["validation_accuracy"], **look)
        loss.set(ylabel="Training loss", title=setting_name(*setting))
        accuracy.set(ylabel="Validation accuracy (%)", title=setting_name(*setting))
    rows[0, 0].set_ylim(bottom=0)
    for panel in rows[-1]:
        panel.set_xlabel("Epoch")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.legend(handles.values(), handles.keys(), loc="outside upper center", ncols=4)
    return figure
