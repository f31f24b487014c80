"""Clouds and scans, drawn the same way for the workflow and for the command."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from qstudy.manifold.scan import LOGARITHMS
from qstudy.report.style import COLUMN_INCHES, new_figure
from qstudy.report.style import colours as palette

MOST_LABELS = 21  # with a legend


def add_cloud(
    figure: Figure,
    place: tuple[int, int, int],
    points: Any,
    colours: Any = None,
    labels: Any = None,
) -> Any:
    """A panel of 1-, 2- or 3-D points. Labels set the markers, and without colours those too."""
    points = np.pad(points, [(0, 0), (0, int(points.shape[1] == 1))])
    is_solid = points.shape[1] == 3
    solid: dict[str, Any] = {"projection": "3d", "computed_zorder": False} if is_solid else {}
    panel: Any = figure.add_subplot(*place, **solid)
    look = {"s": np.clip(6000 / len(points), 0.3, 12), "lw": 0, "rasterized": len(points) > 5000}
    names = [None] if labels is None else list(dict.fromkeys(sorted(labels)))
    groups = names if len(names) <= MOST_LABELS else [None]
    for number, (name, colour) in enumerate(zip(groups, cycle(palette()))):
        own = slice(None) if name is None else labels == name
        paint: dict[str, Any] = {"color": colour}
        if colours is not None:
            paint = {"c": colours[own], "vmin": np.nanmin(colours), "vmax": np.nanmax(colours)}
        marker = "o^sDvP*"[number % 7 if colours is not None else number // len(palette()) % 7]
        panel.scatter(*points[own].T, marker=marker, gid=name, **paint, **look)
    panel.set(xticks=[], yticks=[], **{"zticks": []} if is_solid else {})
    if is_solid:
        panel.view_init(12, -78)
        panel.set_aspect("equal")
    else:
        panel.set_aspect("equal", "datalim")
        panel.spines[:].set_visible(False)
    return panel


def add_legend(figure: Figure, panel: Any) -> None:
    if marked := [dots for dots in panel.collections if dots.get_gid() is not None]:
        names = [dots.get_gid()[:30] or "no label" for dots in marked]
        columns = int(figure.get_figwidth() / (0.55 + 0.06 * max(map(len, names))))
        legend = figure.legend(
            marked,
            names,
            loc="outside lower center",
            ncols=max(1, columns),
            handletextpad=0,
            columnspacing=1,
        )
        handles: list[Any] = legend.legend_handles
        for handle in handles:
            handle.set(sizes=[14])
            if marked[0].get_array() is not None:  # the colours stand for something else
                handle.set(array=None, color="0.4")


def embedding_figure(points: Any, colours: Any = None, labels: Any = None) -> Figure:
    figure = new_figure(COLUMN_INCHES, COLUMN_INCHES)
    add_legend(figure, add_cloud(figure, (1, 1, 1), points, colours, labels))
    return figure


def scan_figure(table: Any, log_epsilon: float, log_h: float) -> Figure:
    figure = new_figure(COLUMN_INCHES, 2.8)
    panel = figure.subplots()
    cells = panel.pcolormesh(LOGARITHMS, LOGARITHMS, table.clip(1e-3), norm=LogNorm(vmax=1))
    panel.plot(log_h, log_epsilon, "x", color="white")
    panel.set(xlabel="ln h", ylabel="ln epsilon")
    figure.colorbar(cells, label="Mean of |h² <L> - 1|")
    return figure
