"""Any metrics of a study, against the number of qubits."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qstudy.report.results import Results, at
from qstudy.report.style import (
    COLUMN_INCHES,
    GREY,
    LINES,
    PAGE_INCHES,
    Look,
    add_legend,
    model_looks,
    new_panels,
)
from qstudy.statistics.repeats import ROUND_OFF


def plot_means(panel: Axes, x: Any, rows: pd.DataFrame, factor: float = 1, **look: Any) -> None:
    """Rows of the summary, with their intervals."""
    means = rows["mean"].to_numpy()
    reach = np.nan_to_num([means - rows["ci_low"], rows["ci_high"] - means]).clip(0)
    panel.errorbar(x, factor * means, factor * reach, **look)


def without_round_off(summary: pd.DataFrame) -> pd.DataFrame:
    """Or else an axis would magnify the 1e-16 of a circuit that does not entangle."""
    columns = ["mean", "ci_low", "ci_high"]
    return summary.assign(**summary[columns].mask(summary[columns].abs() < ROUND_OFF, 0))


def metric_panels(results: Results, titles: Mapping[str, str]) -> Figure:
    """A colour and a marker for each model, and a line style for each other setting."""
    summary = results.summary[results.summary["metric"].isin(titles)]
    summary = without_round_off(summary).sort_values(["qubits", "layers"], kind="stable")
    others = [name for name in results.axes if name != "qubits"]
    models, widths = model_looks(summary["model"].unique()), summary["qubits"].unique()
    lines = dict(zip(summary.groupby(others, sort=False).indices, cycle(LINES)))
    lines = {key if isinstance(key, tuple) else (key,): line for key, line in lines.items()}
    # Side by side, so that no model hides another.
    room = (np.diff(widths).min() * 0.3 if len(widths) > 1 else 0.8) / len(models)
    shifts = {model: (place - (len(models) - 1) / 2) * room for place, model in enumerate(models)}
    shape = (1, COLUMN_INCHES, 2.6) if len(titles) == 1 else (3, PAGE_INCHES, 1.9)
    figure, panels = new_panels(len(titles), *shape, margin=0)
    for panel, (metric, title) in zip(panels, titles.items(), strict=True):
        for key, rows in at(summary, metric=metric).groupby(["model", *others], sort=False):
            look: Look = models[key[0]] | {"linestyle": lines[key[1:]]}
            plot_means(panel, rows["qubits"] + shifts[key[0]], rows, **look)
        panel.set(xlabel="Qubits", title=title, xticks=widths)
        margin = 0.5 if len(widths) == 1 else 0.05 * np.ptp(widths) + room * len(models) / 2
        panel.set_xlim(widths[0] - margin, widths[-1] + margin)
    looks = {results.labels[model]: look | {"linestyle": ""} for model, look in models.items()}
    for key, line in lines.items():
        if name := results.setting_text(dict(zip(others, key, strict=True))):
            looks[name] = {"linestyle": line, "color": GREY}
    add_legend(figure, looks)
    return figure
