"""Figures by the name of their file. Any metric's name gives that metric alone."""

from matplotlib.figure import Figure

from qstudy.report.classify.figures import accuracy_figure, learning_curves
from qstudy.report.grid import figures as grid
from qstudy.report.results import Results

_FIGURES = {
    "accuracy": accuracy_figure,
    "learning_curves": learning_curves,
    "metrics": grid.metric_panels,
    "effect_sizes": grid.effect_sizes,
    "information_by_distance": grid.information_by_distance,
    "information_matrices": grid.information_matrices,
    "fidelities": grid.fidelities,
}


def named_figure(name: str, results: Results) -> Figure:
    return _FIGURES[name](results) if name in _FIGURES else grid.metric_panels(results, name)
