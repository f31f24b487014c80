"""The tables of a metrics study."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from qstudy.report.results import SETTINGS, Results
from qstudy.report.tables import (
    MINUS,
    Table,
    audit_table,
    interval_text,
    number_text,
    p_value_text,
    seeds_text,
    size_cells,
)
from qstudy.studies.metrics.report import LABELS


def _headline_rows(table: pd.DataFrame) -> Iterator[Any]:
    for metric in LABELS:
        yield from (
            table[table["metric"] == metric].sort_values(SETTINGS, kind="stable").itertuples()
        )


def metric_table(results: Results) -> Table:
    rows = [
        [
            *(LABELS[row.metric], row.model, str(row.qubits), str(row.layers)),
            *(number_text(row.mean, 3), number_text(row.std, 3)),
            interval_text(row.ci_low, row.ci_high, 3),
        ]
        for row in _headline_rows(results.summary)
    ]
    header = ["Metric", "Circuit", "Qubits", "Layers", "Mean", "SD", "95 % interval"]
    return Table(
        "Means over seeds, with the sample standard deviation and t interval.", header, rows, 2
    )


def metric_difference_table(results: Results) -> Table:
    rows = [
        [
            *(LABELS[row.metric], row.model_a, row.model_b, str(row.qubits), str(row.layers)),
            *size_cells(results, row),
            number_text(row.difference, 3),
            interval_text(row.welch_ci_low, row.welch_ci_high, 3),
            number_text(row.cohens_d, 1),
            p_value_text(row.welch_p_holm, row.welch_note),
            seeds_text(row),
        ]
        for row in _headline_rows(results.comparisons)
    ]
    header = ["Metric", "A", "B", "Qubits", "Layers", "Blocks", "Live", f"A {MINUS} B"]
    caption = (
        "Differences, beside the blocks and live weights of A / B. The interval is Welch's, "
        "uncorrected; d is Cohen's; p is Welch's, Holm-corrected over each metric's rows. Seeds: "
        "how many would detect an effect of that size with 80 % power."
    )
    return Table(caption, [*header, "95 % interval", "d", "p", "Seeds"], rows, 3)


TABLES = {
    "metrics": metric_table,
    "metric_differences": metric_difference_table,
    "audit": audit_table,
}
