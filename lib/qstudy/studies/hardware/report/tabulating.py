"""The tables of a hardware study."""

from textwrap import shorten

import pandas as pd

from qstudy.report.results import Results
from qstudy.report.tables import NOTHING, Scale, Table, number_text
from qstudy.studies.hardware.report.summaries import (
    SIDES,
    by_model,
    device_name,
    error_texts,
    has_classes,
    marked,
    share_of,
)

_FINE = Scale("", "")


def _score_cells(results: Results) -> dict[str, list[str]]:
    if not has_classes(results):
        models = by_model(results, results.predictions)
        return {name: error_texts(own) for name, own in models}
    cells = {}
    for name, own in by_model(results, marked(results)):
        _, low, high = share_of(own, "agreement")
        cells[name] = [number_text(100 * own[f"{side}_accuracy"].mean()) for side in SIDES]
        cells[name] += [f"{own['agreement'].sum()}/{len(own)}", f"[{low:.0f}, {high:.0f}]"]
    return cells


def hardware_table(results: Results) -> Table:
    jobs, outputs = (dict(by_model(results, results.table(name))) for name in ("jobs", "outputs"))
    rows = []
    for name, cells in _score_cells(results).items():
        errors = (outputs[name]["measured"] - outputs[name]["exact"]).abs()
        counts = [str(jobs[name][count].max()) for count in ("depth", "two_qubit_gates")]
        rows.append([name, *cells, *counts, *map(_FINE.number, (errors.mean(), errors.max()))])
    scores = ["Exact RMSE", "Device RMSE", "RMS gap"]
    caption = f"The exact simulation beside {device_name(results)}. "
    if has_classes(results):
        scores = [
            "Exact accuracy (%)",
            "Device accuracy (%)",
            "Rows that agree",
            "95 % interval (%)",
        ]
        caption += "The interval is Clopper and Pearson's, for the share that agree. "
    else:
        caption += "The RMS gap is that between the two sides' predictions. "
    caption += "Depth is after transpiling, without measurement. Errors are those of the outputs."
    header = ["Model", *scores, "Depth", "2-qubit gates", "Mean error", "Largest error"]
    return Table(caption, header, rows, 1)


def class_table(results: Results) -> Table:
    names = results.table("classes")["name"]
    rows = [
        [name, str(names[label]), str(len(rows)), str((~rows["agreement"]).sum())]
        for name, own in by_model(results, marked(results))
        for label, rows in own.groupby("label")
        if not rows["agreement"].all()
    ]
    caption = f"The true classes in which {device_name(results)} and the exact simulation disagree."
    return Table(caption, ["Model", "Class", "Rows", "Disagree"], rows, 2)


def fit_table(results: Results) -> Table:
    rows = [
        [
            *(name, row.output),
            *(_FINE.number(row.offset), _FINE.interval(row.offset_low, row.offset_high)),
            *(_FINE.number(row.slope), _FINE.interval(row.slope_low, row.slope_high)),
            number_text(row.effective_volume),
            *(number_text(p, 3) for p in (row.predicted_fidelity, row.predicted_with_readout)),
        ]
        for name, own in by_model(results, results.table("fits"))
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
            shorten(row.layout.strip("[]"), 28, placeholder=" ..."),
            *(str(row.rows), number_text(row.estimate_seconds, 0)),
            NOTHING if pd.isna(row.usage_seconds) else f"{row.usage_seconds:g}",
        ]
        for name, own in by_model(results, results.table("jobs"))
        for row in own.itertuples()
    ]
    header = ["Model", "Backend", "Job", "Qubits", "Rows", "Estimated (s)", "Used (s)"]
    return Table("Jobs, with the qubit on which each wire ends, and QPU time.", header, rows, 4)


TABLES = {
    "hardware": hardware_table,
    "agreement_by_class": class_table,
    "fits": fit_table,
    "jobs": job_table,
}
