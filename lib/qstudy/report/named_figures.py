"""Figures by the name of their file. Any metric's name gives that metric alone."""

from importlib import import_module

from matplotlib.figure import Figure

from qstudy.report.captions import drawn_by
from qstudy.report.results import Results


def named_figure(name: str, results: Results) -> Figure:
    module = import_module(f"qstudy.report.{drawn_by(name)}.figures")
    if name in module.FIGURES:
        return module.FIGURES[name](results)
    return module.metric_panels(results, name)
