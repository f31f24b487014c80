"""What the models predict: class by class or, in regression, row by row."""

from collections.abc import Sequence
from textwrap import fill
from typing import NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qstudy.core.wording import listing
from qstudy.errors import QStudyError
from qstudy.report.results import Results, at
from qstudy.report.style import (
    COLUMN_INCHES,
    GREY,
    PAGE_INCHES,
    new_panels,
    preferred,
)
from qstudy.report.tables import Table, number_text
from qstudy.studies.supervised.report.standing import Standing, outputs_of, positive_class
from qstudy.tasks.classify import against_the_rest, is_unbalanced
from qstudy.tasks.task import Array

MOST_NAMED_CLASSES, MOST_NUMBERED_CLASSES, MOST_DOTS = 20, 12, 2000


class Majority(NamedTuple):
    """A model that always predicts the commonest training class."""

    name: str
    scores: dict[str, float]
    is_unbalanced: bool


def _classes(results: Results, dataset: str | None) -> pd.DataFrame:
    table = results.table("classes").fillna({"name": ""})
    return at(table, dataset=dataset) if dataset else table


def majority_scores(standing: Standing, dataset: str | None) -> Majority | None:
    if (classes := _classes(standing.results, dataset)).empty:
        return None
    commonest = classes.get("train_rows", classes["test_rows"]).argmax()
    # The counts are means over repeats, so only a multiple of them keeps their shares.
    counts = (classes["test_rows"] * max(1, 1e4 // classes["test_rows"].sum())).round()
    labels = np.repeat(classes["label"].to_numpy(), counts.astype(int))
    outputs = np.broadcast_to(np.eye(len(classes))[commonest], (len(labels), len(classes)))
    task = standing.task.with_positive(positive_class(standing.results, dataset))
    scores = {own: task.scores[own](labels, outputs) for own in ("accuracy", standing.score)}
    return Majority(classes["name"].iloc[commonest], scores, is_unbalanced(labels))


def class_sentence(standing: Standing, dataset: str | None) -> str:
    if not (majority := majority_scores(standing, dataset)):
        return ""
    classes = _classes(standing.results, dataset)
    shares = 100 * classes["test_rows"] / classes["test_rows"].sum()
    if len(classes) <= 5:
        parts = listing(
            f"{number_text(own)} % “{name}”"
            for name, own in zip(classes["name"], shares, strict=True)
        )
    else:
        span = " to ".join(dict.fromkeys(f"{end:.1f}" for end in (shares.min(), shares.max())))
        parts = f"of {len(classes):,} classes, with {span} % each"
    scales = {standing.scale_of(name): value for name, value in majority.scores.items()}
    scores = listing(f"{scale.text(value)} {scale.name}" for scale, value in scales.items())
    return (
        f"The test rows{f' of {dataset}' if dataset else ''} were {parts}. Always predicting the "
        f"commonest training class (“{majority.name}”) would give {scores}."
    )


def positive_sentence(results: Results) -> str:
    """Names the positive one of two classes."""
    if "dataset" in results.swept or (positive := positive_class(results, None)) is None:
        return ""
    name = at(_classes(results, None), label=positive)["name"].iloc[0]
    return f"For PR-AUC and ROC curves, the positive class was “{name}”."


def _sentences(results: Results) -> list[str]:
    standing = Standing(results)
    if "dataset" in results.swept:
        lines = [class_sentence(standing, name) for name in results.runs["dataset"].unique()]
        return ["\n".join(lines)] if any(lines) else []
    if len(standing.featured) == len(results.listed):
        return []
    return [f"Of the {len(results.listed)} models, the best quantum and classical ones are shown."]


def class_table(results: Results) -> Table:
    standing = Standing(results)
    classes, models = _classes(results, None), standing.featured
    means = standing.here(results.summary).set_index(["model", "metric"])["mean"].to_dict()
    rows = [
        [
            *(row.name, number_text(100 * row.test_rows / classes["test_rows"].sum())),
            *(
                number_text(100 * means.get((m, f"test_f1_class_{row.label}"), np.nan))
                for m in models
            ),
        ]
        for row in classes.itertuples()
    ]
    header = ["Class", "Share of rows (%)", *(results.labels[model] for model in models)]
    caption = f"Each class's share of the test rows, and each model's F1 (%) on it{standing.where}."
    return Table(caption, header, rows, 1)


def confusion_counts(predictions: pd.DataFrame, classes: int) -> Array:
    """True classes down, and predicted ones across."""
    cells = predictions["label"] * classes + predictions["prediction"]
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def _model_panels(
    standing: Standing, most_columns: int, xlabel: str, ylabel: str, tick_inches: float = 0
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A square panel for each featured model, with that model's predictions."""
    results, models = standing.results, standing.featured
    columns = len(models) if len(models) <= most_columns else 2 if len(models) == 4 else 3
    columns = min(columns, most_columns)
    width = COLUMN_INCHES + 1.5 * tick_inches if columns == 1 else PAGE_INCHES
    side = min(2.5, (width - 0.9 - tick_inches) / columns)
    titles = [fill(results.labels[model], int(14 * side)) for model in models]
    height = side + 0.3 + 0.15 * max(title.count("\n") for title in titles)
    # A panel with none below it has names of its own.
    margin = 0.3 + tick_inches * (2 if len(models) % columns else 1)
    figure, panels = new_panels(
        len(models), columns, width, height, margin, sharex=True, sharey=True
    )
    figure.supxlabel(xlabel)
    if setting := results.setting_title(standing.setting):
        figure.suptitle(fill(setting, int(14 * width)), size="medium")
    figure.supylabel(ylabel)
    rows = standing.here(results.predictions)
    for panel, title in zip(panels, titles, strict=True):
        panel.set(title=title, aspect="equal")
    return figure, [(panel, at(rows, model=m)) for panel, m in zip(panels, models, strict=True)]


def _short_names(names: Sequence[str]) -> list[str]:
    """Cut in the middle, and numbered as in classes.csv if two would then read the same."""
    short = [name if len(name) <= 18 else f"{name[:10]}…{name[-7:]}" for name in names]
    if len(set(short)) == len(short):
        return short
    return [f"{label}: {name}" for label, name in enumerate(short)]


def confusion_figure(results: Results) -> Figure:
    names = _short_names(list(_classes(results, None)["name"]))
    longest = max(map(len, names)) if len(names) <= MOST_NAMED_CLASSES else 0
    most_columns = 4 if len(names) <= 4 else 3 if len(names) <= 10 else 2
    figure, panels = _model_panels(
        Standing(results),
        most_columns,
        "Predicted class",
        "True class",
        0.055 * max(0, longest - 6),
    )
    shades = mpl.colormaps[preferred("image.cmap", "Blues")]
    columns = len({panel.get_position().x0 for panel, _ in panels})
    for panel, rows in panels:
        counts = confusion_counts(rows, len(names))
        shares = counts / np.maximum(1, counts.sum(1, keepdims=True))
        image = panel.imshow(100 * shares, cmap=shades, vmin=0, vmax=100, interpolation="none")
        if len(names) <= MOST_NAMED_CLASSES:
            is_crowded = longest > 2 and longest * len(names) > min(36, 80 / columns)
            panel.set_xticks(
                range(len(names)), names, size="small", rotation=90 if is_crowded else 0
            )
            panel.set_yticks(range(len(names)), names, size="small")
            panel.tick_params(length=0)
        if len(names) <= MOST_NUMBERED_CLASSES:
            # In proportion to the font, and small enough for the widest count to fit its cell.
            size = mpl.rcParams["font.size"] * min(
                1, 24 / len(names) / max(3, len(str(counts.max())))
            )
            is_dark = shades(shares)[..., :3].mean(-1) < 0.5
            for y, x in np.argwhere(counts > (0 if len(names) > 4 else -1)):
                look = {"color": "white" if is_dark[y, x] else "black", "size": size}
                panel.text(x, y, counts[y, x], ha="center", va="center", in_layout=False, **look)
    axes = [panel for panel, _ in panels]
    figure.colorbar(image, ax=axes, label="% of the true class", shrink=0.7, aspect=30)
    return figure


def mean_roc(
    predictions: pd.DataFrame, repeats: list[str], false_rates: Array, positive: int | None = None
) -> Array:
    """The rate of true positives at each rate of false ones, over repeats and classes."""
    labels, outputs, curves = predictions["label"].to_numpy(), outputs_of(predictions), []
    for rows in predictions.groupby(repeats).indices.values():
        for is_own, evidence in against_the_rest(labels[rows], outputs[rows], positive):
            # scikit-learn's roc_curve spends ten times as long on its checks.
            ranks = np.unique(-evidence, return_inverse=True)[1] + 1
            false, true = (
                np.bincount(ranks, side).cumsum() / side.sum() for side in (~is_own, is_own)
            )
            curves.append(np.interp(false_rates, false, true))
    return np.mean(curves, axis=0) if curves else np.full(len(false_rates), np.nan)


def roc_figure(results: Results) -> Figure:
    standing = Standing(results)
    if "score_0" not in results.predictions:
        raise QStudyError("these results hold no scores of rows, so they have no ROC curves")
    rows, rates = standing.here(results.predictions), np.linspace(0, 1, 101) ** 2
    areas = at(standing.here(results.summary), metric="test_roc_auc").set_index("model")["mean"]
    positive = positive_class(results, rows["dataset"].iloc[0] if "dataset" in rows else None)
    figure, (panel,) = new_panels(1, 1, COLUMN_INCHES, 2.5)
    for model, look in standing.looks.items():
        if model in standing.featured or model not in results.listed:
            area = f" ({number_text(areas[model], 3)})" if model in areas else ""
            look |= {"marker": "", "label": f" {fill(results.labels[model] + area, 36)}"}
            curve = mean_roc(at(rows, model=model), results.repeats, rates, positive)
            panel.plot([0, *rates], [0, *curve], **look)
    panel.axline((0, 0), slope=1, color=GREY, linestyle=":")
    panel.set(xlabel="False positive rate", ylabel="True positive rate")
    panel.set_title(fill(results.setting_title(standing.setting), 44))
    panel.legend(loc="lower right", fontsize="small")
    return figure


def prediction_figure(results: Results) -> Figure:
    standing = Standing(results)
    figure, panels = _model_panels(standing, 4, "True value", "Predicted")
    ends = []
    for (panel, rows), model in zip(panels, standing.featured, strict=True):
        values = at(rows, seed=rows["seed"].iloc[0])[["target", "prediction"]].to_numpy()
        look = {"color": standing.looks[model]["color"], "rasterized": len(values) > MOST_DOTS}
        panel.plot(*values.T, ".", alpha=0.6, **look)
        ends += [values.min(), values.max()]
    for panel, _ in panels:
        panel.plot(*[[min(ends), max(ends)]] * 2, color=GREY, linestyle=":")
    return figure


FIGURES = {"confusion": confusion_figure, "roc": roc_figure, "predictions": prediction_figure}
TABLES = {"classes": class_table}
SENTENCES = {"classes": _sentences}
