"""The one plot style."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from qstudy.core.files import StrPath, atomic

COLUMN_INCHES, PAGE_INCHES = 3.4, 7.0
# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
LINES = ("-", "--", ":", "-.")

mpl.rcParams.update(
    {
        "font.size": 8,
        "axes.titlesize": 8,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "figure.constrained_layout.use": True,
        "legend.frameon": False,
        "pdf.fonttype": 42,  # journals refuse Type 3 fonts
        "savefig.dpi": 250,
    }
)


def model_styles(models: Iterable[str]) -> dict[str, dict[str, Any]]:
    looks = zip(models, cycle(COLOURS), cycle(LINES))
    return {model: {"color": colour, "linestyle": line} for model, colour, line in looks}


def plain_log_axis(axis: Any) -> None:
    """A logarithmic axis with numbers as people write them."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def save_figure(figure: Figure, paths: Iterable[StrPath]) -> None:
    for path in paths:
        with atomic(path) as draft:
            # Without a date, the same figure is the same file.
            figure.savefig(draft, metadata={"CreationDate": None} if draft.suffix == ".pdf" else {})
        figure.set_layout_engine("none")  # the next format keeps this layout
