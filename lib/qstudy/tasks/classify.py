"""Classification. Outputs are logits or decision values, one for each class."""

from collections.abc import Callable, Mapping
from typing import ClassVar

import numpy as np
from sklearn.metrics import f1_score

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


def log_odds(outputs: Array, label: int) -> Array:
    """Of one class against the rest. Unlike a probability, it never rounds to a tie."""
    others = np.delete(outputs, label, axis=1).astype(float)
    return outputs[:, label] - np.logaddexp.reduce(others, axis=1)


def _is_true(outputs: Array, labels: Array) -> Array:
    return labels[..., None] == np.arange(outputs.shape[-1])


def cross_entropy(outputs: Array, labels: Array) -> tuple[Array, Array]:
    is_true = _is_true(outputs, labels)
    shifted = outputs - outputs.max(-1, keepdims=True)
    odds = np.exp(shifted)
    total = odds.sum(-1, keepdims=True)
    losses = np.log(total[..., 0]) - shifted[is_true].reshape(labels.shape)
    return losses, odds / total - is_true


def _signs(outputs: Array, labels: Array) -> Array:
    """+1 for the true class and -1 for the others."""
    return 2 * _is_true(outputs, labels).astype(outputs.dtype) - 1


def squared_error(outputs: Array, labels: Array) -> tuple[Array, Array]:
    errors = outputs - _signs(outputs, labels)
    return (errors**2).mean(-1), errors * (2 / outputs.shape[-1])


def hinge(outputs: Array, labels: Array) -> tuple[Array, Array]:
    signs = _signs(outputs, labels)
    gaps = np.maximum(1 - signs * outputs, 0)
    return gaps.mean(-1), -signs * (gaps > 0) / outputs.shape[-1]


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
        present = np.unique(targets)
        by_class = f1_score(targets, self.predict(outputs), labels=present, average=None)
        per_class = {f"f1_class_{c}": float(f1) for c, f1 in zip(present, by_class, strict=True)}
        return super().test_scores(targets, outputs) | per_class


TASK = Classification
