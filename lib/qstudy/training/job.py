"""A training job: from its input files to its output files."""

import json
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

import numpy as np

from qstudy.circuits.gate_list import GateList
from qstudy.config.models import FITTED, Job
from qstudy.config.study import Run
from qstudy.core.files import StrPath, atomic, fingerprint
from qstudy.core.hdf5 import Arrays, load_arrays, open_arrays, prefixed, read, save_arrays, under
from qstudy.core.records import read_record, write_record
from qstudy.data.feature_map import MAP_ARRAYS
from qstudy.training.blueprint import Blueprint, without_entanglement
from qstudy.training.checkpoints import Checkpoints
from qstudy.training.run import train_and_test
from qstudy.training.trials import Task

Files = Mapping[str, StrPath]


def train(run: Run, job: Job, inputs: Files, outputs: Files, code: str) -> None:
    """Resumes from a checkpoint of the same settings, `code`, packages and input files."""
    files = [path for name, path in inputs.items() if name != "kernels"]
    key = fingerprint(run, job.model_dump(), code, [*map(version, _packages(job))], files=files)
    checkpoints = Checkpoints(Path(outputs["record"]).with_name("checkpoints"), key)
    with open_arrays(inputs["dataset"]) as dataset, ExitStack() as stack:
        if job.split:
            from qstudy.data.splitting import split_dataset

            parts: Arrays = split_dataset(dataset, job.split, run.seed)
        else:
            parts = load_arrays(inputs["features"])
        if job.model.kind not in FITTED:
            stack.enter_context(checkpoints.saving_on_sigterm())
        blueprint = _blueprint(run, job, inputs, dataset, parts)
        label = f"front end (seed {run.seed})" if job.model.kind == "cnn" else str(run)
        images = dataset if job.split else None
        settings = job.simulator, job.device, job.budget
        task = Task(blueprint, parts, run.seed, label, images, *settings, checkpoints)
        record, weights, test = train_and_test(task)
        if "notes" in dataset:
            record["data_notes"] = read(dataset["notes"]).tolist()
            record["has_own_split"] = bool(read(dataset["parts"]).any())
        if "activations" in outputs:
            from qstudy.training.frozen import activations

            found = activations(task, under("front_end", weights))
            save_arrays(outputs["activations"], {"inputs": found})
    save_arrays(outputs["weights"], weights)
    save_arrays(outputs["test"], test)
    save_arrays(outputs["model"], _whole_model(blueprint, weights, parts, inputs))
    write_record(outputs["record"], run.columns, record)
    checkpoints.discard()


def adopt_front_end(run: Run, inputs: Files, outputs: Files) -> None:
    """The model `cnn` is the pretrained front end, whatever the qubits and layers."""
    for name in ("weights", "test", "model"):
        with atomic(outputs[name]) as draft:
            shutil.copyfile(inputs[name], draft)
    write_record(outputs["record"], run.columns, read_record(inputs["record"]))


def _packages(job: Job) -> list[str]:
    simulator = "numba" if job.simulator == "qstudy" else "pennylane"
    learner = "scikit-learn" if job.model.kind in FITTED else "torch"
    return ["numpy", learner, *[simulator] * bool(job.model.circuit)]


def _blueprint(run: Run, job: Job, inputs: Files, dataset: Arrays, parts: Arrays) -> Blueprint:
    raw = dataset["inputs"]
    circuit = GateList.load(inputs["circuit"]) if job.model.circuit else None
    if circuit and job.model.kind == "no_entanglement":
        circuit = without_entanglement(circuit)
    return Blueprint(
        model=job.model,
        classes=list(parts["classes"]),
        input_shape=raw.shape[1:],
        has_pixels=raw.dtype == np.uint8,
        columns=json.loads(read(dataset["columns"]).item()) if "columns" in dataset else None,
        width=job.model.inputs or run.qubits,
        circuit=circuit,
        front_end=job.front_end,
        encoder=job.encoder,
        precision=job.precision,
    )


def _whole_model(blueprint: Blueprint, weights: Arrays, parts: Arrays, inputs: Files) -> Arrays:
    arrays = {"blueprint": np.array(blueprint.model_dump_json()), **prefixed("weights", weights)}
    arrays |= prefixed("map", {name: parts[name] for name in MAP_ARRAYS if name in parts})
    if "front_end" in inputs:
        arrays |= prefixed("pretrained", under("front_end", load_arrays(inputs["front_end"])))
    if blueprint.encoder:
        arrays["encoder_identity"] = parts["encoder_identity"]
    return arrays
