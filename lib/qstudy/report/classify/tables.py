"""The tables of a classify study."""

from qstudy.report.contents import LABELS
from qstudy.report.results import SETTINGS, Results
from qstudy.report.tables import (
    MINUS,
    Table,
    interval_text,
    number_text,
    p_value_text,
    seeds_text,
    size_cells,
    swept_settings,
)


def accuracy_table(results: Results) -> Table:
    summary = results.summary
    means = summary.set_index(["model", *SETTINGS, "metric"])["mean"]
    swept = swept_settings(summary)
    scores = summary[summary["metric"] == "test_accuracy"].sort_values(SETTINGS, kind="stable")
    rows = [
        [
            row.model,
            *(str(getattr(row, setting)) for setting in swept),
            *(
                f"{means[row.model, row.qubits, row.layers, count]:.0f}"
                for count in ("circuit_weights", "weights")
            ),
            str(row.n),
            number_text(100 * row.mean),
            number_text(100 * row.std),
            interval_text(100 * row.ci_low, 100 * row.ci_high),
        ]
        for row in scores.itertuples()
    ]
    header = ["Circuit weights", "All weights", "Seeds", "Mean", "SD", "95 % interval"]
    caption = "Test accuracy (%) over seeds, with the sample standard deviation and t interval."
    return Table(caption, ["Model", *map(str.capitalize, swept), *header], rows, 1)


def difference_table(results: Results) -> Table:
    comparisons = results.comparisons
    swept = swept_settings(comparisons)
    rows = [
        [
            row.model_a,
            row.model_b,
            *(str(getattr(row, setting)) for setting in swept),
            *size_cells(results, row) * bool(results.audits),
            number_text(100 * row.difference),
            interval_text(100 * row.paired_ci_low, 100 * row.paired_ci_high),
            p_value_text(row.paired_p_holm, row.paired_note),
            p_value_text(row.welch_p_holm, row.welch_note),
            number_text(row.cohens_d, 2),
            seeds_text(row),
        ]
        for row in comparisons[comparisons["metric"] == "test_accuracy"].itertuples()
    ]
    header = [
        *["Blocks", "Live weights"] * bool(results.audits),
        f"A {MINUS} B",
        "95 % interval",
        "Paired p",
        "Welch p",
        "d",
        "Seeds",
    ]
    caption = (
        "Differences in test accuracy (points). The interval is paired by seed and uncorrected; "
        "p-values are Holm-corrected over this table; d is Cohen's. Seeds: how many per model "
        "would detect an effect of that size with 80 % power, in one unpaired test."
    )
    return Table(caption, ["A", "B", *map(str.capitalize, swept), *header], rows, 2)


def entanglement_table(results: Results) -> Table:
    swept = swept_settings(results.summary)
    rows = []
    for (model, *_), group in results.summary.groupby(["model", *SETTINGS], sort=False):
        metrics = {row.metric: row for row in group.itertuples()}
        for name in (name for name in LABELS if name in metrics):
            cells = [model, LABELS[name], *(str(getattr(metrics[name], key)) for key in swept)]
            for row in (metrics[f"{name}_start"], metrics[name]):
                cells += [number_text(row.mean, 3), interval_text(row.ci_low, row.ci_high, 3)]
            rows.append(cells)
    header = ["At the start", "95 % interval", "Trained", "95 % interval"]
    caption = "Entanglement of the final state on test inputs: means and intervals over seeds."
    return Table(caption, ["Model", "Metric", *map(str.capitalize, swept), *header], rows, 2)
