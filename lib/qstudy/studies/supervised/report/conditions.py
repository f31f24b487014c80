"""Scores under noise and shots, whether training under them helped, and the cost on a device."""

from collections.abc import Iterator
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from qstudy.config.hardware import SECONDS_PER_EXECUTION, SECONDS_PER_JOB
from qstudy.core.wording import ALPHA, curve_label, listing, upper_first
from qstudy.report.comparisons import Series
from qstudy.report.conditions import condition_phrases
from qstudy.report.metric_figures import plot_means
from qstudy.report.phrases import under
from qstudy.report.results import Results, at
from qstudy.report.style import (
    COLUMN_INCHES,
    GREY,
    PAGE_INCHES,
    add_grid,
    add_legend,
    model_looks,
    new_panels,
    scale_for_curve,
)
from qstudy.report.tables import CORRECTED, TEST_HEADER, Table, notes_on, number_text
from qstudy.studies.supervised.report.gathering import SplitDesign
from qstudy.studies.supervised.report.robustness import testing_sentences
from qstudy.studies.supervised.report.standing import Standing

AXES = "train_under", "test_under"
USUAL_SHOTS = 1024
MOST_ROWS_OF_PANELS = 4


class _Panel(NamedTuple):
    name: str  # of the curve
    key: str
    axis: str
    others: dict[str, str]  # the condition on the other axis
    rows: pd.DataFrame


def _by_condition(standing: Standing) -> pd.DataFrame:
    """The leading score under every condition, at the setting that findings are of."""
    setting = {key: value for key, value in standing.setting.items() if key not in AXES}
    return at(standing.everywhere, **setting)


def _where(standing: Standing) -> str:
    """The setting that findings are of, but for its conditions."""
    setting = {key: value for key, value in standing.setting.items() if key not in AXES}
    return f" ({text})" if (text := standing.results.setting_text(setting)) else ""


def _panels(standing: Standing) -> Iterator[_Panel]:
    """A curve of tests for each training condition, and one of trainings for each test."""
    table, curves = _by_condition(standing), standing.results.settings["curves"]
    points = {point for curve in curves.values() for point in curve["values"]}
    for axis, other in (AXES[::-1], AXES):
        names = list(table[other].unique()) if other in table else []
        shown = [name for name in names if name not in points] or names[:1]
        for others in [{other: name} for name in shown[:MOST_ROWS_OF_PANELS]] or [{}]:
            for name, curve in curves.items() if axis in table else ():
                rows = at(table, **others).assign(value=table[axis].map(curve["values"]))
                if rows["value"].nunique() > 1:
                    yield _Panel(name, curve["key"], axis, others, rows.dropna(subset="value"))


def _best_classical(standing: Standing) -> str | None:
    kinds = standing.results.settings["model_kinds"]
    return next((name for name in standing.means.index if not kinds[name]["is_quantum"]), None)


def curve_figure(results: Results) -> Figure:
    standing = Standing(results)
    shown, scale, classical = list(_panels(standing)), standing.scale, _best_classical(standing)
    columns = max(1, min(3, sum(own.others == shown[0].others for own in shown)))
    width = COLUMN_INCHES if columns == 1 else PAGE_INCHES
    figure, panels = new_panels(max(1, len(shown)), columns, width, 2.2, 0, sharey=True)
    looks = {n: own for n, own in model_looks(results.listed).items() if n in standing.quantum}
    line: dict[str, Any] = {"color": GREY, "linestyle": "--"}
    for place, (panel, (name, key, axis, others, rows)) in enumerate(
        zip(panels, shown, strict=False)
    ):
        scale_for_curve(panel, sorted(rows["value"].unique()))
        spacing = panel.xaxis.get_transform()
        gap = 0.012 * np.ptp(spacing.transform(rows["value"].to_numpy(float)))
        for number, (model, look) in enumerate(looks.items()):
            own = at(rows, model=model).sort_values("value")
            shift = gap * (number - (len(looks) - 1) / 2)  # so that no interval hides another
            x = spacing.inverted().transform(
                spacing.transform(own["value"].to_numpy(float)) + shift
            )
            plot_means(panel, x, own, scale.factor, **look)
        if classical:
            panel.axhline(scale.factor * standing.means[classical], **line)
        verb = "training" if axis == "train_under" else "testing"
        is_ambiguous = any(own.key == key and own.name != name for own in shown)
        panel.set_xlabel(f"{curve_label(key)} in {verb}" + (f" ({name})" if is_ambiguous else ""))
        panel.set_title(upper_first(fill(results.setting_text(others), 40)))
        if place % columns == 0:
            panel.set_ylabel(scale.axis_label("Test"))
        add_grid(panel, "y")
    legend = {results.labels[model]: look for model, look in looks.items()}
    add_legend(figure, legend | ({results.labels[classical]: line} if classical else {}))
    return figure


