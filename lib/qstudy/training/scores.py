"""Scores of predictions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def cross_entropy(logits: NDArray[Any], labels: NDArray[Any]) -> float:
    totals = np.logaddexp.reduce(logits.astype(float), axis=1)
    return float((totals - logits[np.arange(len(labels)), labels]).mean())


def classification_scores(labels: NDArray[Any], predictions: NDArray[Any]) -> dict[str, float]:
    """Accuracy, and precision, recall and F1 as means over classes weighted by their rows.

    A class that is never predicted has precision 0. Weighted recall equals accuracy.

    >>> classification_scores(np.array([0, 0, 1, 1]), np.array([0, 0, 0, 0]))["precision"]
    0.25
    """
    classes = max(labels.max(), predictions.max()) + 1
    true, predicted, right = (
        np.bincount(values, minlength=classes)
        for values in (labels, predictions, labels[labels == predictions])
    )
    accuracy = float(right.sum() / len(labels))
    return {
        "accuracy": accuracy,
        "precision": float(np.average(right / np.maximum(predicted, 1), weights=true)),
        "recall": accuracy,
        "f1": float(np.average(2 * right / np.maximum(true + predicted, 1), weights=true)),
    }
