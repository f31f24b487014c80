"""Checks of a study against the circuits, data sets and other studies that it names."""

from collections.abc import Mapping
from typing import Any

from qstudy.config.base import Misplaced, nearest
from qstudy.config.bundled import Digits
from qstudy.config.circuits import CircuitSettings, Qcnn, StronglyEntangling, input_count
from qstudy.config.classify import Classify
from qstudy.config.clouds import Points, Shape
from qstudy.config.data_forms import Dataset
from qstudy.config.datasets import Eeg
from qstudy.config.hardware import Hardware
from qstudy.config.manifold import OURS, Manifold
from qstudy.config.metrics import Metrics, check_measurable
from qstudy.config.models import BASELINES, FITTED
from qstudy.config.overview import Overview
from qstudy.config.splits import class_positions
from qstudy.config.trainability import Trainability
from qstudy.core.limits import MAX_WIRES, max_qcnn_layers, too_wide

Circuits = Mapping[str, CircuitSettings]


def check_study(
    study: Classify | Metrics | Trainability, circuits: Circuits, datasets: Mapping[str, Any]
) -> None:
    noun, baselines = ("model", BASELINES) if isinstance(study, Classify) else ("circuit", ())
    for name in study.compared:
        if name not in circuits and name not in baselines:
            hint = nearest(name, [*circuits, *baselines])
            raise Misplaced(f"unknown {noun} {name!r}; {hint}", f"{noun}s")
        if isinstance(circuits.get(name), Qcnn):
            _check_qcnn_size(name, min(study.qubits), max(study.layers))
        if isinstance(circuits.get(name), StronglyEntangling) and max(study.qubits) > MAX_WIRES:
            raise Misplaced(f"in {name}, {too_wide(max(study.qubits))}", "qubits")
    if isinstance(study, Metrics):
        return check_measurable(max(study.qubits), study.on_states)
    for name in study.compared:
        if not getattr(circuits.get(name), "input_names", True):
            raise Misplaced(f"{name} has no inputs, so only a metrics study takes it", f"{noun}s")
    if (dataset := datasets.get(study.dataset)) is None:
        hint = nearest(study.dataset, datasets)
        raise Misplaced(f"unknown data set {study.dataset!r}; {hint}", "dataset")
    if not isinstance(dataset, Dataset):
        raise Misplaced(f"{study.dataset} is a cloud of points, and has no classes", "dataset")
    _check_split(study, dataset)
    if isinstance(dataset, Digits):
        _check_table_size(study, dataset, circuits, f"{noun}s")
    if isinstance(study, Classify):
        _check_front_end(study, dataset, [name for name in study.models if name not in circuits])
        if circuits.keys() & study.models:
            check_measurable(max(study.qubits), study.taken)


def _check_qcnn_size(model: str, qubits: int, layers: int) -> None:
    if qubits < 2:
        raise Misplaced(f"{model} needs at least 2 qubits", "qubits")
    if layers > (most := max_qcnn_layers(qubits)):
        raise Misplaced(
            f"{model} halves its wires in each layer, so {qubits} qubits allow at most {most} "
            f"layer{'s' * (most > 1)}, not {layers}",
            "layers",
        )


def _check_split(study: Classify | Trainability, dataset: Dataset) -> None:
    split = study.split
    if dataset.class_names:
        class_positions(split.classes, dataset.class_names)
    if split.held_out != "test" and not dataset.has_held_out_rows:
        raise Misplaced(f"{study.dataset} has no official held-out rows", "split", "held_out")
    if dataset.has_held_out_rows:
        filled = ["validation", "test"] if split.held_out == "both" else [split.held_out]
        for part in filled:
            if getattr(split, part) != type(split).model_fields[part].default:
                message = f"the official held-out rows fill this part; use split.limits.{part}"
                raise Misplaced(message, "split", part)
    if isinstance(dataset, Eeg) and len(dataset.subjects) < 3:
        raise Misplaced("a split by subject needs at least 3 subjects", "dataset")


