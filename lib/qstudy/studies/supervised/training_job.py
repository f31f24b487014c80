"""A training job: from its input files to the files of its runs, the folds of one seed."""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from qstudy.circuits.gate_list import GateList, load_grid
from qstudy.config.choices import combinations
from qstudy.config.models import Protocol
from qstudy.config.own_models import ModelFile
from qstudy.config.splits import PARTS
from qstudy.core.files import fingerprint
from qstudy.core.hdf5 import Arrays, load_arrays, open_arrays, prefixed, read, save_arrays, under
from qstudy.core.progress import Progress
from qstudy.core.records import read_record, write_record
from qstudy.data.feature_map import MAP_ARRAYS
from qstudy.data.features import Vectors, stored_splits, with_all_columns
from qstudy.data.splitting import split_dataset
from qstudy.errors import QStudyError
from qstudy.models.blueprint import Blueprint, Setup
from qstudy.models.circuit_grid import CircuitGrid
from qstudy.models.front_ends import DENSE_UNITS, pretrained_activations
from qstudy.models.learners import adapted, learner_for
from qstudy.models.network_learner import TrainedNetwork
from qstudy.models.user_functions import described
from qstudy.studies.run_key import RunKey
from qstudy.studies.supervised.run_record import run_record
from qstudy.tasks import task_for
from qstudy.training.checkpoints import Checkpoints
from qstudy.training.learner import Learner, Objective
from qstudy.training.rows import Rows, StoredRows, inputs_of
from qstudy.training.search import Choice, Fold, Try, repeat_choice, search

# A path for the data set and the circuit, and for all else a list with a path for each run.
Files = Mapping[str, Any]


def train(
    runs: Sequence[RunKey], protocol: Protocol, inputs: Files, outputs: Files, code: str
) -> None:
    """Resumes from a checkpoint of the same settings, `code`, packages and input files."""
    listed = [own for name, own in inputs.items() if name != "kernels"]
    files = [path for own in listed for path in (own if isinstance(own, list) else [own])]
    packages = [version(name) for name in ("numpy", "torch", "numba")]
    columns = [run.columns for run in runs]
    key = fingerprint(columns, protocol.model_dump(mode="json"), code, packages, files=files)
    checkpoints = Checkpoints(Path(outputs["record"][0]).with_name("checkpoints"), key)
    with ExitStack() as opened:
        dataset = opened.enter_context(open_arrays(inputs["dataset"]))
        embedded = [opened.enter_context(open_arrays(path)) for path in inputs.get("embedded", [])]
        job = TrainingJob(runs, protocol, dataset, inputs, embedded, checkpoints)
        job.run(outputs)
    checkpoints.discard()


