"""Tests a trained run under each of a study's conditions, without training it again."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from zlib import crc32

import numpy as np

from qstudy.config.conditions import Condition
from qstudy.core.files import atomic
from qstudy.core.hdf5 import Arrays, load_arrays, save_arrays
from qstudy.core.records import read_record, write_record
from qstudy.models.network_learner import TrainedNetwork
from qstudy.models.stored import StoredModel
from qstudy.studies.run_key import RunKey
from qstudy.studies.supervised.run_record import test_sections
from qstudy.tasks import task_for
from qstudy.tasks.task import Array
from qstudy.training.learner import Objective


def run_tests(
    run: RunKey,
    conditions: Mapping[str, Condition | None],
    inputs: Mapping[str, Any],
    outputs: Mapping[str, list[str]],
) -> None:
    """A condition is None where the run's own test holds: it was trained so, or has no circuit."""
    trained, test = read_record(inputs["record"]), load_arrays(inputs["test"])
    for place, (name, condition) in enumerate(conditions.items()):
        record = dict(trained)
        if place:  # these are of the training, so the study's tables list them once
            record.pop("history", None)
            record.pop("tuning", None)
        if condition is None:
            with atomic(outputs["test"][place]) as draft:
                shutil.copyfile(inputs["test"], draft)
        else:
            # It trusts only what this study has just trained from the user's own files.
            model = StoredModel(load_arrays(inputs["model"]), trust=True, condition=condition)
            # Each condition has its own shots, whichever others the study lists.
            generator = np.random.default_rng([run.seed, run.fold or 0, crc32(name.encode())])
            own = {**test, "scores": _scores(model, test, generator)}
            task = task_for(model.blueprint.task).with_positive(record["split"].get("positive"))
            objective = Objective(task, record["score"], False)
            has_logits = "test_loss" in record["metrics"]
            tested = test_sections(objective, own, record["settings"].get("loss"), has_logits)
            kept = {key: v for key, v in record["metrics"].items() if key not in tested["metrics"]}
            finite = {key: v for key, v in tested["metrics"].items() if np.isfinite(v)}
            record |= {"metrics": finite | kept, "test": tested["test"]}
            save_arrays(outputs["test"][place], own)
        write_record(outputs["record"][place], replace(run, test_under=name).columns, record)


def _scores(model: StoredModel, test: Arrays, generator: np.random.Generator) -> Array:
    predictor = model.predictor
    if not isinstance(predictor, TrainedNetwork):
        return predictor(test["circuit_inputs"])
    predictor.weights.shots = generator
    return predictor.from_layer("circuit", test["circuit_inputs"])
