"""Small training jobs on the digits, as features and as images."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from qstudy.circuits.loading import gate_list_of
from qstudy.config.bundled import Digits
from qstudy.config.circuits import BUILTIN_CIRCUITS
from qstudy.config.models import Model, Protocol
from qstudy.config.splits import Features, Split
from qstudy.core.hdf5 import load_arrays, save_arrays
from qstudy.core.records import read_record
from qstudy.data.features import Vectors, extract_features
from qstudy.data.formats.bundled import bundled_arrays
from qstudy.data.splitting import split_dataset
from qstudy.studies.paths import RUN_FILES
from qstudy.studies.run_key import RunKey
from qstudy.studies.supervised.training_job import train

DIGITS = bundled_arrays(Digits(kind="digits"))
PICTURES = np.kron(DIGITS["inputs"].reshape(-1, 8, 8), np.full((2, 2), 15)).astype(np.uint8)
IMAGES = DIGITS | {"inputs": PICTURES[..., None]}


class Result(NamedTuple):
    record: dict
    weights: dict
    test: dict
    model: dict


@cache
def gate_list(name="qcnn", qubits=4, layers=1):
    return gate_list_of(BUILTIN_CIRCUITS[name], qubits, layers)


def features_of(dataset, count, split, settings, seed=1, fold=None, inner_folds=None):
    splits = split_dataset(dataset, split, seed, fold, inner_folds)
    return extract_features(Vectors.of(dataset), splits, count, settings)


def features(count=4, dataset=DIGITS, seed=1, **split):
    return features_of(dataset, count, Split(**split), Features(standardise=True), seed)


def prepare(
    folder,
    kind="circuit",
    dataset=DIGITS,
    circuit=None,
    width=4,
    seed=1,
    split=None,
    model=None,
    protocol=None,
    standardise=True,
    **training,
):
    """Writes a job's inputs, and returns the first four arguments of `train`."""
    has_circuit = kind in ("circuit", "frozen", "no_entanglement")
    model = Model(kind=kind, training=training, circuit="c" if has_circuit else None, **model or {})
    is_images = dataset["inputs"].ndim == 4 and model.has_epochs
    split = Split(**split or ({"limits": {"train": 300}} if is_images else {}))
    own = {"task": "classify" if "labels" in dataset else "regress", "device": "cpu"}
    if is_images:
        own["front_end"] = "pretrained" if kind == "cnn" else "joint"
    job = Protocol(model=model, standardise=standardise, **own | (protocol or {}))
    folds = range(1, split.folds + 1) if split.folds else [None]
    runs = [RunKey("model", seed, width, 1, fold=fold) for fold in folds]
    inputs = {"dataset": folder / "dataset.h5"}
    save_arrays(inputs["dataset"], dataset)
    if job.trains_front_end or model.reads_all_columns:
        job = job.model_copy(update={"split": split})
    else:
        inputs["features"] = [folder / f"features{fold}.h5" for fold in folds]
        for fold, path in zip(folds, inputs["features"], strict=True):
            settings = Features(standardise=standardise)
            save_arrays(
                path, features_of(dataset, width, split, settings, seed, fold, job.tuning.folds)
            )
    if has_circuit:
        inputs["circuit"] = folder / "gates.json"
        (circuit or gate_list(qubits=width)).save(inputs["circuit"])
    outputs = {
        key: [folder / f"run{fold or ''}" / name for fold in folds]
        for key, name in RUN_FILES.items()
    }
    return runs, job, inputs, outputs


def results(outputs):
    files = zip(*(outputs[key] for key in ("record", "weights", "test", "model")), strict=True)
    return [Result(read_record(record), *map(load_arrays, rest)) for record, *rest in files]


def trained(*arguments, **options):
    """The result of `prepare`'s job or, with folds, a list of them."""
    with TemporaryDirectory() as folder:
        job = prepare(Path(folder), *arguments, **options)
        train(*job, "code")
        found = results(job[-1])
    return found if len(found) > 1 else found[0]