@dataclass
class TrainingJob:
    runs: Sequence[RunKey]
    protocol: Protocol
    dataset: Arrays
    inputs: Files
    embedded: Sequence[Arrays]
    checkpoints: Checkpoints

    def __post_init__(self) -> None:
        protocol, self.task = self.protocol, task_for(self.protocol.task)
        self.is_on_images = protocol.model.reads_trials or (
            protocol.trains_front_end
            and not self.embedded
            and len(self.dataset["inputs"].shape) == 4
        )
        self.splits = {0: self._splits(0)}  # of the runs in hand, by their places
        first = self.splits[0][0]
        facts = json.loads(first["split"].item())
        task, score = self.task.with_positive(facts.get("positive")), facts["default_score"]
        self.objective = Objective.of(task, protocol.score or score, protocol.class_weights)
        blueprints = [adapted(self._blueprint(first, own)) for own in self._circuits()]
        self.blueprint, self.learner = blueprints[0], self._learner(blueprints)

    def run(self, outputs: Files) -> None:
        count = len(self.runs)
        size, progress = count if self.learner.shares_work else 1, Progress(self._label, count)
        for start in range(0, count, size):
            for place in range(max(1, start), start + size):
                self.splits[place] = self._splits(place)
            for place, choice in enumerate(self.search(), start):
                self.write(place, choice, {name: paths[place] for name, paths in outputs.items()})
            self.splits.clear()
            if start + size < count:
                progress.step(f"fold {start + 1} of {count}")

    def search(self) -> list[Choice]:
        folds, seed, ties = [], self.runs[0].seed, self.protocol.tuning.ties
        for outer, *inner in self.splits.values():
            pairs = [(self._rows(own, "train"), self._rows(own, "validation")) for own in inner]
            validation = None if inner else self._rows(outer, "validation")
            folds.append(Fold(self._rows(outer, "train"), validation, pairs))
        has_epochs = self.learner.has_epochs
        with self.checkpoints.saving_on_sigterm() if has_epochs else nullcontext():
            if "searched" in self.inputs:
                train = folds[0].train
                return [
                    repeat_choice(self.learner, train, seed, self.objective, *self._searched(train))
                ]
            return search(self.learner, folds, seed, self.objective, ties == "loss")

    def write(self, place: int, choice: Choice, outputs: Mapping[str, str]) -> None:
        """Tests the chosen model, once, and saves it."""
        parts, predictor = self.splits[place][0], choice.fit.predictor
        rows, weights = self._rows(parts, "test"), predictor.arrays()
        test = {"rows": parts["test_rows"], self.task.targets: rows.targets}
        test["scores"] = predictor(rows.inputs)
        if self.blueprint.circuit and isinstance(predictor, TrainedNetwork):
            test["circuit_inputs"] = predictor.inputs_of("circuit", rows.inputs)
        elif self.blueprint.circuit:
            test["circuit_inputs"] = rows.inputs
        if "test_units" in parts:
            test["units"] = parts["test_units"]
        for name in ("time", "previous", "groups"):
            if name in self.dataset and "time" in self.dataset:
                test[name] = read(self.dataset[name])[parts["test_rows"]]
        record = run_record(self.learner, self.objective, choice, parts, test)
        record["settings"] |= {"simulator": self.protocol.simulator}
        record["settings"] |= {"precision": self.protocol.precision}
        if self.protocol.model.kind == "circuit":
            record["device_cost"] = self._device_cost(record, self._chosen(choice))
        for name, value in self.learner.diagnose(predictor, self._rows(parts, "train")).items():
            section = "draws" if np.ndim(value) else "metrics"
            record.setdefault(section, {})[name] = np.asarray(value).tolist()
        if "notes" in self.dataset:
            record["data_notes"] = read(self.dataset["notes"]).tolist()
            record["has_own_split"] = bool(read(self.dataset["parts"]).any())
        if "activations" in outputs:
            save_arrays(outputs["activations"], {"inputs": self._activations(parts, weights)})
        save_arrays(outputs["weights"], weights)
        save_arrays(outputs["test"], test)
        save_arrays(outputs["model"], self._whole_model(place, choice, weights))
        write_record(outputs["record"], self.runs[place].columns, record)

    def _device_cost(self, record: Mapping[str, Any], blueprint: Blueprint) -> dict[str, int]:
        """Of the training that was tested, had a device run it."""
        from qstudy.models.device_cost import circuits_per_row

        circuit, settings, rows = blueprint.circuit, record["settings"], record["rows"]
        assert circuit
        epochs, validated = len(record["history"]["epoch"]), rows.get("validation", 0)
        trained = circuits_per_row(
            circuit, settings["circuit_optimiser"], self.protocol.trains_front_end
        )
        steps, seen = (
            epochs * math.ceil(rows["train"] / settings["batch_size"]),
            epochs * rows["train"],
        )
        if "steps" in record["metrics"]:  # its epochs were not whole passes
            steps = record["metrics"]["steps"]
            seen = steps * settings["batch_size"]
        circuits = seen * trained + epochs * validated * circuits_per_row(circuit, None)
        return {"device_circuits": circuits, "device_jobs": steps + (epochs if validated else 0)}

    def _chosen(self, choice: Choice) -> Blueprint:
        if isinstance(self.learner, CircuitGrid):
            return self.learner.blueprint_of(choice.tries[choice.chosen].settings)
        return self.blueprint

    def _circuits(self) -> Sequence[GateList | None]:
        if "grid" in self.inputs:
            return load_grid(self.inputs["grid"])
        return [GateList.load(self.inputs["circuit"]) if self.protocol.model.circuit else None]

    def _learner(self, blueprints: list[Blueprint]) -> Learner:
        if settings := self.protocol.model.circuit_settings:
            return CircuitGrid(combinations(settings), blueprints, self._setup())
        return learner_for(blueprints[0], self._setup())

    def _searched(self, train: Rows) -> tuple[list[Try], int]:
        """The tries of the first seed, and its choice."""
        record, parts = read_record(self.inputs["searched"]), self.splits[0][0]
        if json.loads(parts["split"].item())["test_rows"] != "fixed":
            raise QStudyError(
                "tuning.once: the data set marks no test rows, so each seed draws its own"
            )
        epochs, tries = record["metrics"].get("best_epoch"), []
        for settings, row in zip(self.learner.candidates(train), record["tuning"], strict=True):
            score = row[f"validation_{self.objective.score}"]
            tries.append(Try(settings, math.nan if score is None else score, 0, epochs))
        return tries, [row["chosen"] for row in record["tuning"]].index(True)

    def _splits(self, place: int) -> list[dict[str, Any]]:
        """A run's split, and then its inner folds."""
        protocol, run = self.protocol, self.runs[place]
        if protocol.split is None:
            return stored_splits(load_arrays(self.inputs["features"][place]))
        draw = run.seed, run.fold, protocol.tuning.folds
        splits = split_dataset(
            self.dataset, protocol.split, *draw, run.train_rows, protocol.tuning.shuffle
        )
        if self.is_on_images:
            return splits
        vectors = Vectors.of(self.dataset, self.embedded[place] if self.embedded else None)
        return [with_all_columns(vectors, own, protocol.standardise, np.float32) for own in splits]

    def _rows(self, parts: Arrays, part: str) -> Rows:
        targets, numbers = parts[f"{part}_{self.task.targets}"], parts[f"{part}_rows"]
        if self.is_on_images:
            known = [
                read(self.dataset[key]) for key in ("mean", "deviation") if key in self.dataset
            ]
            statistics = (known[0], known[1]) if known else None
            return Rows(inputs_of(self.dataset["inputs"], numbers), targets, statistics)
        if self.learner.reads == ("previous",):
            return Rows(read(self.dataset["previous"])[numbers, None], targets)
        columns = [parts[f"{part}_{name}"] for name in self.learner.reads]
        table = columns[0] if len(columns) == 1 else np.hstack(columns)
        if self.learner.has_epochs:
            table = table.astype(self.protocol.precision, copy=False)
        return Rows(table, targets)

    def _blueprint(self, parts: Arrays, circuit: GateList | None) -> Blueprint:
        protocol, model, raw = self.protocol, self.protocol.model, self.dataset["inputs"]
        shape = raw.shape[1:] if self.is_on_images else parts["train_features"].shape[1:]
        width = (model.inputs or self.runs[0].qubits) if protocol.trains_front_end else shape[0]
        own = getattr(model.own, "sklearn", None) or getattr(model.own, "kernel", model.own)
        files = {"front_end": protocol.front_end, "head": model.head, "own": own}
        return Blueprint(
            task=protocol.task,
            kind=model.kind,
            classes=list(parts.get("classes", [])),
            width=width,
            reads_all_columns=protocol.split is not None,
            raw_shape=shape,
            precision=protocol.precision,
            condition=protocol.condition.model_dump(mode="json", exclude_defaults=True),
            circuit=circuit,
            **{key: described(f) if isinstance(f, ModelFile) else f for key, f in files.items()},
        )

    @property
    def _label(self) -> str:
        run = self.runs[0]
        if self.protocol.model.kind == "cnn":
            return f"front end (seed {run.seed})"
        return str(run if len(self.runs) == 1 else replace(run, fold=None))

    def _setup(self) -> Setup:
        protocol, model = self.protocol, self.protocol.model
        return Setup(
            training=model.training,
            grid=model.own.grid if model.own else [{}],
            starts=model.starts,
            budget=protocol.budget,
            condition=protocol.condition,
            simulator=protocol.simulator,
            device=protocol.device,
            checkpoints=self.checkpoints,
            label=self._label,
        )

    def _activations(self, parts: Arrays, weights: Arrays) -> Any:
        """A pretrained front end's output for each row of the data set; NaN outside the split."""
        images, stored = self.dataset["inputs"], under("front_end", weights)
        front_end = pretrained_activations(images.shape[1:], stored, self.protocol.device)
        used = np.sort(np.concatenate([parts[f"{part}_rows"] for part in PARTS]))
        found = np.full((len(images), DENSE_UNITS), math.nan, self.protocol.precision)
        found[used] = front_end(StoredRows(images, used))
        return found

    def _whole_model(self, place: int, choice: Choice, weights: Arrays) -> Arrays:
        parts, dataset, model = self.splits[place][0], self.dataset, self.protocol.model
        source = self.embedded[place] if self.embedded else parts
        texts = {key: read(dataset[key]).item() for key in ("columns", "reading") if key in dataset}
        new_rows = {
            "input_shape": dataset["inputs"].shape[1:],
            "has_pixels": bool(dataset["inputs"].dtype == np.uint8),
            "columns": json.loads(texts.get("columns", "null")),
            "reading": texts.get("reading"),
            "allows_gaps": "fill" in parts,
        }
        if self.protocol.encoder:
            new_rows["encoder"] = self.protocol.encoder
            new_rows["encoder_identity"] = read(source["encoder_identity"]).item()
        tried = choice.tries[choice.chosen].settings
        options = {key: tried[key] for key in model.own.settings} if model.own else {}
        blueprint = self._chosen(choice).model_copy(
            update={"new_rows": new_rows, "options": options}
        )
        arrays = {
            "blueprint": np.array(blueprint.model_dump_json()),
            **prefixed("weights", weights),
        }
        arrays |= prefixed("map", {name: parts[name] for name in MAP_ARRAYS if name in parts})
        if "front_end" in self.inputs:
            stored = load_arrays(self.inputs["front_end"][place])
            arrays |= prefixed("pretrained", under("front_end", stored))
        return arrays