def condition_table(results: Results) -> Table:
    standing = Standing(results)
    table, scale = _by_condition(standing), standing.scale
    axes = [axis for axis in AXES if axis in table]
    models = standing.featured
    rows = [
        [*key, *map(scale.number, own.set_index("model")["mean"][models])]
        for key, own in table.groupby(axes, sort=False)
    ]
    names = {"train_under": "Trained under", "test_under": "Tested under"}
    caption = f"{scale.axis_label('Mean test')} under each condition{_where(standing)}."
    return Table(
        caption,
        [*map(names.__getitem__, axes), *map(results.labels.__getitem__, models)],
        rows,
        len(axes),
    )


def training_effects(results: Results) -> pd.DataFrame:
    """Each circuit as trained under a condition, less as trained under the study's first, where
    both are tested under that condition. If none is, they are compared under every test."""
    standing = Standing(results)
    if "train_under" not in results.swept or "test_under" not in results.axes:
        return pd.DataFrame()
    series, known = Series(SplitDesign(results)), results.settings["conditions"]
    setting = {key: value for key, value in standing.setting.items() if key not in AXES}
    keys = at(series.keys, metric=standing.scale.metric, **setting)
    keys = keys[keys["model"].isin(standing.quantum)].reset_index()
    is_first = keys["train_under"] == standing.given["train_under"]
    pairs = keys[~is_first].merge(keys[is_first], on=["model", "test_under"], suffixes=("", "_0"))
    is_matched = [known[own.train_under] == known[own.test_under] for own in pairs.itertuples()]
    if any(is_matched):
        pairs = pairs[is_matched].drop_duplicates(["model", "train_under"]).reset_index(drop=True)
    a, b = pairs["index"].to_numpy(), pairs["index_0"].to_numpy()
    means = {"with_it": np.nanmean(series.values[a], 1), "without": np.nanmean(series.values[b], 1)}
    tests = series.test(a, b).replace({"note": {"": None}})
    return pairs[["model", *AXES]].assign(**means).join(tests)


def effect_table(results: Results) -> Table:
    standing, tests = Standing(results), training_effects(results)
    scale, first = standing.scale, standing.given.get("train_under")
    rows = [
        [
            *(results.labels[test.model], test.train_under, test.test_under),
            *(scale.number(test.with_it), scale.number(test.without), *scale.test_cells(test)),
        ]
        for test in tests.itertuples()
    ]
    header = ["Model", "Trained under", "Tested under", scale.heading, f"Trained under {first}"]
    caption = f"What training under a condition changes in test {scale.name}. {CORRECTED}"
    return Table(
        caption + (notes_on(tests) if rows else ""), [*header, "Change", *TEST_HEADER], rows, 3
    )


def effect_sentences(results: Results) -> list[str]:
    standing, tests = Standing(results), training_effects(results)
    if tests.empty:
        return []
    scale, found = standing.scale, []
    for (trained, tested), own in tests.groupby(list(AXES), sort=False):
        gains, is_clear = scale.sign * own["difference"], own["p_holm"] < ALPHA

        def named(rows: pd.DataFrame) -> str:
            return listing(
                f"{results.phrase(test.model)} (by {scale.gap(test.difference)})"
                for test in rows.itertuples()
            )

        clauses = [
            f"significantly {verb} {named(own[chosen])}"
            for verb, chosen in [
                ("helped", is_clear & (gains > 0)),
                ("hurt", is_clear & (gains < 0)),
            ]
            if chosen.any()
        ]
        if not is_clear.all():
            unclear = own[~is_clear]
            who = listing(map(results.phrase, unclear["model"]))
            ends = dict.fromkeys(map(scale.number, unclear["difference"].agg(["min", "max"])))
            change = " to ".join(ends) + (" percentage points" if scale.is_share else "")
            change = f"changes ranged from {change}" if len(ends) > 1 else f"change was {change}"
            who = who if clauses or len(own) == 1 else "any circuit"
            clauses.append(f"was not shown to help or hurt {who} (the observed {change})")
        found.append(
            f"In tests {under(tested)}, training {under(trained)} rather than "
            f"{under(standing.given['train_under'])} {listing(clauses)}."
        )
    return found


