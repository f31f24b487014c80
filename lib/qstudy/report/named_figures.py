"""Figures by the name of their file. Any metric's name gives that metric alone."""

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from qstudy.report.classify.figures import accuracy_figure, confusion_figure, learning_curves
from qstudy.report.grid import figures as grid
from qstudy.report.hardware import figures as hardware
from qstudy.report.manifold import figures as manifold
from qstudy.report.overview import figures as overview
from qstudy.report.results import Results
from qstudy.report.trainability import figures as trainability

_FIGURES: dict[str, Callable[[Results], Figure]] = {
    "accuracy": accuracy_figure,
    "learning_curves": learning_curves,
    "confusion": confusion_figure,
    "variance": trainability.variance_figure,
    "variance_scans": trainability.variance_scans,
    "loss_variance_scans": partial(trainability.variance_scans, metric="loss_gradient_variance"),
    "accuracy_bars": overview.accuracy_bars,
    "first_learning_curves": overview.first_learning_curves,
    "variance_and_accuracy": overview.variance_and_accuracy,
    "device_accuracy": hardware.device_accuracy,
    "measured_outputs": hardware.measured_outputs,
    "embeddings": manifold.embeddings,
    "distance_errors": manifold.distance_errors,
    "paths": manifold.geodesic_paths,
    "scan": manifold.first_scan,
    "metrics": grid.metric_panels,
    "effect_sizes": grid.effect_sizes,
    "information_by_distance": grid.information_by_distance,
    "information_matrices": grid.information_matrices,
    "fidelities": grid.fidelities,
}


def named_figure(name: str, results: Results) -> Figure:
    return _FIGURES[name](results) if name in _FIGURES else grid.metric_panels(results, name)
