"""The table of a trainability study."""

from typing import Any

from qstudy.report.contents import GRADIENT_LABELS
from qstudy.report.results import SETTINGS, Results
from qstudy.report.tables import Table
from qstudy.report.trainability.intervals import variances


def variance_text(row: Any) -> str:
    return f"{row.mean:#.3g} [{row.low:#.3g}, {row.high:#.3g}]"


def variance_table(results: Results) -> Table:
    rows = []
    for key, group in variances(results).groupby(["model", *SETTINGS], sort=False):
        cells = {row.metric: variance_text(row) for row in group.itertuples()}
        rows.append([*map(str, key), *(cells[metric] for metric in GRADIENT_LABELS)])
    caption = "Gradient variance, as a mean over weights, with its 95 % bootstrap interval."
    return Table(caption, ["Circuit", "Qubits", "Layers", *GRADIENT_LABELS.values()], rows, 1)
