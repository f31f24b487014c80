"""The tables of a hardware study."""

from textwrap import shorten

import pandas as pd

from qstudy import statistics
from qstudy.report.results import Results
from qstudy.report.tables import NOTHING, Table, audit_table, interval_text, number_text
from qstudy.studies.hardware.report.summaries import by_model, device_name, marked


def agreement_cells(agrees: pd.Series) -> list[str]:
    low, high = statistics.exact_interval(int(agrees.sum()), len(agrees))
    return [f"{agrees.sum()}/{len(agrees)}", interval_text(100 * low, 100 * high, 0)]


def hardware_table(results: Results) -> Table:
    jobs, outputs = dict(by_model(results.jobs)), dict(by_model(results.outputs))
    rows = []
    for name, own in by_model(marked(results)):
        errors = (outputs[name]["measured"] - outputs[name]["exact"]).abs()
        rows.append(
            [
                name,
                *(number_text(100 * own[side].mean()) for side in ("simulator", "device")),
                *agreement_cells(own["agree"]),
                *(str(jobs[name][count].max()) for count in ("depth", "two_qubit_gates")),
                *(number_text(error, 3) for error in (errors.mean(), errors.max())),
            ]
        )
    header = [
        "Model",
        "Exact (%)",
        "Device (%)",
        "Agree",
        "95 % interval",
        "Depth",
        "2-qubit gates",
    ]
    caption = (
        f"Accuracy of the exact simulation and of {device_name(results)}, and the rows on which "
        "they agree, with the Clopper-Pearson interval. Depth is after transpiling, without "
        "measurement. Errors are those of the measured outputs."
    )
    return Table(caption, [*header, "Mean error", "Largest"], rows, 1)


def class_table(results: Results) -> Table:
    rows = [
        [name, results.classes[label], *agreement_cells(rows["agree"])]
        for name, own in by_model(marked(results))
        for label, rows in own.groupby("label")
    ]
    caption = f"Agreement of {device_name(results)} with the exact simulation, by true class."
    return Table(caption, ["Model", "Class", "Agree", "95 % interval"], rows, 2)


def fit_table(results: Results) -> Table:
    rows = [
        [
            *(name, row.output),
            *(number_text(row.offset, 3), interval_text(row.offset_low, row.offset_high, 3)),
            *(number_text(row.slope, 3), interval_text(row.slope_low, row.slope_high, 3)),
            number_text(row.effective_volume),
            *(number_text(p, 3) for p in (row.predicted_fidelity, row.predicted_with_readout)),
        ]
        for name, own in by_model(results.fits)
        for row in own.itertuples()
    ]
    header = [
        "Offset",
        "95 % interval",
        "Slope",
        "95 % interval",
        "Volume",
        "Predicted",
        "With read-out",
    ]
    caption = (
        f"Measured = slope x exact + offset, on {device_name(results)}. T1 decay gives Z a "
        "positive offset. The slope is the observed fidelity. Predicted is exp(-eV), for the "
        "two-qubit gates V in the output's light cone and their mean error e; the last column adds "
        "read-out errors."
    )
    return Table(caption, ["Model", "Output", *header], rows, 2)


def job_table(results: Results) -> Table:
    rows = [
        [
            *(name, row.backend, "simulated" if pd.isna(row.job_id) else row.job_id),
            shorten(row.layout.strip("[]"), 48, placeholder=" ..."),
            *(str(row.rows), number_text(row.estimate_seconds, 0)),
            NOTHING if pd.isna(row.usage_seconds) else f"{row.usage_seconds:g}",
        ]
        for name, own in by_model(results.jobs)
        for row in own.itertuples()
    ]
    header = ["Model", "Backend", "Job", "Qubits", "Rows", "Estimated (s)", "Used (s)"]
    return Table("Jobs, with the qubit on which each wire ends, and QPU time.", header, rows, 4)


TABLES = {
    "hardware": hardware_table,
    "agreement_by_class": class_table,
    "fits": fit_table,
    "jobs": job_table,
    "audit": audit_table,
}
