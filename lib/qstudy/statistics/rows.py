"""How much a score owes to the test rows that happened to be drawn.

A row's influence is how far the score moves as the row's weight grows. The products of two runs'
influences add up to the covariance that a bootstrap of the rows would find with endless draws, in
a thousandth of the time. For the ROC-AUC this is the method of DeLong et al. (1988).
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from qstudy.statistics.repeats import ROUND_OFF, Dependence, Floats
from qstudy.tasks.classify import against_the_rest, class_ratios
from qstudy.tasks.task import Array, Score

RESAMPLES = 200


class Influence(NamedTuple):
    """Two runs' covariance is the sum of the products of their `values` at equal `places`."""

    units: Array  # the rows, groups or blocks of time that the run was tested on
    places: Array
    values: Floats

    def less(self, other: Influence) -> Influence:
        """That of the difference of two runs on the same rows."""
        return self._replace(values=self.values - other.values)


def by_unit(of_rows: Floats, units: Array) -> Influence:
    distinct = np.flatnonzero(np.bincount(units))
    unbiased = np.sqrt(len(distinct) / max(1, len(distinct) - 1))
    return Influence(distinct, distinct, np.bincount(units, of_rows)[distinct] * unbiased)


def row_dependence(repeats: Sequence[Influence], has_groups: bool) -> Dependence:
    """Of one series. Its covariance is NaN if the rows cannot tell it."""
    if not repeats or min(len(own.units) for own in repeats) < 2:
        return Dependence(shared=np.nan)
    units, places, values = map(np.concatenate, zip(*repeats, strict=True))
    count, total = len(repeats), np.square(np.bincount(places, values)).sum()
    shared = max(0, total - values @ values) / max(1, count * (count - 1))
    sampling = total / count**2 if total > ROUND_OFF**2 else 0
    df = np.count_nonzero(np.bincount(units)) - 1
    # A covariance that rests on a few groups is itself uncertain.
    return Dependence(0, shared, sampling, df, df if has_groups else np.inf)


def of_mean(values: Array) -> Floats:
    return (values - values.mean()) / len(values)


def score_influence(
    name: str,
    score: Score,
    targets: Array,
    outputs: Array,
    units: Array,
    unit_count: int,
    positive: int | None = None,
) -> Influence:
    """`units` numbers each row's unit, of `unit_count` in the whole study."""
    if name in _FORMULAS:
        options = {"positive": positive} if score.takes_positive else {}
        return by_unit(_FORMULAS[name](targets, outputs, **options), units)
    if score.per_row:
        return by_unit(of_mean(score.per_row(targets, outputs)), units)
    generator, replicates = np.random.default_rng(0), np.empty(RESAMPLES)
    for draw in range(RESAMPLES):  # every run draws the same weights for a unit
        rows = np.repeat(np.arange(len(units)), generator.poisson(1, unit_count)[units])
        replicates[draw] = score(targets[rows], outputs[rows]) if len(rows) else np.nan
    values = np.nan_to_num(replicates - np.nanmean(replicates)) / np.sqrt(RESAMPLES - 1)
    return Influence(np.unique(units), np.arange(RESAMPLES), values)


def of_classes(
    labels: Array, outputs: Array, recall_share: float, weights: str | Array = "equal"
) -> Floats:
    """Of a mean of `class_ratios`, with `weights` that are "equal", "rows" or given."""
    guesses, true = outputs.argmax(1), np.bincount(labels, minlength=outputs.shape[1])
    is_right, of_weights = guesses == labels, np.zeros(len(labels))
    ratios, sizes = class_ratios(labels, outputs, recall_share)
    is_scored, sizes = sizes > 0, np.where(sizes > 0, sizes, np.inf)
    if isinstance(weights, str):
        if weights == "rows":
            of_weights = of_mean(ratios[labels])
        weights = true / true.sum() if weights == "rows" else is_scored / is_scored.sum()
    step = weights / sizes
    as_true = step[labels] * (is_right - recall_share * ratios[labels])
    return as_true - (1 - recall_share) * (step * ratios)[guesses] + of_weights


def of_one_f1(is_own: Array, is_guessed: Array) -> Floats:
    """Of one class's F1, to which all other classes are alike."""
    return of_classes(1 * is_own, np.eye(2)[1 * is_guessed], 0.5, np.array([0, 1]))


def _of_area(
    of_one: Callable[[Array, Array], Floats],
    labels: Array,
    outputs: Array,
    positive: int | None = None,
) -> Floats:
    found = [
        of_one(is_own, np.unique(evidence, return_inverse=True)[1])
        for is_own, evidence in against_the_rest(labels, outputs, positive)
    ]
    return np.mean(found, axis=0) if found else np.zeros(len(labels))


def _of_roc(is_own: Array, ranks: Array) -> Floats:
    found = np.empty(len(ranks))
    for side, sign in [(is_own, 1), (~is_own, -1)]:
        others = np.bincount(ranks, ~side) / (~side).sum()
        found[side] = sign * of_mean((others.cumsum() - others / 2)[ranks[side]])
    return found


def _of_average_precision(is_own: Array, ranks: Array) -> Floats:
    own = np.bincount(ranks, is_own)
    hits, guessed = (counts[::-1].cumsum()[::-1] for counts in (own, np.bincount(ranks)))
    precision, weights = hits / guessed, own / own.sum()
    as_threshold = is_own * (precision[ranks] - weights @ precision) / own.sum()
    as_hit = is_own * (weights / guessed).cumsum()[ranks]
    return as_threshold + as_hit - (weights * precision / guessed).cumsum()[ranks]


def _of_rmse(targets: Array, outputs: Array) -> Floats:
    squares = (outputs[:, 0] - targets) ** 2
    return of_mean(squares) / (2 * np.sqrt(squares.mean()) or 1)


def _of_r2(targets: Array, outputs: Array) -> Floats:
    errors, spread = (outputs[:, 0] - targets) ** 2, (targets - targets.mean()) ** 2
    total = spread.sum() or 1
    return (spread * errors.sum() / total - errors) / total


_FORMULAS: dict[str, Callable[..., Floats]] = {
    "balanced_accuracy": partial(of_classes, recall_share=1),
    "recall": partial(of_classes, recall_share=1, weights="rows"),
    "precision": partial(of_classes, recall_share=0, weights="rows"),
    "f1": partial(of_classes, recall_share=0.5, weights="rows"),
    "macro_f1": partial(of_classes, recall_share=0.5),
    "roc_auc": partial(_of_area, _of_roc),
    "pr_auc": partial(_of_area, _of_average_precision),
    "rmse": _of_rmse,
    "r2": _of_r2,
}
