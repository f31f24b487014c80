"""Gradient variance under each condition."""

from textwrap import fill

import pandas as pd
from matplotlib.figure import Figure

from qstudy.core.wording import counted, listing
from qstudy.report.phrases import size_phrase, under
from qstudy.report.results import SIZE, Results, at
from qstudy.report.style import COLUMN_INCHES, PAGE_INCHES, add_legend, model_looks, new_panels
from qstudy.report.tables import Table, three_digits
from qstudy.studies.trainability.report.intervals import (
    headline_size,
    ratio,
    variances,
    with_interval,
)
from qstudy.studies.trainability.report.tabulating import variance_text

_LOSS = "loss_gradient_variance"


def _scan(results: Results) -> tuple[str, str, pd.DataFrame]:
    """Over layers if they vary, since noise flattens a circuit as it deepens."""
    table = at(variances(results, under_all=True), metric=_LOSS)
    scanned, fixed = SIZE[::-1] if table["layers"].nunique() > 1 else SIZE
    rows = at(table, **{fixed: headline_size(table)[fixed]})
    return scanned, fixed, rows.sort_values(scanned, kind="stable")


def condition_figure(results: Results) -> Figure:
    scanned, fixed, table = _scan(results)
    looks, count = model_looks(table["train_under"].unique()), len(results.listed)
    columns = 2 if count == 4 else min(3, count)
    width = COLUMN_INCHES if count == 1 else PAGE_INCHES
    figure, panels = new_panels(count, columns, width, 2.1, sharey=True)
    for panel, model in zip(panels, results.listed, strict=True):
        for name, line in at(table, model=model).groupby("train_under", sort=False):
            panel.plot(line[scanned], line["mean"], **looks[name])
            panel.vlines(line[scanned], line["low"], line["high"], looks[name]["color"])
        size = counted(table[fixed].iloc[0], fixed[:-1])
        panel.set(xlabel=scanned.capitalize(), title=fill(f"{results.labels[model]}, {size}", 34))
        panel.set_xticks(table[scanned].unique())
    if (table["mean"] > 0).any():
        panels[0].set_yscale("log")
    figure.supylabel("Gradient variance (loss)")
    add_legend(figure, looks)
    return figure


def condition_table(results: Results) -> Table:
    rows = [
        [
            results.labels[row.model],
            row.train_under,
            str(row.qubits),
            str(row.layers),
            variance_text(row),
        ]
        for row in at(variances(results, under_all=True), metric=_LOSS).itertuples()
    ]
    caption = "The variance of the loss's gradient, with its 95 % bootstrap interval."
    return Table(caption, ["Circuit", "Condition", "Qubits", "Layers", "Variance"], rows, 2)


def _sentences(results: Results) -> list[str]:
    scanned, _, table = _scan(results)
    found = []
    for model, rows in at(table, **{scanned: table[scanned].max()}).groupby("model", sort=False):
        first, *others = (row for _, row in rows.iterrows())
        if first["low"] <= 0:
            continue
        shares = [
            f"{with_interval(*ratio(results, row, first))} {under(row['train_under'])}"
            for row in others
        ]
        found.append(
            f"For {results.phrase(model)} with {size_phrase(first['qubits'], first['layers'])}, "
            f"the variance of the loss gradient was {three_digits(first['mean'])} "
            f"{under(first['train_under'])}. Relative to that, it was {listing(shares)}."
        )
    return found


FIGURES = {"variance_under_conditions": condition_figure}
TABLES = {"conditions": condition_table}
SENTENCES = {"conditions": _sentences}
