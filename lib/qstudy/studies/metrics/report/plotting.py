"""The figures of a metrics study."""

from collections.abc import Iterator
from itertools import product
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import SymLogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qstudy.core.wording import ALPHA, setting_name
from qstudy.report.metric_figures import metric_panels, plot_means, without_round_off
from qstudy.report.results import SIZE, Results, at
from qstudy.report.style import (
    COLUMN_INCHES,
    GREY,
    PAGE_INCHES,
    Look,
    add_legend,
    model_looks,
    new_figure,
    new_panels,
    plain_log_axis,
    preferred,
)
from qstudy.studies.metrics.report import FEW_CIRCUITS, LABELS


def _legend(figure: Figure, results: Results, looks: dict[str, Look]) -> None:
    add_legend(figure, {results.labels.get(name, name): look for name, look in looks.items()})


def metric_figure(results: Results) -> Figure:
    summary = results.summary
    titles = {name: label for name, label in LABELS.items() if name in {*summary["metric"]}}
    figure = metric_panels(results, titles)
    if "expressibility_kl" in titles:
        panel = figure.axes[list(titles).index("expressibility_kl")]
        floor = at(summary, metric="expressibility_noise_floor")["mean"].max()
        panel.axhline(floor, color=GREY, linestyle=":")
        plain_log_axis(panel.yaxis)
    return figure


def _panels_by_size(table: pd.DataFrame, xlabel: str, ylabel: str) -> tuple[Figure, Iterator[Any]]:
    """A panel for each size: widths across, depths down."""
    widths, depths = sorted({*table["qubits"]}), sorted({*table["layers"]})
    is_crowded = table["model"].nunique() > FEW_CIRCUITS
    width = PAGE_INCHES if is_crowded else min(PAGE_INCHES, COLUMN_INCHES * len(widths))
    figure = new_figure(width, 0.4 + 1.6 * len(depths) + 0.8 * is_crowded)
    panels = figure.subplots(len(depths), len(widths), sharex="col", sharey=True, squeeze=False)
    figure.supxlabel(xlabel)
    figure.supylabel(ylabel)

    def each() -> Iterator[Any]:
        for (qubits, layers), rows in table.groupby(SIZE):
            panel = panels[depths.index(layers), widths.index(qubits)]
            panel.set_title(setting_name(qubits, layers))
            yield panel, qubits, rows

    return figure, each()


