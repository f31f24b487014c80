"""One run: a model trained with one seed and each of its settings, then tested once."""

from typing import Any, NamedTuple

import numpy as np

from qstudy.config.models import FITTED
from qstudy.config.splits import PARTS
from qstudy.core.hdf5 import Arrays
from qstudy.training.scores import classification_scores, cross_entropy
from qstudy.training.trials import Task, Trial


class Result(NamedTuple):
    record: dict[str, Any]
    weights: Arrays
    test: Arrays


def train_and_test(task: Task) -> Result:
    kind, labels = task.blueprint.model.kind, task.parts["test_labels"]
    # Imported here, so that a job loads PyTorch or scikit-learn but not both.
    if kind in FITTED:
        from qstudy.training.fitted import fitted_trials as trials_of
    else:
        from qstudy.training.networks import network_trials as trials_of

    best, tries = None, []
    for trial in trials_of(task):
        tries.append(trial.tried | {"validation_accuracy": trial.validation_accuracy})
        if best is None or _merit(trial) > _merit(best):
            best, chosen = trial, tries[-1]
    assert best is not None
    test = best.on_test_rows()
    predictions = test["scores"].argmax(1)
    scores = classification_scores(labels, predictions)
    if kind != "svm":
        scores["loss"] = cross_entropy(test["scores"], labels)
    record: dict[str, Any] = best.sections | {
        "metrics": {
            **{f"test_{name}": value for name, value in scores.items()},
            "validation_accuracy": best.validation_accuracy,
            **best.metrics,
        },
        "tuning": [one | {"chosen": one is chosen} for one in tries],
        "classes": task.blueprint.classes,
        "rows": {part: len(task.parts[f"{part}_rows"]) for part in PARTS},
        "test": {
            "row": task.parts["test_rows"].tolist(),
            "label": labels.tolist(),
            "prediction": predictions.tolist(),
        },
    }
    record["settings"] |= {"simulator": task.simulator, "precision": task.blueprint.precision}
    if "explained_variance_ratio" in task.parts:
        record["explained_variance"] = float(np.sum(task.parts["explained_variance_ratio"]))
    return Result(record, best.weights, test | {"rows": task.parts["test_rows"], "labels": labels})


def _merit(trial: Trial) -> tuple[float, float]:
    return trial.validation_accuracy, -(trial.validation_loss or 0)
