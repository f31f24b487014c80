"""The table of an overview."""

import pandas as pd

from qstudy.report.results import Results
from qstudy.report.tables import NOTHING, Table, number_text
from qstudy.studies.overview.report.sources import accuracies, first_study, gradient_variances
from qstudy.studies.trainability.report.tabulating import variance_text


def _score_text(score: pd.Series) -> str:
    spread = "" if pd.isna(score["std"]) else f" ({number_text(100 * score['std'])})"
    return number_text(100 * score["mean"]) + spread


def overview_table(results: Results) -> Table:
    first, studies = first_study(results), accuracies(results)
    audits = {audit["model"]: audit for audit in first.audits}
    weights = first.summary.query("metric == 'weights'").set_index("model")["mean"]
    columns = {
        "Wires": {model: str(audit["wires"]) for model, audit in audits.items()},
        "Circuit weights": {m: f"{a['weights']} ({a['live_weights']})" for m, a in audits.items()},
        "All weights": {model: f"{count:.0f}" for model, count in weights.items()},
    }
    by_study = [dict(scores.apply(_score_text, axis=1)) for scores in studies.values()]
    header, cells = [*columns, *studies], [*columns.values(), *by_study]
    if results.settings["study"]["trainability"]:
        header.append("Gradient variance")
        cells.append({r.model: variance_text(r) for r in gradient_variances(results).itertuples()})
    rows = [[model, *(column.get(model, NOTHING) for column in cells)] for model in first.listed]
    caption = (
        "Mean test accuracy (%) in each study, with the sample standard deviation over seeds. In "
        "brackets after the circuit weights: those that change some output."
    )
    return Table(caption, ["Model", *header], rows, 1)


TABLES = {"overview": overview_table}
