"""Refuses a classify or regress study that cannot run, before anything is trained."""

from collections.abc import Mapping

from qstudy.config.base import Faults, Misplaced
from qstudy.config.choices import candidate_count
from qstudy.config.data_forms import Dataset
from qstudy.config.datasets import Eeg
from qstudy.config.models import Model
from qstudy.studies.supervised.settings import SupervisedSettings

NEEDS_FEATURES = "needs fixed features: front_end: pretrained or none"


def check_budgets(given: SupervisedSettings, filled: SupervisedSettings) -> None:
    """An override may fix the rate that is searched by default, but gain no tries."""
    budget = candidate_count(filled.training)
    for model in given.overrides:
        own = candidate_count(filled.training_of(model))
        is_as_given = candidate_count(given.training_of(model)) == candidate_count(given.training)
        if own != budget and not is_as_given:
            message = f"this model would try {own} settings and the others {budget}; "
            raise Misplaced(message + "give all the same number", "overrides", model)


def _has_fixed_test_rows(study: SupervisedSettings, dataset: Dataset) -> bool:
    if study.split.folds:
        return False
    if dataset.has_held_out_rows:
        return study.split.held_out == "test"
    return any(getattr(dataset, key, None) is not None for key in ("split", "time"))


def check_models(
    study: SupervisedSettings, name: str, dataset: Dataset, models: Mapping[str, Model]
) -> None:
    """`models` are the listed ones, and `study` has its defaults filled in."""
    faults, front_end = Faults(), study.front_end
    has_pictures = dataset.form == "images" and not dataset.is_embedded
    if front_end in ("joint", "pretrained") and not has_pictures:
        reason = "its encoder has made vectors of them" if dataset.form == "images" else "has none"
        faults.add(f"a CNN needs images, and {name} {reason}", "front_end")
    if front_end == "pretrained" and study.features["fit_on"] == "all":
        faults.add("a front end sees only the rows within the limits", "features", "fit_on")
    if front_end == "pretrained" and study.tuning.folds:
        message = "a pretrained front end would have learnt the labels of the inner folds"
        faults.add(message, "tuning", "folds")
    if study.tuning.once and not _has_fixed_test_rows(study, dataset):
        message = f"each seed draws its own test rows of {name}, which the first seed's search saw"
        faults.add(message, "tuning", "once")
    is_joint = front_end not in ("none", "pretrained")
    if is_joint and any(isinstance(value, list) for value in study.features.values()):
        faults.add("a joint front end makes its own features", "features")
    for key, names in {"models": study.models, "controls": study.controls}.items():
        if "csp" in names and not isinstance(dataset, Eeg):
            faults.add(f"csp reads trials of EEG, and {name} is not of `kind: eeg`", key)
    for key, model in models.items():
        if model.kind == "cnn" and front_end != "pretrained":
            faults.add("cnn is the front end alone, and needs front_end: pretrained", "models")
        if is_joint and not (model.reads_all_columns or (model.has_epochs and not model.own)):
            hint = "; or give it reads: all_columns" if model.kind == "own" else ""
            faults.add(f"{key} {NEEDS_FEATURES}{hint}", "models")
        if model.kind in ("mean", "last_value") and study.kind != "regress":
            faults.add(f"{key} is a model of regression", "models")
        elif model.kind == "last_value" and getattr(dataset, "time", None) is None:
            faults.add(
                f"last_value needs a data set with a `time` column, and {name} has none", "models"
            )
        if model.head == "weighted_fidelity" and study.kind == "regress":
            faults.add(f"the head of {key} is for two classes", "models")
        if model.features and (is_joint or model.reads_all_columns):
            faults.add(f"{key} has `features`, and would not read them", "models")
        if model.own:
            with faults.at():
                model.own.check_task(study.kind)
    faults.raise_any()