def _costs(results: Results) -> pd.DataFrame:
    """By circuit and training condition: the mean circuits, shots and hours of one training."""
    standing, details = Standing(results), results.details
    if "device_circuits" not in details:
        return pd.DataFrame()
    rows = standing.here(details[details["model"].isin(standing.quantum)], but="train_under")
    keys = [key for key in ("model", "train_under") if key in rows]
    table = rows.groupby(keys, sort=False)[["device_circuits", "device_jobs"]].mean().dropna()
    table, known = table.reset_index(), results.settings.get("conditions", {})
    names = table.get("train_under", [next(iter(known), "")] * len(table))
    table["shots"] = [known.get(name, {}).get("shots") or USUAL_SHOTS for name in names]
    seconds = SECONDS_PER_EXECUTION * table["device_circuits"] * table["shots"]
    return table.assign(hours=(seconds + SECONDS_PER_JOB * table["device_jobs"]) / 3600)


def _rounded(value: float) -> str:
    """To two digits, since these are estimates."""
    rounded = float(f"{value:.2g}")
    return number_text(rounded, 0) if rounded >= 10 else f"{rounded:g}"


def cost_table(results: Results) -> Table:
    table = _costs(results)
    trained = ["Trained under"] if "train_under" in table else []
    rows = [
        [
            *(results.labels[row.model], *([row.train_under] if trained else [])),
            *(_rounded(row.device_circuits), f"{row.shots:,}", _rounded(row.hours)),
        ]
        for row in table.itertuples()
    ]
    caption = (
        f"What one training would cost on a device{_where(Standing(results))}: "
        "the chosen settings of one seed, for the epochs "
        "that it ran, with validation. Hours follow IBM's rough rule of "
        f"{SECONDS_PER_JOB} s for each job and {1000 * SECONDS_PER_EXECUTION:g} ms for each shot, "
        "with one job for each step. Kernels are not counted. Nothing ran on a device."
    )
    return Table(
        caption, ["Model", *trained, "Circuits", "Shots", "QPU hours"], rows, 1 + len(trained)
    )


def _on_costs(results: Results) -> list[str]:
    if (table := _costs(results)).empty:
        return []

    def span(column: str) -> str:
        return " to ".join(dict.fromkeys(map(_rounded, table[column].agg(["min", "max"]))))

    return [
        f"On a device, training one circuit once{_where(Standing(results))} would take about "
        f"{span('device_circuits')} circuits and {span('hours')} QPU hours. Further seeds and "
        "settings multiply that."
    ]


def _on_conditions(results: Results) -> list[str]:
    found = effect_sentences(results)
    if found:
        known = results.settings["conditions"]
        names = training_effects(results)["test_under"].unique()
        if unsampled := [name for name in names if not known[name]["shots"]]:
            found.append(
                f"{upper_first(listing(map(under, unsampled)))}, there are no shots, so later "
                "layers can learn to scale up outputs that noise has shrunk. With shots, "
                "their error would grow too."
            )
    if tested := testing_sentences(results):
        start = f"These are changes from each model's own score{Standing(results).where}."
        found.append("\n".join([start, *tested]))
    return [*found, f"The conditions are simulated: {condition_phrases(results.settings)}."]


FIGURES = {"condition_curves": curve_figure}
TABLES = {
    "conditions": condition_table,
    "training_effects": effect_table,
    "device_cost": cost_table,
}
SENTENCES = {"conditions": _on_conditions, "device_cost": _on_costs}