def _check_table_size(
    study: Classify | Trainability, dataset: Digits, circuits: Circuits, key: str
) -> None:
    sizes, classes = study.split.sizes(dataset.extent.rows), len(dataset.class_names)
    for part, rows in sizes.items():
        if rows < classes:
            raise Misplaced(f"{part} gets {rows} rows, fewer than the {classes} classes", "split")
    available = min(dataset.extent.values, sizes["train"] - 1)
    for model in study.compared:
        if (needed := input_count(circuits.get(model), max(study.qubits))) > available:
            message = f"{model} takes {needed} features, but the data give at most {available}"
            raise Misplaced(message, key)


def _check_front_end(study: Classify, dataset: Dataset, baselines: list[str]) -> None:
    if study.front_end != "none" and dataset.form != "images":
        raise Misplaced(f"a CNN needs images, and {study.dataset} has none", "front_end")
    if "cnn" in baselines and study.front_end != "pretrained":
        raise Misplaced("cnn is the front end alone, and needs front_end: pretrained", "models")
    if study.front_end == "pretrained" and study.features["fit_on"] == "all":
        raise Misplaced("a front end sees only the rows within the limits", "features", "fit_on")
    if study.front_end == "joint":
        for name in (name for name in baselines if name in FITTED):
            raise Misplaced(f"{name} needs fixed features: front_end: pretrained or none", "models")
        if study.variants != [""]:
            raise Misplaced("a joint front end makes its own features", "features")


def check_manifold(study: Manifold, datasets: Mapping[str, Any]) -> None:
    clouds = {
        name: own for name, own in datasets.items() if isinstance(own, Points | Shape | Digits)
    }
    for name in study.dataset:
        if name not in clouds:
            raise Misplaced(f"no cloud of points {name!r}; {nearest(name, clouds)}", "dataset")
        rows = getattr(clouds[name], "points", 0)
        for row in (row for pair in study.paths for row in pair if rows and row >= rows):
            raise Misplaced(f"{name} has no row {row}; they run from 0 to {rows - 1}", "paths")
    if study.paths and not {*OURS} & {*study.methods}:
        raise Misplaced("paths need the method quantum or published", "paths")


def _named(studies: Mapping[str, Any], name: str, kind: str, key: str) -> Any:
    choices = [other for other, study in studies.items() if study.kind == kind]
    if name not in choices:
        hint = f"; {nearest(name, choices)}" if choices else ""
        raise Misplaced(f"no {kind} study {name!r}{hint}", key)
    return studies[name]


def check_hardware(study: Hardware, studies: Mapping[str, Any], circuits: Circuits) -> None:
    source = _named(studies, study.study, "classify", "study")
    trained = vars(source) | {"models": [model for model in source.models if model in circuits]}
    if not trained["models"]:
        raise Misplaced(f"{study.study} trains no circuit", "study")
    for key in ("models", "qubits", "layers", "seeds"):
        for value in (value for value in getattr(study, key) if value not in trained[key]):
            choices = ", ".join(map(str, trained[key]))
            raise Misplaced(f"{study.study} trains no circuit for {value!r}; it has {choices}", key)


def check_overview(overview: Overview, studies: Mapping[str, Any]) -> None:
    first, *_ = members = [
        _named(studies, name, "classify", "studies") for name in overview.studies
    ]
    for name, study in zip(overview.studies, members, strict=True):
        is_single = study.runs_per_model == len(study.seeds)
        if not is_single or (study.qubits, study.layers) != (first.qubits, first.layers):
            raise Misplaced(
                f"expected one size and scaling, the same in all; see {name}", "studies"
            )
    if overview.trainability:
        scan = _named(studies, overview.trainability, "trainability", "trainability")
        if first.qubits[0] not in scan.qubits or first.layers[0] not in scan.layers:
            raise Misplaced(f"it leaves out the size of {overview.studies[0]}", "trainability")
        if not set(scan.circuits) & set(first.models):
            raise Misplaced(f"it shares no circuit with {overview.studies[0]}", "trainability")
