"""The figures of an overview."""

from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from qstudy.report.results import Results
from qstudy.report.style import COLOURS, COLUMN_INCHES, PAGE_INCHES, model_styles, plain_log_axis
from qstudy.studies.overview.report.sources import accuracies, first_study, gradient_variances
from qstudy.studies.supervised.report.plotting import learning_curves
from qstudy.studies.trainability.report.plotting import variance_scans


def accuracy_bars(results: Results) -> Figure:
    studies, models = accuracies(results), first_study(results).listed
    figure = Figure((COLUMN_INCHES if len(models) * len(studies) <= 8 else PAGE_INCHES, 2.9))
    panel, width = figure.subplots(), 0.8 / len(studies)
    for number, ((name, scores), colour) in enumerate(zip(studies.items(), cycle(COLOURS))):
        places = np.arange(len(models)) - 0.4 + (number + 0.5) * width
        spread = 100 * scores["std"] if scores["std"].notna().any() else None
        panel.bar(places, 100 * scores["mean"], width, yerr=spread, color=colour, label=name)
    panel.set_xticks(range(len(models)), models, rotation=30, ha="right", rotation_mode="anchor")
    panel.set(ylabel="Test accuracy (%)", axisbelow=True)
    panel.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def first_learning_curves(results: Results) -> Figure:
    first = first_study(results)
    return learning_curves(first, first.settings["study"]["seeds"][0])


def variance_and_accuracy(results: Results) -> Figure:
    first = first_study(results)
    styles, scores = model_styles(first.listed), first.accuracy.set_index("model")
    figure = Figure((COLUMN_INCHES, 2.9))
    panel = figure.subplots()
    for row, marker in zip(gradient_variances(results).itertuples(), cycle("os^Dv")):
        mean, spread = 100 * scores.loc[row.model, ["mean", "std"]]
        look = {"fmt": marker, "color": styles[row.model]["color"], "ms": 4, "capsize": 2}
        panel.errorbar(row.mean, mean, spread, label=row.model, **look)
    plain_log_axis(panel.xaxis)
    panel.margins(0.12)
    panel.set(xlabel="Gradient variance", ylabel=f"Test accuracy in {first.folder.name} (%)")
    figure.legend(loc="outside upper center", ncols=2)
    return figure


FIGURES = {
    "variance_scans": variance_scans,
    "accuracy_bars": accuracy_bars,
    "first_learning_curves": first_learning_curves,
    "variance_and_accuracy": variance_and_accuracy,
}
