"""The tables of a classify study."""

from typing import Any

import pandas as pd

from qstudy.core.wording import features_name
from qstudy.report.results import Results, settings_in
from qstudy.report.tables import (
    MINUS,
    NOTHING,
    Table,
    audit_table,
    interval_text,
    number_text,
    p_value_text,
    seeds_text,
    setting_cells,
    size_cells,
    swept_settings,
)
from qstudy.studies.metrics.report import LABELS


def accuracy_table(results: Results) -> Table:
    keys, swept = ["model", *settings_in(results.summary)], swept_settings(results.summary)
    means = results.summary.pivot(index=keys, columns="metric", values="mean")
    scores = results.accuracy.join(means, on=keys).sort_values(keys[1:], kind="stable")
    rows = [
        [
            *(row.model, *setting_cells(row, swept)),
            *(f"{row.circuit_weights:.0f}", f"{row.weights:.0f}", str(row.n)),
            *(number_text(100 * row.mean), number_text(100 * row.std)),
            interval_text(100 * row.ci_low, 100 * row.ci_high),
            *(number_text(100 * row.test_precision), number_text(100 * row.test_f1)),
        ]
        for row in scores.itertuples()
    ]
    header = ["Circuit weights", "All weights", "Seeds", "Mean", "SD", "95 % interval"]
    caption = (
        "Test accuracy (%) over seeds, with the sample standard deviation and t interval. "
        "Precision and F1 are weighted by class size; so weighted, recall equals accuracy. "
        "Weights are those that the model trains."
    )
    return Table(
        caption, ["Model", *map(str.capitalize, swept), *header, "Precision", "F1"], rows, 1
    )


def accuracy_pairs(results: Results, of_controls: bool) -> pd.DataFrame:
    table = results.comparisons
    return table[(table["metric"] == "test_accuracy") & (table["control"] == of_controls)]


def _paired_cells(row: Any) -> list[str]:
    return [
        number_text(100 * row.difference),
        interval_text(100 * row.paired_ci_low, 100 * row.paired_ci_high),
        p_value_text(row.paired_p_holm, row.paired_note),
    ]


def difference_table(results: Results) -> Table:
    swept = swept_settings(results.comparisons)
    rows = [
        [
            *(row.model_a, row.model_b, *setting_cells(row, swept)),
            *size_cells(results, row) * bool(results.audits),
            *_paired_cells(row),
            p_value_text(row.welch_p_holm, row.welch_note),
            number_text(row.cohens_d, 2),
            seeds_text(row),
        ]
        for row in accuracy_pairs(results, of_controls=False).itertuples()
    ]
    header = [
        *["Blocks", "Live weights"] * bool(results.audits),
        *(f"A {MINUS} B", "95 % interval", "Paired p", "Welch p", "d", "Seeds"),
    ]
    caption = (
        "Differences in test accuracy (points). The interval is paired by seed and uncorrected; "
        "p-values are Holm-corrected over this table; d is Cohen's. Seeds: how many per model "
        "would detect an effect of that size with 80 % power, in one unpaired test."
    )
    return Table(caption, ["A", "B", *map(str.capitalize, swept), *header], rows, 2)


def control_table(results: Results) -> Table:
    swept = swept_settings(results.comparisons)
    rows = [
        [
            row.model_a,
            row.model_b.rpartition(".")[2],
            *setting_cells(row, swept),
            *_paired_cells(row),
        ]
        for row in accuracy_pairs(results, of_controls=True).itertuples()
    ]
    header = [*map(str.capitalize, swept), f"Model {MINUS} control", "95 % interval", "Paired p"]
    caption = (
        "Each circuit against its controls, in points of test accuracy. The interval is paired by "
        "seed and uncorrected; p is Holm-corrected over this table. Without entangling gates, "
        "inputs on unmeasured wires reach no output, so that gap measures more than entanglement."
    )
    return Table(caption, ["Model", "Control", *header], rows, 2)


def change_table(results: Results) -> Table:
    swept = swept_settings(results.changes)
    rows = [
        [
            row.model,
            features_name(row.scaling_a, row.whiten_a),
            features_name(row.scaling_b, row.whiten_b),
            *setting_cells(row, swept),
            number_text(100 * row.difference),
            interval_text(100 * row.ci_low, 100 * row.ci_high),
            p_value_text(row.p_holm, row.note),
        ]
        for row in results.changes.itertuples()
    ]
    header = [*map(str.capitalize, swept), f"A {MINUS} B", "95 % interval", "Paired p"]
    caption = (
        "One change to the features at a time, in points of test accuracy. The interval is paired "
        "by seed and uncorrected; p is Holm-corrected over this table."
    )
    return Table(caption, ["Model", "A", "B", *header], rows, 3)


def choice_table(results: Results) -> Table:
    tuning = results.tuning
    keys, swept = ["model", *settings_in(tuning)], swept_settings(tuning)
    tuned = list(tuning.columns.drop([*keys, "seed", "validation_accuracy", "chosen"]))
    rows = [
        [
            *(key[0], *setting_cells(next(runs.itertuples()), swept)),
            *(
                ", ".join(map(_choice_text, runs.loc[runs["chosen"], name]))
                if runs[name].notna().any()
                else NOTHING
                for name in tuned
            ),
        ]
        for key, runs in tuning.groupby(keys, sort=False)
    ]
    header = [name.replace("_", " ").capitalize() for name in (*swept, *tuned)]
    caption = "The settings that the validation rows chose, seed by seed."
    return Table(caption, ["Model", *header], rows, 1)


def _choice_text(value: Any) -> str:
    return "none" if pd.isna(value) else value if isinstance(value, str) else f"{value:.4g}"


def entanglement_table(results: Results) -> Table:
    swept = swept_settings(results.summary)
    keys, rows = ["model", *settings_in(results.summary)], []
    for (model, *_), group in results.summary.groupby(keys, sort=False):
        metrics = {row.metric: row for row in group.itertuples()}
        for name in (name for name in LABELS if name in metrics):
            cells = [model, LABELS[name], *setting_cells(metrics[name], swept)]
            for row in (metrics[f"{name}_start"], metrics[name]):
                cells += [number_text(row.mean, 3), interval_text(row.ci_low, row.ci_high, 3)]
            rows.append(cells)
    header = ["At the start", "95 % interval", "Trained", "95 % interval"]
    caption = "Entanglement of the final state on test inputs: means and intervals over seeds."
    return Table(caption, ["Model", "Metric", *map(str.capitalize, swept), *header], rows, 2)


TABLES = {
    "accuracy": accuracy_table,
    "differences": difference_table,
    "controls": control_table,
    "changes": change_table,
    "choices": choice_table,
    "entanglement": entanglement_table,
    "audit": audit_table,
}
