"""Classification. Outputs are logits or decision values, one for each class."""

import math
from collections.abc import Callable, Mapping
from statistics import fmean
from typing import ClassVar

import numpy as np

from qstudy.tasks.task import Array, Loss, Task

UNBALANCED = 1.5  # the commonest class over the rarest
Area = Callable[[Array, Array], float]  # under a curve, from which rows are positive, and values


def is_unbalanced(labels: Array) -> bool:
    counts = np.unique(labels, return_counts=True)[1]
    return bool(counts.max() >= UNBALANCED * counts.min())


def rare_or_second(labels: Array) -> int:
    return int(np.bincount(labels).argmin()) if is_unbalanced(labels) else 1


def balancing_weights(train: Array, labels: Array) -> Array:
    """Weights under which each class of `train` counts the same, and their mean there is 1."""
    counts = np.bincount(train, minlength=labels.max() + 1)
    return len(train) / np.count_nonzero(counts) / np.maximum(counts, 1)[labels]


def log_odds(outputs: Array) -> Array:
    """Of each class against the rest. Unlike a probability, it never rounds to a tie."""
    rows, top = np.arange(len(outputs)), outputs.argmax(1)
    others = outputs.astype(float)
    highest = others[rows, top, None]
    shifted, others[rows, top] = others - highest, -np.inf
    # The top class is summed apart: taking it from a total would leave only round-off.
    second = others.max(1, keepdims=True)
    odds, scale = np.exp(others - second), np.exp(second - highest)
    total = odds.sum(1, keepdims=True)
    found = shifted - np.log1p(scale * (total - odds))
    found[rows, top] = (highest - second - np.log(total))[:, 0]
    return found


def against_the_rest(
    labels: Array, outputs: Array, positive: int | None = None
) -> list[tuple[Array, Array]]:
    """For each class that an area under a curve averages: its rows, and the evidence for it. Of
    two classes that is the `positive` one."""
    classes = np.flatnonzero(np.bincount(labels))
    if len(classes) < 2:
        return []
    if outputs.shape[1] == 2:
        own = rare_or_second(labels) if positive is None else positive
        return [(labels == own, outputs[:, own].astype(float) - outputs[:, 1 - own])]
    evidence = log_odds(outputs)
    return [(labels == own, evidence[:, own]) for own in classes]


def mean_area(area: Area, labels: Array, outputs: Array, positive: int | None = None) -> float:
    areas = [area(*own) for own in against_the_rest(labels, outputs, positive)]
    return fmean(areas) if areas else math.nan


def class_ratios(labels: Array, outputs: Array, recall_share: float) -> tuple[Array, Array]:
    """Each class's hits / (a true rows + (1 - a) predicted rows), which is its recall, F1 or
    precision for a `recall_share` a of 1, 1/2 or 0; and that divisor. 0 / 0 is 0."""
    guesses = outputs.argmax(1)
    true, guessed, hits = (
        np.bincount(own, minlength=outputs.shape[1])
        for own in (labels, guesses, labels[guesses == labels])
    )
    sizes = recall_share * true + (1 - recall_share) * guessed
    return hits / np.where(sizes > 0, sizes, 1), sizes


def mean_over_classes(labels: Array, outputs: Array, recall_share: float) -> float:
    ratios, sizes = class_ratios(labels, outputs, recall_share)
    return ratios[sizes > 0].mean()


def weighted_by_rows(labels: Array, outputs: Array, recall_share: float) -> float:
    return class_ratios(labels, outputs, recall_share)[0][labels].mean()


def _is_true(outputs: Array, labels: Array) -> Array:
    return labels[..., None] == np.arange(outputs.shape[-1])


def cross_entropy(outputs: Array, labels: Array) -> Array:
    shifted = outputs - outputs.max(-1, keepdims=True)
    return np.log(np.exp(shifted).sum(-1)) - shifted[_is_true(outputs, labels)].reshape(
        labels.shape
    )


def _signs(outputs: Array, labels: Array) -> Array:
    """+1 for the true class and -1 for the others."""
    return 2 * _is_true(outputs, labels).astype(outputs.dtype) - 1


def squared_error(outputs: Array, labels: Array) -> Array:
    return ((outputs - _signs(outputs, labels)) ** 2).mean(-1)


def hinge(outputs: Array, labels: Array) -> Array:
    return np.maximum(1 - _signs(outputs, labels) * outputs, 0).mean(-1)


class Classification(Task):
    name, target, basic_score = "classification", "label", "accuracy"
    losses: ClassVar[Mapping[str, Loss]] = {
        "cross_entropy": cross_entropy,
        "squared_error": squared_error,
        "hinge": hinge,
    }

    def default_score(self, targets: Array) -> str:
        return "balanced_accuracy" if is_unbalanced(targets) else "accuracy"

    def positive_class(self, targets: Array) -> int | None:
        return rare_or_second(targets) if targets.max() == 1 else None

    def predict(self, outputs: Array) -> Array:
        return outputs.argmax(-1)

    def row_weights(self, train: Array, targets: Array, is_balanced: bool) -> Array:
        return balancing_weights(train, targets) if is_balanced else np.ones(len(targets))

    def test_scores(self, targets: Array, outputs: Array) -> dict[str, float]:
        f1 = class_ratios(targets, outputs, 0.5)[0]
        per_class = {f"f1_class_{own}": float(f1[own]) for own in np.unique(targets)}
        return super().test_scores(targets, outputs) | per_class


TASK = Classification
