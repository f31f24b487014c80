"""The figures, the table and the sentences of an overview."""

from collections.abc import Sequence
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from qstudy.core.wording import listing
from qstudy.report import Record
from qstudy.report.metric_figures import plot_means
from qstudy.report.results import SIZE, Results, at
from qstudy.report.style import (
    COLUMN_INCHES,
    GREY,
    PAGE_INCHES,
    add_grid,
    add_legend,
    model_looks,
    name_rows,
    new_panels,
    plain_log_axis,
)
from qstudy.report.tables import NOTHING, Table
from qstudy.studies.overview.settings import Overview
from qstudy.studies.supervised.report.headlines import headline
from qstudy.studies.supervised.report.standing import Standing
from qstudy.studies.supervised.report.training import learning_curves
from qstudy.studies.trainability.report.intervals import variances
from qstudy.studies.trainability.report.plotting import variance_scans
from qstudy.studies.trainability.report.tabulating import variance_text

BEST_CONTROL = "Best control"


def _first(results: Results) -> Results:
    return results.of_study(results.study["studies"][0])


def _standings(results: Results) -> dict[str, Standing]:
    return {name: Standing(results.of_study(name)) for name in results.study["studies"]}


def _scores(standing: Standing, first: Results) -> pd.DataFrame:
    """By label: the models that the first study lists, and this one's best control."""
    rows = standing.here(standing.everywhere).set_index("model")
    names = {model: first.labels[model] for model in first.listed if model in rows.index}
    if standing.best_control:
        names[standing.best_control] = BEST_CONTROL
    return rows.loc[list(names)].rename(names)


def _gradient_variances(results: Results) -> pd.DataFrame:
    """Of the summed outputs, for those of the models that were measured."""
    first, source = _first(results), results.of_study(results.study["trainability"])
    size = {setting: first.study[setting][0] for setting in SIZE}
    table = at(variances(source), metric="gradient_variance", **size)
    return table[table["model"].isin(first.listed)]


def score_figure(results: Results) -> Figure:
    """A panel for each study, since their scores may differ."""
    first, standings = _first(results), _standings(results)
    scores = {name: _scores(standing, first) for name, standing in standings.items()}
    names = [*(first.labels[model] for model in first.listed), BEST_CONTROL]
    names = [name for name in names if any(name in own.index for own in scores.values())]
    looks = model_looks(name for name in names if name != BEST_CONTROL)
    shape = (1, COLUMN_INCHES) if len(scores) == 1 else (min(3, len(scores)), PAGE_INCHES)
    figure, panels = new_panels(len(scores), *shape, 0.7 + 0.22 * len(names), 0, sharey=True)
    for panel, (study, rows) in zip(panels, scores.items(), strict=True):
        scale, places = standings[study].scale, rows.index.map(names.index)
        colours = [looks[name]["color"] if name in looks else GREY for name in rows.index]
        low, mean, high = scale.factor * rows[["ci_low", "mean", "ci_high"]].to_numpy().T
        panel.hlines(places, low, high, colours)
        panel.scatter(mean, places, color=colours, zorder=3)
        panel.set(title=fill(study, 30), xlabel=scale.axis_label("Test"))
        add_grid(panel, "x")
    name_rows(panels[0], names)
    return figure


def variance_and_score(results: Results) -> Figure:
    standing = Standing(first := _first(results))
    looks, shown = model_looks(first.listed), {}
    figure, (panel,) = new_panels(1, 1, COLUMN_INCHES, 2.4, 0)
    for row in _gradient_variances(results).itertuples():
        look = shown[first.labels[row.model]] = looks[row.model] | {"linestyle": ""}
        own = at(standing.here(standing.everywhere), model=row.model)
        plot_means(panel, [row.mean], own, standing.scale.factor, **look)
    panel.margins(0.12)
    plain_log_axis(panel.xaxis)
    panel.set(xlabel="Gradient variance", ylabel=standing.scale.axis_label("Test"))
    panel.set_title(first.folder.name)
    add_legend(figure, shown)
    return figure


def overview_table(results: Results) -> Table:
    first = _first(results)
    audits = {first.labels[own["model"]]: own for own in first.audits}
    weights = at(first.summary, metric="weights")
    columns = [
        ("Wires", {model: str(audit["wires"]) for model, audit in audits.items()}),
        (
            "Circuit weights",
            {m: f"{a['weights']} ({a['live_weights']})" for m, a in audits.items()},
        ),
        (
            "All weights",
            {first.labels[row.model]: f"{row.mean:,.0f}" for row in weights.itertuples()},
        ),
    ]
    for name, standing in _standings(results).items():
        scale, cells = standing.scale, {}
        for row in _scores(standing, first).itertuples():
            interval = (
                f" {scale.interval(row.ci_low, row.ci_high)}" if np.isfinite(row.ci_low) else ""
            )
            cells[row.Index] = scale.number(row.mean) + interval
        columns.append((scale.axis_label(f"{name}:"), cells))
    if results.study["trainability"]:
        rows = _gradient_variances(results).itertuples()
        columns.append(
            ("Gradient variance", {first.labels[r.model]: variance_text(r) for r in rows})
        )
    names = [first.labels[model] for model in first.listed]
    if any(BEST_CONTROL in cells for _, cells in columns):
        names.append(BEST_CONTROL)
    caption = (
        "The mean test score in each study, with its 95 % interval. In brackets after the circuit "
        "weights: those that change some output."
    )
    body = [[name, *(cells.get(name, NOTHING) for _, cells in columns)] for name in names]
    return Table(caption, ["Model", *(title for title, _ in columns)], body, 1)


def _headline(results: Results) -> str:
    names = results.study["studies"]
    return " ".join(headline(results.of_study(name), f"In the study “{name}”") for name in names)


def _methods(results: Results, runs: Sequence[Record]) -> list[str]:
    sources = listing(Overview(**results.study).sources)
    return [
        f"This page reads the results of {sources}. Their reports give the methods and the tests."
    ]


def _best_controls(results: Results) -> list[str]:
    found = []
    for name, standing in _standings(results).items():
        if best := standing.best_control:
            found.append(f"{standing.results.phrase(best)} in “{name}”")
    return [f"The best control was {listing(found)}."] if found else []


SENTENCES = {"scores": _best_controls}
HEADLINE, METHODS = _headline, _methods
TABLES = {"overview": overview_table}
FIGURES = {
    "accuracy_bars": score_figure,
    "first_learning_curves": lambda own: learning_curves(
        _first(own), _first(own).study["seeds"][0]
    ),
    "variance_and_accuracy": variance_and_score,
    "variance_scans": lambda own: variance_scans(own.of_study(own.study["trainability"])),
}
