"""How the models were trained: their epochs, the settings that were chosen, and entanglement."""

from collections import Counter, defaultdict
from itertools import product
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from qstudy.core.wording import upper_first
from qstudy.report.results import Results, at
from qstudy.report.style import PAGE_INCHES, Look, add_legend, model_looks, new_panels
from qstudy.report.tables import Scale, Table, setting_cells, setting_header
from qstudy.studies.metrics.report import LABELS
from qstudy.studies.supervised.report.standing import Standing

MOST_SETTINGS = 4
_OF_TESTS = "test_under"  # a setting that has no bearing on training


def learning_curves(results: Results, seed: int | None = None) -> Figure:
    """Training loss and score by epoch, with a line for each run of a listed model."""
    standing, looks, history = Standing(results), model_looks(results.listed), results.history
    history = history[history["model"].isin(looks)]
    if seed is not None:
        history = at(history, seed=seed)
    if history.groupby(results.axes).ngroups > MOST_SETTINGS:
        history = standing.here(history)
    # A model that is refitted after inner folds has no validation rows.
    columns = product(["validation", "train"], [standing.score, standing.task.basic_score])
    drawable = [own for own in columns if "_".join(own) in history.dropna(axis=1, how="all")]
    part, name = drawable[0] if drawable else ("validation", standing.score)
    scale, settings = standing.scale_of(name), history.groupby(results.axes, sort=False)
    label = scale.axis_label("Training" if part == "train" else "Validation")
    figure, panels = new_panels(2 * max(1, len(settings)), 2, PAGE_INCHES, 2.1, 0)
    for loss, score, (key, rows) in zip(panels[::2], panels[1::2], settings, strict=False):
        for model, own in rows.groupby("model", sort=False):
            values = own.reindex(columns=["epoch", "train_loss", f"{part}_{name}"]).to_numpy(float)
            # One line with gaps draws far faster than a line for each run.
            starts = np.flatnonzero(np.diff(own.groupby(results.repeats).ngroup())) + 1
            epochs, losses, scores = np.insert(values, starts, np.nan, axis=0).T
            look: Look = looks[model] | {"marker": "." if own["epoch"].nunique() == 1 else ""}
            loss.plot(epochs, losses, **look)
            score.plot(epochs, scale.factor * scores, **look)
        setting = dict(zip(results.axes, key, strict=True))
        setting.pop(_OF_TESTS, None)
        title = results.setting_title(setting)
        loss.set(ylabel="Training loss", xlabel="Epoch", title=title)
        score.set(ylabel=label, xlabel="Epoch", title=title)
    for panel in panels:
        panel.locator_params("x", integer=True, min_n_ticks=1)
    drawn = history["model"].unique()
    add_legend(figure, {results.labels[model]: looks[model] | {"marker": ""} for model in drawn})
    return figure


def _value_text(value: Any) -> str:
    return "none" if pd.isna(value) else f"{value:.4g}" if isinstance(value, float) else str(value)


def choice_table(results: Results) -> Table:
    tuning, keys = results.tuning, ["model", *results.axes]
    tuned = tuning.columns.drop([*keys, *results.repeats, "chosen"], errors="ignore")
    tuned = tuned[~tuned.str.startswith("validation_")]
    chosen: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for model, tries in tuning.groupby("model", sort=False):
        names = [name for name in tuned if tries[name].nunique(dropna=False) > 1]
        best = tries[tries["chosen"]]
        for row, values in zip(best[keys].itertuples(), best[names].to_numpy(object), strict=True):
            for name, value in zip(names, values, strict=True):
                if model == "all_columns" and pd.isna(value):  # a setting of another estimator
                    continue
                title = upper_first(name.removeprefix("own_").replace("_", " "))
                key = results.labels[model], *setting_cells(results, row, _OF_TESTS), title
                chosen[key][_value_text(value)] += 1
    rows = [
        [*key, shorten(", ".join(f"{v} ({n})" for v, n in counts.most_common()), 55)]
        for key, counts in chosen.items()
    ]
    header = ["Model", *setting_header(results, _OF_TESTS), "Setting", "Chosen (times)"]
    judge = "inner folds" if results.study.get("tuning", {}).get("folds") else "validation rows"
    caption = f"The settings that the {judge} chose, and in how many runs."
    return Table(caption, header, rows, len(header))


def entanglement_table(results: Results) -> Table:
    summary, keys, rows = results.summary, ["model", *results.axes], []
    for name, label in LABELS.items():
        starts = at(summary, metric=f"{name}_start").set_index(keys).add_prefix("start_")
        scale = Scale(name, label)
        for row in at(summary, metric=name).join(starts, on=keys).itertuples():
            rows.append(
                [
                    *(label, results.labels[row.model], *setting_cells(results, row, _OF_TESTS)),
                    *(
                        scale.number(row.start_mean),
                        scale.interval(row.start_ci_low, row.start_ci_high),
                    ),
                    *(scale.number(row.mean), scale.interval(row.ci_low, row.ci_high)),
                ]
            )
    header = ["Metric", "Model", *setting_header(results, _OF_TESTS)]
    header += ["At the start", "95 % interval", "Trained", "95 % interval"]
    caption = (
        "Entanglement of the noiseless state on test inputs, before and after training. Local and "
        "global are the mutual information of neighbours and of wires further apart."
    )
    return Table(caption, header, rows, 2)


FIGURES = {"learning_curves": learning_curves}
TABLES = {"choices": choice_table, "entanglement": entanglement_table}
