"""The tables of a metrics study."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from qstudy.report.results import SIZE, Results, at
from qstudy.report.tables import CORRECTED, MINUS, NOTHING, TEST_HEADER, Scale, Table, notes_on
from qstudy.studies.metrics.report import LABELS


def _leading_rows(table: pd.DataFrame) -> Iterator[tuple[Scale, Any]]:
    for metric, label in LABELS.items():
        for row in at(table, metric=metric).sort_values(SIZE, kind="stable").itertuples():
            yield Scale(metric, label), row


def metric_table(results: Results) -> Table:
    rows = [
        [
            *(scale.label, results.labels[row.model], str(row.qubits), str(row.layers)),
            *(scale.number(row.mean), scale.interval(row.ci_low, row.ci_high)),
        ]
        for scale, row in _leading_rows(results.summary)
    ]
    header = ["Metric", "Circuit", "Qubits", "Layers", "Value", "95 % interval"]
    return Table("Each metric's mean over seeds, with its t interval.", header, rows, 2)


def metric_difference_table(results: Results) -> Table:
    audits = {(own["model"], own["qubits"], own["layers"]): own for own in results.audits}
    rows, tests = [], results.comparisons[results.comparisons["metric"].isin(LABELS)]
    for scale, test in _leading_rows(tests):
        models, size = (test.model_a, test.model_b), (test.qubits, test.layers)
        counts = [
            " / ".join(str(audits.get((model, *size), {}).get(key, NOTHING)) for model in models)
            for key in ("blocks", "live_weights")
        ]
        names = [results.labels[model] for model in models]
        rows.append([scale.label, *names, *map(str, size), *counts, *scale.test_cells(test)])
    header = ["Metric", "A", "B", "Qubits", "Layers", "Blocks", "Live weights", f"A {MINUS} B"]
    caption = (
        f"Differences by Welch's test. Blocks and live weights are those of A / B. {CORRECTED}"
        f"{notes_on(tests)}"
    )
    return Table(caption, [*header, *TEST_HEADER], rows, 3)


TABLES = {"metrics": metric_table, "metric_differences": metric_difference_table}
