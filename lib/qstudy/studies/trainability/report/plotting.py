"""The figures of a trainability study."""

from functools import partial

from matplotlib.figure import Figure

from qstudy.core.wording import counted, setting_name
from qstudy.report.results import SETTINGS, Results
from qstudy.report.style import COLUMN_INCHES, PAGE_INCHES, model_styles, plain_log_axis
from qstudy.studies.trainability.report import GRADIENT_LABELS
from qstudy.studies.trainability.report.intervals import at, headline_size, variances


def variance_figure(results: Results) -> Figure:
    """A panel for each form of the variance."""
    table, styles = variances(results), model_styles(results.listed)
    size = headline_size(table)
    figure = Figure((PAGE_INCHES, 0.9 + 0.25 * len(styles)))
    panels = figure.subplots(1, len(GRADIENT_LABELS), sharey=True)
    for panel, (metric, label) in zip(panels, GRADIENT_LABELS.items(), strict=True):
        for place, row in enumerate(at(table, metric=metric, **size).itertuples()):
            panel.hlines(place, row.low, row.high, styles[row.model]["color"])
            panel.plot(row.mean, place, "o", color=styles[row.model]["color"], markersize=3)
        panel.set_title(label)
        panel.set_xlim(left=0)
        panel.locator_params("x", nbins=2)
        panel.xaxis.set_major_formatter("{x:g}")
        panel.grid(axis="x", alpha=0.3)
    panels[0].set_yticks(range(len(styles)), list(styles))
    panels[0].set_ylim(len(styles) - 0.5, -0.5)
    figure.supxlabel(f"Gradient variance at {setting_name(size['qubits'], size['layers'])}", size=8)
    return figure


def variance_scans(results: Results, metric: str = "gradient_variance") -> Figure:
    """Against qubits and against layers. An overview shows that of its trainability study."""
    if source := results.settings["study"].get("trainability"):
        results = results.of_study(source)
    table, styles = at(variances(results), metric=metric), model_styles(results.listed)
    size = headline_size(table)
    scans = [pair for pair in (SETTINGS, SETTINGS[::-1]) if table[pair[0]].nunique() > 1]
    width, columns = (PAGE_INCHES, 4) if len(scans) == 2 else (COLUMN_INCHES, 2)
    figure = Figure((width, 2.4 + 0.2 * -(-len(styles) // columns)))
    panels = figure.subplots(1, max(1, len(scans)), sharey=True, squeeze=False)[0]
    for panel, (scanned, fixed) in zip(panels, scans or [SETTINGS], strict=True):
        lines = at(table, **{fixed: size[fixed]}).sort_values(scanned, kind="stable")
        for model, line in lines.groupby("model", sort=False):
            look = styles[model]
            panel.plot(line[scanned], line["mean"], marker="o", ms=3, label=model, **look)
            panel.vlines(line[scanned], line["low"], line["high"], look["color"], linewidth=0.9)
        panel.set(xlabel=scanned.capitalize(), title=counted(size[fixed], fixed[:-1]))
        panel.set_xticks(lines[scanned].unique())
    if (table["low"] > 0).any():
        plain_log_axis(panels[0].yaxis)
    panels[0].set_ylabel(f"Gradient variance ({GRADIENT_LABELS[metric].lower()})")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=columns)
    return figure


FIGURES = {
    "variance": variance_figure,
    "variance_scans": variance_scans,
    "loss_variance_scans": partial(variance_scans, metric="loss_gradient_variance"),
}
