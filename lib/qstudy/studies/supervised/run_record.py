"""What a run's `run.json` says of it."""

import json
import math
from typing import Any

import numpy as np

from qstudy.config.splits import PARTS
from qstudy.core.hdf5 import Arrays
from qstudy.training.learner import Learner, Objective
from qstudy.training.search import Choice


def run_record(
    learner: Learner, objective: Objective, choice: Choice, parts: Arrays, test: Arrays
) -> dict[str, Any]:
    """`parts` is the run's split, and `test` what its test.h5 holds."""
    fit, chosen_by = choice.fit, f"validation_{objective.score}"
    loss = fit.settings.get("loss") if learner.has_epochs else None
    tested = test_sections(objective, test, loss, learner.has_logits)
    metrics = tested.pop("metrics") | {chosen_by: choice.tries[choice.chosen].score} | fit.metrics
    present = [part for part in PARTS if f"{part}_rows" in parts]
    split = json.loads(parts["split"].item())
    del split["default_score"]
    record = {
        "label": learner.label,
        "description": learner.description,
        "score": objective.score,
        "class_weights": "balanced" if objective.is_balanced else "none",
        "settings": fit.settings,
        "metrics": {name: value for name, value in metrics.items() if math.isfinite(value)},
        "tuning": [
            one.settings | {chosen_by: _number(one.score), "chosen": place == choice.chosen}
            for place, one in enumerate(choice.tries)
        ],
        "rows": {part: len(parts[f"{part}_rows"]) for part in present},
        "split": split,
        **tested,
    }
    if fit.has_failed:
        record["has_converged"] = False
    if fit.history:
        record["history"] = {name: [*map(_number, own)] for name, own in fit.history.items()}
    if "classes" in parts:
        record["classes"], count = list(parts["classes"]), len(parts["classes"])
        counts = {part: np.bincount(parts[f"{part}_labels"], minlength=count) for part in present}
        record["class_counts"] = {part: own.tolist() for part, own in counts.items()}
    if "columns" in parts:
        record["features"] = {key: parts[key].item() for key in ("reducer", "columns")}
        record["features"]["count"] = parts["train_features"].shape[1]
    if "explained_variance_ratio" in parts:
        record["explained_variance"] = float(np.sum(parts["explained_variance_ratio"]))
    return record


def test_sections(
    objective: Objective, test: Arrays, loss: str | None, has_logits: bool
) -> dict[str, Any]:
    """The `metrics` and the `test` rows of a record."""
    task, outputs = objective.task, test["scores"].astype(float)
    targets = test[task.targets]
    scores = task.test_scores(targets, outputs)
    if has_logits:
        scores["loss"] = float(task.loss(loss)(outputs, targets).mean())
    rows = {"row": test["rows"], task.target: targets, "prediction": task.predict(outputs)}
    return {
        "metrics": {f"test_{name}": value for name, value in scores.items()},
        "test": {name: column.tolist() for name, column in rows.items()},
    }


def _number(value: float) -> float | None:
    return value if math.isfinite(value) else None
