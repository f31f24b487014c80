"""The figures of a trainability study."""

from functools import partial

from matplotlib.figure import Figure

from qstudy.core.wording import counted, setting_name
from qstudy.report.results import Results, at
from qstudy.report.style import (
    COLUMN_INCHES,
    PAGE_INCHES,
    add_grid,
    add_legend,
    model_looks,
    name_rows,
    new_panels,
    plain_log_axis,
)
from qstudy.studies.trainability.report import GRADIENT_LABELS
from qstudy.studies.trainability.report.intervals import headline_size, scans, variances


def variance_figure(results: Results) -> Figure:
    """A panel for each form of the variance."""
    table, looks = variances(results), model_looks(results.listed)
    size, count = headline_size(table), len(GRADIENT_LABELS)
    figure, panels = new_panels(count, count, PAGE_INCHES, 0.5 + 0.25 * len(looks), sharey=True)
    for panel, (metric, label) in zip(panels, GRADIENT_LABELS.items(), strict=True):
        for row in at(table, metric=metric, **size).itertuples():
            place = results.listed.index(row.model)
            panel.hlines(place, row.low, row.high, looks[row.model]["color"])
            panel.plot(row.mean, place, **looks[row.model])
        panel.set_title(label)
        panel.set_xlim(left=0)
        panel.locator_params("x", nbins=2)
        panel.xaxis.set_major_formatter("{x:g}")
        add_grid(panel, "x")
    name_rows(panels[0], [results.labels[model] for model in looks], 0.25)
    figure.supxlabel(f"Gradient variance at {setting_name(**size)}")
    return figure


def variance_scans(results: Results, metric: str = "gradient_variance") -> Figure:
    """Against qubits and against layers."""
    table, looks = at(variances(results), metric=metric), model_looks(results.listed)
    shown = scans(table) or [("qubits", table)]
    width = PAGE_INCHES if len(shown) == 2 else COLUMN_INCHES
    figure, panels = new_panels(len(shown), len(shown), width, 2.4, 0, sharey=True)
    for panel, (scanned, lines) in zip(panels, shown, strict=True):
        for model, line in lines.groupby("model", sort=False):
            panel.plot(line[scanned], line["mean"], **looks[model])
            panel.vlines(line[scanned], line["low"], line["high"], looks[model]["color"])
        fixed = "layer" if scanned == "qubits" else "qubit"
        panel.set(xlabel=scanned.capitalize(), title=counted(lines[f"{fixed}s"].iloc[0], fixed))
        panel.set_xticks(lines[scanned].unique())
    if (table["low"] > 0).any():
        plain_log_axis(panels[0].yaxis)
    panels[0].set_ylabel(f"Gradient variance ({GRADIENT_LABELS[metric].lower()})")
    add_legend(figure, {results.labels[model]: look for model, look in looks.items()})
    return figure


FIGURES = {
    "variance": variance_figure,
    "variance_scans": variance_scans,
    "loss_variance_scans": partial(variance_scans, metric="loss_gradient_variance"),
}
