"""The tables of a trainability study."""

from functools import partial
from typing import Any

from qstudy.report.results import SIZE, Results
from qstudy.report.tables import Table
from qstudy.studies.trainability.report import GRADIENT_LABELS
from qstudy.studies.trainability.report.intervals import variances


def variance_text(row: Any) -> str:
    return f"{row.mean:#.3g} [{row.low:#.3g}, {row.high:#.3g}]"


def variance_table(results: Results, prefix: str = "gradient") -> Table:
    """Of the metrics with that prefix, since all five are wider than a page."""
    labels = {name: label for name, label in GRADIENT_LABELS.items() if name.startswith(prefix)}
    rows = []
    for key, group in variances(results).groupby(["model", *SIZE], sort=False):
        cells = {row.metric: variance_text(row) for row in group.itertuples()}
        rows.append(
            [results.labels[key[0]], *map(str, key[1:]), *(cells[metric] for metric in labels)]
        )
    cost = "loss" if prefix == "loss" else "summed outputs"
    caption = (
        f"The variance of the gradient of the {cost}, as a mean over weights, with its 95 % "
        "bootstrap interval."
    )
    return Table(caption, ["Circuit", "Qubits", "Layers", *labels.values()], rows, 1)


TABLES = {
    "variance": variance_table,
    "loss_variance": partial(variance_table, prefix="loss"),
}
