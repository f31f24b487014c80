"""The one plot style. Whatever a user's `matplotlibrc` sets comes first."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import cycle, pairwise
from textwrap import fill
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import AutoLocator, FixedLocator, LogLocator, NullFormatter

from qstudy.core.files import StrPath, atomic
from qstudy.report.latex import latex_text

COLUMN_INCHES, PAGE_INCHES = 3.4, 7.0
GREY = "0.5"  # of controls and of lines for reference
LINES, MARKERS = ("-", "--", ":", "-."), "os^Dv"
Look = dict[str, Any]

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.prop_cycle": cycler(color=_COLOURS),
    "axes.axisbelow": True,
    "axes.titlesize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "errorbar.capsize": 1.5,
    "figure.constrained_layout.use": True,
    "figure.labelsize": "medium",
    "grid.alpha": 0.3,
    "legend.frameon": False,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 250,
}


class Plot(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        self.savefig(picture := BytesIO(), format="png", dpi=150)
        return picture.getvalue()


def _users_style() -> dict[Any, Any]:
    # Read anew each time, since a worker or a notebook outlives an edit.
    given = mpl.rc_params_from_file(mpl.matplotlib_fname(), use_default_template=False)
    return {key: given[key] for key in given if key != "backend"}


def preferred(key: str, usual: Any) -> Any:
    """For a setting that differs from figure to figure, unless the user has fixed it."""
    return _users_style().get(key, usual)


@contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE | _users_style())
        yield


def new_figure(width: float, height: float) -> Figure:
    return Plot(preferred("figure.figsize", (width, height)))


def new_panels(
    count: int, columns: int, width: float, row_height: float, margin: float = 0.4, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """`margin` is the height of what all panels share, such as a legend."""
    rows = -(-count // columns)
    figure = new_figure(width, margin + rows * row_height)
    panels = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for place in range(count, len(panels)):
        panels[place].remove()
        panels[place - columns].tick_params(labelbottom=True)
    return figure, panels[:count]


def colours() -> list[Any]:
    return mpl.rcParams["axes.prop_cycle"].by_key().get("color", list(_COLOURS))


def model_looks(models: Iterable[str]) -> dict[str, Look]:
    given = cycle(mpl.rcParams["axes.prop_cycle"])
    return {
        model: {"color": colour, "linestyle": line, "marker": marker} | own
        for model, colour, line, marker, own in zip(
            models, cycle(colours()), cycle(LINES), cycle(MARKERS), given
        )
    }


def _grow(figure: Figure, inches: float) -> None:
    if preferred("figure.figsize", None) is None:
        figure.set_figheight(figure.get_figheight() + inches)


def add_legend(figure: Figure, looks: dict[str, Look]) -> None:
    """Above the panels, in as many columns as fit. The figure grows to make room."""
    size = mpl.rcParams["font.size"] / 72
    names = [fill(name, max(10, int((figure.get_figwidth() / size - 5) / 0.6))) for name in looks]
    longest = max((len(line) for name in names for line in name.split("\n")), default=0)
    columns = max(1, int(figure.get_figwidth() / (size * (4 + 0.55 * longest))))
    handles = [Line2D([], [], **look) for look in looks.values()]
    figure.legend(handles, names, loc="outside upper center", ncols=columns, columnspacing=1)
    lines = -(-len(looks) // columns) + sum(name.count("\n") for name in names)
    _grow(figure, 1.6 * size * lines)


def name_rows(panel: Axes, names: Sequence[str], row_inches: float = 0.2) -> None:
    """From the top down. The figure grows if its rows are too low for names of several lines."""
    names = ["\n".join(fill(line, 26) for line in name.split("\n")) for name in names]
    panel.set_yticks(range(len(names)), names)
    panel.set_ylim(len(names) - 0.35, -0.6)
    lines = [1, *(name.count("\n") + 1 for name in names), 1]
    needed = max(a + b for a, b in pairwise(lines)) / 2 * 1.25 * mpl.rcParams["font.size"] / 72
    if (figure := panel.get_figure(root=True)) and (grid := panel.get_gridspec()):
        _grow(figure, max(0, needed - row_inches) * (len(names) + 0.5) * grid.nrows)


def add_grid(panel: Axes, axis: Any = "both") -> None:
    if preferred("axes.grid", None) is None:
        panel.grid(axis=axis)


def plain_log_axis(axis: Axis) -> None:
    """A logarithmic axis with several ticks, however narrow, written as people write numbers."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
    low, high = axis.get_view_interval()
    if high < 8 * low:
        axis.set_major_locator(AutoLocator())
    else:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def scale_for_curve(panel: Axes, values: Sequence[float]) -> None:
    """A tick for each of these sorted x values, on a logarithmic scale if they span much."""
    least = min(value for value in values if value > 0)
    if values[-1] >= 10 * least and values[0] > 0:
        panel.set_xscale("log")
    elif values[-1] >= 10 * least:
        panel.set_xscale("symlog", linthresh=least, linscale=0.4)
        panel.set_xlim(-0.3 * least, 1.35 * values[-1])
    shown = values[:: -(-len(values) // 7)]
    panel.set_xticks(shown, [f"{value:,.6g}" for value in shown])
    panel.xaxis.minorticks_off()


def _keep_text_literal(figure: Figure) -> None:
    """Users' names hold characters that Matplotlib, or LaTeX, would take for mathematics."""
    special = r"[$%&#_{}~^\\<>|]" if mpl.rcParams["text.usetex"] else r"\$"

    def literal(text: str) -> str:
        return re.sub(special, lambda found: latex_text(found[0]), text)

    texts: list[Text] = [*figure.texts, *(text for own in figure.legends for text in own.texts)]
    ticks = {}  # read before any is changed, since panels may share them
    for panel in figure.axes:
        texts += [panel.title, panel.xaxis.label, panel.yaxis.label, *panel.texts]
        texts += legend.texts if (legend := panel.get_legend()) else []
        for axis in (panel.xaxis, panel.yaxis):
            if isinstance(axis.get_major_locator(), FixedLocator):
                ticks[axis] = axis.get_major_formatter().format_ticks([*axis.get_majorticklocs()])
    for axis, labels in ticks.items():
        if any(re.search(special, label) and "mathdefault" not in label for label in labels):
            axis.set_ticklabels([literal(label) for label in labels])
    for text in texts:
        text.set_text(literal(text.get_text()))


def make_figure(draw: Callable[[], Figure], paths: Iterable[StrPath] = ()) -> Figure:
    """Draws it in the style, and saves it in the format of each path."""
    with styled():
        _keep_text_literal(figure := draw())
        if engine := figure.get_layout_engine():
            engine.execute(figure)  # once for all formats
            figure.set_layout_engine("none")
        for path in paths:
            with atomic(path) as draft:
                # Without a date, the same figure is the same file.
                is_pdf = draft.suffix == ".pdf"
                figure.savefig(draft, metadata={"CreationDate": None} if is_pdf else {})
    return figure