def information_by_distance(results: Results) -> Figure:
    distances = results.summary["metric"].str.extract(r"^mutual_information_d(\d+)$")[0]
    table = results.summary.assign(distance=distances.astype(float)).dropna(subset="distance")
    table = without_round_off(table)
    styles = model_looks(results.summary["model"].unique())
    figure, panels = _panels_by_size(table, "Distance between wires", "Mutual information (bits)")
    for panel, _, rows in panels:
        for model, line in rows.groupby("model", sort=False):
            plot_means(panel, line["distance"], line, **styles[model])
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    _legend(figure, results, styles)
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
    figure, panels = new_panels(len(places), columns, min(PAGE_INCHES, 1 + 1.8 * columns), 1.7, 0.2)
    for (model, qubits), rows in pairs[pairs["qubits"].isin(widths)].groupby(["model", "qubits"]):
        matrix = np.full([rows[1].max() + 1] * 2, np.nan)
        matrix[rows[0], rows[1]] = matrix[rows[1], rows[0]] = rows["value"]
        panel = panels[places.index((model, qubits))]
        image = panel.imshow(matrix, vmin=0, vmax=max(pairs["value"].max(), 1e-3))
        ticks = range(0, len(matrix), -(-len(matrix) // 6))
        title = (
            f"{fill(results.labels[model], 22)}\n{setting_name(qubits, deepest['layers'].max())}"
        )
        panel.set(title=title, xticks=ticks, yticks=ticks)
    figure.colorbar(image, ax=panels, label="Mutual information (bits)", shrink=0.8)
    return figure


def fidelities(results: Results) -> Figure:
    """In units of Haar's mean, 2^-n, in which Haar's density is near exp(-x) at every width."""
    table = results.draws[results.draws["metric"] == "fidelity"]
    styles = {model: look | {"marker": ""} for model, look in model_looks(results.listed).items()}
    wires = {(a["model"], a["qubits"], a["layers"]): a["wires"] for a in results.audits}
    figure, panels = _panels_by_size(table, "Fidelity over Haar's mean fidelity", "Density")
    haar = {"color": GREY, "linewidth": 2.5, "alpha": 0.6}
    for panel, _, rows in panels:
        for key, sample in rows.groupby(["model", *SIZE], sort=False):
            dimension = 2 ** wires[key]
            edges = np.linspace(0, min(12, dimension), 25)
            counts = np.histogram(dimension * sample["value"], edges)[0]
            heights = np.where(counts, counts / len(sample) / edges[1], np.nan)
            panel.step(edges, [*heights, heights[-1]], where="post", **styles[key[0]])
            masses = -np.diff((1 - edges / dimension) ** (dimension - 1))
            panel.plot(edges[1:] - edges[1] / 2, masses / edges[1], zorder=0, **haar)
        panel.set(yscale="log", ylim=(1e-5, 3))
    _legend(figure, results, styles | {"Haar": haar})
    return figure


def effect_sizes(results: Results) -> Figure:
    """Metrics down. Across: each pair's sizes or, with many circuits, all against the first."""
    table = results.comparisons[results.comparisons["metric"].isin(LABELS)]
    names, labels = [name for name in LABELS if name in {*table["metric"]}], results.labels
    if len(results.listed) > FEW_CIRCUITS:
        first, size = results.listed[0], max(zip(table["qubits"], table["layers"], strict=True))
        rows = table[(table["model_a"] == first) & (table[SIZE] == size).all(axis=1)]
        maps = {
            f"{labels[first]} minus each circuit": rows.assign(across=rows["model_b"].map(labels))
        }
        label, slant = (
            setting_name(*size),
            {"rotation": 35, "ha": "right", "rotation_mode": "anchor"},
        )
    else:
        table = table.sort_values(SIZE, kind="stable")
        table["across"] = table["qubits"].astype(str) + ", " + table["layers"].astype(str)
        pairs = table.groupby(["model_a", "model_b"], sort=False)
        maps, label, slant = (
            {f"{labels[a]} minus {labels[b]}": rows for (a, b), rows in pairs},
            "Qubits, layers",
            {},
        )
    across = list(next(iter(maps.values()))["across"].unique())
    height = len(maps) * (0.9 + 0.22 * len(names)) + (0.5 if slant else 0)
    figure = new_figure(min(PAGE_INCHES, 3.4 + 0.45 * len(across)), height)
    panels = figure.subplots(len(maps), squeeze=False)[:, 0]
    scale = SymLogNorm(1, vmin=-100, vmax=100)
    for panel, (title, rows) in zip(panels, maps.items(), strict=True):
        d, p = (
            rows.pivot(index="metric", columns="across", values=column).reindex(
                index=names, columns=across
            )
            for column in ("cohens_d", "p_holm")
        )
        image = panel.imshow(
            d.to_numpy(float), cmap=preferred("image.cmap", "RdBu"), norm=scale, aspect="auto"
        )
        for (y, x), value in np.ndenumerate(d.to_numpy(float)):
            text = "n/a" if np.isnan(value) else f"{value:z.{int(abs(value) < 9.95)}f}"
            look = {
                "size": "small",
                "in_layout": False,
                "color": "white" if abs(value) > 5 else "black",
            }
            star = "*" if p.iloc[y, x] < ALPHA else ""
            panel.text(x, y, text + star, ha="center", va="center", **look)
        panel.set_xticks(range(len(across)), across, size="small", **slant)
        panel.set_yticks(range(len(names)), [LABELS[name] for name in names])
        panel.set(title=fill(title, 36), xlabel=label)
    figure.colorbar(image, ax=panels, label="Cohen's d", format="{x:g}")
    return figure


FIGURES = {
    "metrics": metric_figure,
    "effect_sizes": effect_sizes,
    "information_by_distance": information_by_distance,
    "information_matrices": information_matrices,
    "fidelities": fidelities,
}
