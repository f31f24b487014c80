"""The figures of a metrics study."""

from collections.abc import Iterator
from itertools import cycle, product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import SymLogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from qstudy.config.base import nearest
from qstudy.core.wording import ALPHA, counted, setting_name
from qstudy.errors import QStudyError
from qstudy.report.results import SETTINGS, Results
from qstudy.report.style import COLOURS, COLUMN_INCHES, LINES, PAGE_INCHES, model_styles
from qstudy.studies.metrics.report import FEW_CIRCUITS, LABELS

MARKERS = "os^Dv"


def _with_intervals(panel: Any, x: Any, rows: pd.DataFrame, **look: Any) -> None:
    half = (rows["ci_high"] - rows["mean"]).fillna(0)
    panel.errorbar(x, rows["mean"], half, markersize=3, linewidth=0.9, capsize=1.5, **look)


def _legend(figure: Figure, looks: dict[str, dict[str, Any]], columns: int = 5) -> None:
    handles = [Line2D([], [], markersize=3, **look) for look in looks.values()]
    figure.legend(handles, looks, loc="outside upper center", ncols=columns)


def metric_panels(results: Results, only: str | None = None) -> Figure:
    """Against qubits: a colour and a marker for each circuit, and a line style for each depth."""
    summary = results.summary.sort_values(SETTINGS, kind="stable")
    present = set(summary["metric"])
    if only and only not in present:
        raise QStudyError(f"no figure or metric {only!r}; {nearest(only, sorted(present))}")
    names = [only] if only else [name for name in LABELS if name in present]
    models, widths = list(summary["model"].unique()), summary["qubits"].unique()
    colours = {
        model: {"color": colour, "marker": marker}
        for model, colour, marker in zip(models, cycle(COLOURS), cycle(MARKERS))
    }
    depths = {
        layers: {"linestyle": line}
        for layers, line in zip(sorted({*summary["layers"]}), cycle(LINES))
    }
    # Side by side, so that no circuit hides another.
    room = (np.diff(widths).min() * 0.3 if len(widths) > 1 else 0.8) / len(models)
    shifts = {model: (place - (len(models) - 1) / 2) * room for place, model in enumerate(models)}
    columns = max(1, min(3, len(names)))
    rows = -(-len(names) // columns)
    figure = Figure((COLUMN_INCHES, 2.9) if columns == 1 else (PAGE_INCHES, 0.3 + 1.9 * rows))
    figure.set_figheight(
        figure.get_figheight() + 0.18 * (len(models) // (3 if columns == 1 else 5))
    )
    for place, name in enumerate(names, 1):
        panel = figure.add_subplot(
            rows, columns, place, xlabel="Qubits", title=LABELS.get(name, name)
        )
        lines = summary[summary["metric"] == name].groupby(["model", "layers"], sort=False)
        for (model, layers), line in lines:
            _with_intervals(
                panel, line["qubits"] + shifts[model], line, **colours[model], **depths[layers]
            )
        if name == "expressibility_kl":
            floor = summary.loc[summary["metric"] == "expressibility_noise_floor", "mean"].max()
            panel.axhline(floor, color="0.5", linestyle=(0, (1, 3)), linewidth=0.8)
            panel.set_yscale("log")
        panel.set_xticks(widths)
        if len(widths) == 1:
            panel.set_xlim(widths[0] - 0.5, widths[0] + 0.5)
    keys = {counted(layers, "layer"): look | {"color": "0.3"} for layers, look in depths.items()}
    _legend(figure, colours | keys, 3 if columns == 1 else 5)
    return figure


def _panels_by_size(table: pd.DataFrame, xlabel: str, ylabel: str) -> tuple[Figure, Iterator[Any]]:
    """A panel for each size: widths across, depths down."""
    widths, depths = sorted({*table["qubits"]}), sorted({*table["layers"]})
    is_crowded = table["model"].nunique() > FEW_CIRCUITS
    width = PAGE_INCHES if is_crowded else min(PAGE_INCHES, COLUMN_INCHES * len(widths))
    figure = Figure((width, 0.8 + 1.6 * len(depths) + 1.2 * is_crowded))
    panels = figure.subplots(len(depths), len(widths), sharex="col", sharey=True, squeeze=False)
    figure.supxlabel(xlabel, size=8)
    figure.supylabel(ylabel, size=8)

    def each() -> Iterator[Any]:
        for (qubits, layers), rows in table.groupby(SETTINGS):
            panel = panels[depths.index(layers), widths.index(qubits)]
            panel.set_title(setting_name(qubits, layers))
            yield panel, qubits, rows

    return figure, each()


def information_by_distance(results: Results) -> Figure:
    distances = results.summary["metric"].str.extract(r"^mutual_information_d(\d+)$")[0]
    table = results.summary.assign(distance=distances.astype(float)).dropna(subset="distance")
    styles = model_styles(results.summary["model"].unique())
    figure, panels = _panels_by_size(table, "Distance between wires", "Mutual information (bits)")
    for panel, _, rows in panels:
        for model, line in rows.groupby("model", sort=False):
            _with_intervals(panel, line["distance"], line, marker="o", **styles[model])
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    _legend(figure, styles)
    return figure


def information_matrices(results: Results) -> Figure:
    deepest = results.draws[results.draws["layers"] == results.draws["layers"].max()]
    means = deepest.groupby(["model", "qubits", "metric"], sort=False)["value"].mean().reset_index()
    wires = means["metric"].str.extract(r"^pair_information_(\d+)_(\d+)$").dropna().astype(int)
    pairs = means.join(wires, how="inner")
    models, widths = list(pairs["model"].unique()), sorted({*pairs["qubits"]})
    columns = len(widths)
    if len(models) > FEW_CIRCUITS:
        widths, columns = widths[-1:], 4
    places = list(product(models, widths))
    height = -(-len(places) // columns)
    figure = Figure((min(PAGE_INCHES, 1 + 1.8 * columns), 0.2 + 1.7 * height))
    panels = figure.subplots(height, columns, squeeze=False)
    for panel in panels.flat[len(places) :]:
        panel.set_visible(False)
    for (model, qubits), rows in pairs[pairs["qubits"].isin(widths)].groupby(["model", "qubits"]):
        matrix = np.full([rows[1].max() + 1] * 2, np.nan)
        matrix[rows[0], rows[1]] = matrix[rows[1], rows[0]] = rows["value"]
        panel = panels.flat[places.index((model, qubits))]
        image = panel.imshow(matrix, vmin=0, vmax=max(pairs["value"].max(), 1e-3), cmap="viridis")
        ticks = range(0, len(matrix), -(-len(matrix) // 6))
        title = f"{model}\n{setting_name(qubits, deepest['layers'].max())}"
        panel.set(title=title, xticks=ticks, yticks=ticks)
    figure.colorbar(image, ax=panels, label="Mutual information (bits)", shrink=0.8)
    return figure


def fidelities(results: Results) -> Figure:
    """In units of Haar's mean, 2^-n, in which Haar's density is near exp(-x) at every width."""
    table = results.draws[results.draws["metric"] == "fidelity"]
    styles = model_styles(results.summary["model"].unique())
    wires = {(a["model"], a["qubits"], a["layers"]): a["wires"] for a in results.audits}
    figure, panels = _panels_by_size(table, "Fidelity over Haar's mean fidelity", "Density")
    haar = {"color": "0.6", "linewidth": 2.5}
    for panel, _, rows in panels:
        for key, sample in rows.groupby(["model", *SETTINGS], sort=False):
            dimension = 2 ** wires[key]
            edges = np.linspace(0, min(12, dimension), 25)
            counts = np.histogram(dimension * sample["value"], edges)[0]
            heights = np.where(counts, counts / len(sample) / edges[1], np.nan)
            panel.stairs(heights, edges, baseline=None, linewidth=0.9, **styles[key[0]])
            masses = -np.diff((1 - edges / dimension) ** (dimension - 1))
            panel.plot(edges[1:] - edges[1] / 2, masses / edges[1], zorder=0, **haar)
        panel.set(yscale="log", ylim=(1e-5, 3))
    _legend(figure, styles | {"Haar": haar})
    return figure


def effect_sizes(results: Results) -> Figure:
    """Metrics down. Across: each pair's sizes or, with many circuits, all against the first."""
    table = results.comparisons[results.comparisons["metric"].isin(LABELS)]
    names = [name for name in LABELS if name in {*table["metric"]}]
    if len(results.listed) > FEW_CIRCUITS:
        first, size = results.listed[0], max(zip(table["qubits"], table["layers"], strict=True))
        rows = table[(table["model_a"] == first) & (table[SETTINGS] == size).all(axis=1)]
        maps = {f"{first} minus each circuit": rows.assign(across=rows["model_b"])}
        label, slant = (
            setting_name(*size),
            {"rotation": 35, "ha": "right", "rotation_mode": "anchor"},
        )
    else:
        table = table.sort_values(SETTINGS, kind="stable")
        table["across"] = table["qubits"].astype(str) + ", " + table["layers"].astype(str)
        pairs = table.groupby(["model_a", "model_b"], sort=False)
        maps, label, slant = (
            {f"{a} minus {b}": rows for (a, b), rows in pairs},
            "Qubits, layers",
            {},
        )
    across = list(next(iter(maps.values()))["across"].unique())
    height = len(maps) * (0.9 + 0.22 * len(names)) + 0.5 * bool(slant)
    figure = Figure((min(PAGE_INCHES, 3.4 + 0.45 * len(across)), height))
    panels = figure.subplots(len(maps), squeeze=False)[:, 0]
    scale = SymLogNorm(1, vmin=-100, vmax=100)
    for panel, (title, rows) in zip(panels, maps.items(), strict=True):
        d, p = (
            rows.pivot(index="metric", columns="across", values=column).reindex(
                index=names, columns=across
            )
            for column in ("cohens_d", "welch_p_holm")
        )
        image = panel.imshow(d.to_numpy(float), cmap="RdBu", norm=scale, aspect="auto")
        for (y, x), value in np.ndenumerate(d.to_numpy(float)):
            text = "n/a" if np.isnan(value) else f"{value:z.{int(abs(value) < 9.95)}f}"
            look = {"size": 6, "color": "white" if abs(value) > 5 else "black"}
            panel.text(
                x, y, text + "*" * int(p.iloc[y, x] < ALPHA), ha="center", va="center", **look
            )
        panel.set_xticks(range(len(across)), across, size=7, **slant)
        panel.set_yticks(range(len(names)), [LABELS[name] for name in names])
        panel.set(title=title, xlabel=label)
    figure.colorbar(image, ax=panels, label="Cohen's d", format="{x:g}")
    return figure


FIGURES = {
    "metrics": metric_panels,
    "effect_sizes": effect_sizes,
    "information_by_distance": information_by_distance,
    "information_matrices": information_matrices,
    "fidelities": fidelities,
}
