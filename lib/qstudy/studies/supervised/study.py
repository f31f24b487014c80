"""The steps of a classify or regress study."""

import shutil
from dataclasses import replace
from functools import cache, cached_property
from itertools import product
from typing import Any

from qstudy.config.base import nearest
from qstudy.config.choices import candidate_count
from qstudy.config.conditions import Condition
from qstudy.config.heads import CONSTRAINED_HEADS
from qstudy.config.models import ESTIMATORS, KERNEL_KINDS, Model, Protocol
from qstudy.config.own_models import ModelFile
from qstudy.core.files import fingerprint
from qstudy.core.limits import MAX_WIRES
from qstudy.errors import QStudyError
from qstudy.studies import costs, paths
from qstudy.studies.run_key import RunKey
from qstudy.studies.step import Step
from qstudy.studies.supervised.experiment import Experiment
from qstudy.studies.supervised.late_checks import CircuitUse, Draw, LateChecks

# Smaller circuits and images gain little from threads.
THREADED_QUBITS, THREADED_VALUES = 14, 50_000


class Supervised(Experiment):
    @property
    def may_use_gpu(self) -> bool:
        forms = {self.dataset(name).form for name in self.dataset_names}
        return self.trains_front_end and "images" in forms and self.given.device != "cpu"

    @property
    def stacked_folds(self) -> int:
        """How many folds one job trains together. A front end is work enough for a job."""
        return 0 if self.trains_front_end else self.given.split.folds or 0

    def activations(self, run: RunKey) -> str | None:
        is_pretrained = self.settings.front_end == "pretrained"
        return self._front_end_file(run, "activations.h5") if is_pretrained else None

    def protocol(self, model: Model, run: RunKey) -> Protocol:
        study, dataset = self.settings, self.dataset(self.dataset_name(run))
        own: dict[str, Any] = {"task": study.kind, "score": study.score, "tuning": study.tuning}
        own["class_weights"] = getattr(study, "class_weights", None)
        if model.kind == "cnn":
            model = Model(kind="cnn", training=study.pretraining)
        if not (self.trains_front_end and model.reads_all_columns):
            own["front_end"] = study.front_end
        is_raw = model.kind == "cnn" or (self.trains_front_end and not model.reads_all_columns)
        if is_raw or model.reads_all_columns:
            own["split"] = self.split_of(run)
            own["standardise"] = self.features_of(run)["standardise"]
        own["device"] = study.device if is_raw and dataset.form == "images" else "cpu"
        if model.has_epochs:
            own["precision"] = study.precision
        elif model.kind in ESTIMATORS and not model.reads_all_columns:
            grids = (self.lineup.models[name].circuit_settings for name in self._trained_circuits)
            most = max(map(candidate_count, grids), default=1)
            own["budget"] = most * candidate_count(study.training)
        if model.kind in ("rbf", *KERNEL_KINDS):
            own |= {"precision": "float64", "budget": 1}
        elif model.circuit:
            own["simulator"] = study.simulator
        if model.circuit:
            own["condition"] = self._condition(run.train_under or self.trained_under[0])
        if dataset.is_embedded:
            own["encoder"] = dataset.embedding
        return Protocol(model=model, **own)

    def original(self, run: RunKey) -> RunKey:
        """The first run that must give the same model, such as a baseline at another depth."""
        model, axes = self.model(run.model), self.axes
        if model.circuit:
            return run
        same = (name for name, own in self.lineup.models.items() if _alike(own) == _alike(model))
        first = {"model": next(same, run.model), "layers": axes["layers"][0]}
        if "train_under" in axes:
            first["train_under"] = axes["train_under"][0]
        if (model.inputs or model.reads_all_columns) and self.given.qubits != "columns":
            first["qubits"] = axes["qubits"][0]
        if model.reads_all_columns and "scaling" in axes:
            first |= {"scaling": axes["scaling"][0], "whiten": axes["whiten"][0]}
        return replace(run, **first)

    @cached_property
    def front_ends(self) -> dict[str, RunKey]:
        """The name of each of its pretrained front ends, with the axes that it stands for."""
        if self.settings.front_end != "pretrained":
            return {}
        sizes = product(self.axes.get("dataset", [None]), self.axes.get("train_rows", [None]))
        runs = [RunKey("cnn", 0, dataset=name, train_rows=rows) for name, rows in sizes]
        protocols = {
            run: self.protocol(Model(kind="cnn"), run).model_dump(mode="json") for run in runs
        }
        return {f"{self.dataset_name(r)}_{fingerprint(own)[:8]}": r for r, own in protocols.items()}

    @property
    def checks(self) -> list[str]:
        """The output of `check_models`, if there is anything for it to check."""
        is_needed = self._kernels or any(map(_is_constrained, self._listed.values()))
        return [paths.CHECKED.format(study=self.name)] if is_needed else []

    # Steps

    def check_models(self) -> Step:
        rows, draws, datasets = max(self.axes.get("train_rows", [None])), [], []
        for name in self.dataset_names:
            run = RunKey("", self.given.seeds[0], dataset=name, train_rows=rows)
            fold = 1 if self.given.split.folds else None
            draw = {"seed": run.seed, "fold": fold, "inner_folds": self.tuning.folds}
            draws.append(Draw(dataset=name, split=self.split_of(run), **draw))
            datasets.append(self.data_files(run)["dataset"])
        uses = {}
        for run in self.runs:
            if (model := self._listed.get(run.model)) and _is_constrained(model):
                name = self.dataset_name(run)
                uses[_gates_file(model, run), name, run.model] = CircuitUse(
                    name=model.circuit,
                    dataset=name,
                    started=list(model.starts),
                    head=model.head if model.head in CONSTRAINED_HEADS else None,
                )
        checks = LateChecks(draws=draws, circuits=list(uses.values()), kernels=self._kernels)
        return Step(
            "check_models",
            paths.CHECKED.format(study=self.name),
            {"datasets": datasets, "circuits": [file for file, *_ in uses]},
            checks.model_dump(mode="json"),
        )

    def train_model(self, key: str) -> Step:
        run = RunKey.parse(key)
        if missing := sorted(self.axes.keys() - run.columns.keys() - {"fold", "test_under"}):
            raise QStudyError(f"the runs of {self.name} have a folder for their {missing[0]}")
        runs = [replace(run, fold=fold) for fold in range(1, self.stacked_folds + 1)] or [run]
        model, output = self.model(run.model), self.run_file(runs[0], "run.json")
        protocol = self.protocol(model, run)
        settings = {"runs": [own.columns for own in runs], "job": protocol.model_dump(mode="json")}
        if model.kind == "cnn" or self.original(run) != run:
            copied = {
                n: [self._equal_file(own, f) for own in runs] for n, f in paths.RUN_FILES.items()
            }
            return Step("copy_run", output, dict(copied), settings, stage="training")

        inputs: dict[str, str | list[str]] = {"dataset": self.data_files(run)["dataset"]}
        if protocol.split is None:
            count, owner = model.inputs or run.qubits, self._owner_of_features(run.model)
            inputs["features"] = [self.features_file(own, count, owner) for own in runs]
        elif "embedded" in self.data_files(run) and not model.reads_trials:
            inputs["embedded"] = [self.data_files(own)["embedded"] for own in runs]
        if self.activations(run) and not model.reads_trials:
            inputs["front_end"] = [self._front_end_file(own, "weights.h5") for own in runs]
        if model.circuit:
            inputs["grid" if model.circuit_settings else "circuit"] = _gates_file(model, run)
        if self.tuning.once and run.seed != self.given.seeds[0]:
            inputs["searched"] = self.run_file(replace(run, seed=self.given.seeds[0]), "run.json")
        if model.circuit and protocol.simulator == "qstudy":
            inputs["kernels"] = paths.KERNELS.format(precision=protocol.precision)
        return self._training_step(output, inputs, settings, protocol, runs)

    def test_model(self, key: str) -> Step:
        run = RunKey.parse(key)
        model = self.model(run.model)
        protocol, changed = self.protocol(model, run), []
        for name in self.tested_under:
            is_new = model.circuit and self._condition(name) != protocol.condition
            changed.append(
                [name, self._condition(name).model_dump(mode="json") if is_new else None]
            )
        inputs = {
            name: self.run_file(run, paths.RUN_FILES[name]) for name in ("record", "test", "model")
        }
        if model.circuit:
            inputs["kernels"] = paths.KERNELS.format(precision=protocol.precision)
        rows = (
            len(changed) * self.dataset(self.dataset_name(run)).extent.rows if model.circuit else 0
        )
        return Step(
            "test_model",
            self.run_file(replace(run, test_under=self.tested_under[0]), "run.json"),
            dict(inputs),
            {"run": run.columns, "conditions": changed},
            costs.noisy_simulation(run.qubits, run.layers, rows),
            stage="testing",
        )

    def train_front_end(self, name: str, repeat: str) -> Step:
        drawn = RunKey.parse(f"cnn/q0_l0/{repeat}")
        run = replace(self.front_ends[name], seed=drawn.seed, fold=drawn.fold)
        protocol = self.protocol(Model(kind="cnn"), run)
        columns = replace(drawn, train_rows=run.train_rows).columns
        settings = {"runs": [columns], "job": protocol.model_dump(mode="json")}
        inputs = {"dataset": self.data_files(run)["dataset"]}
        output = self._front_end_file(run, "run.json")
        return self._training_step(output, dict(inputs), settings, protocol, [run])

    def measure_trained(self, key: str) -> Step:
        run, rows = RunKey.parse(key), self.given.measured_rows
        # The state is measured without noise, and tables list it with the first test.
        columns = replace(run, test_under=next(iter(self.tested_under), None)).columns
        trained = {name: self.run_file(run, f"{name}.h5") for name in ("test", "weights", "model")}
        return Step(
            "measure_trained",
            self.run_file(run, "entanglement.json"),
            {"kernels": paths.DOUBLE_KERNELS, **trained},
            {"run": columns, "taken": self.given.taken, "measured_rows": rows},
            costs.entanglement(run.qubits, run.layers, 2 * rows),
            stage="entanglement",
        )

    def compare_features(self) -> Step:
        return self.from_collected("compare_features", "changes.csv")

    def _training_step(
        self,
        output: str,
        inputs: dict[str, str | list[str]],
        settings: dict[str, Any],
        protocol: Protocol,
        runs: list[RunKey],
    ) -> Step:
        model, run = protocol.model, runs[0]
        extent, limit = self.dataset(self.dataset_name(run)).extent, self.split_of(run).limits.train
        assert not isinstance(limit, list)
        megabytes, seconds = costs.training(protocol, extent, limit, run.qubits, run.layers)
        # On a GPU, the cores that a job claims keep the jobs that share it few.
        on_gpu = protocol.device == "cuda" or (protocol.device == "auto" and _has_gpu())
        is_large = protocol.trains_front_end and extent.values > THREADED_VALUES
        is_wide = model.circuit and THREADED_QUBITS <= run.qubits <= MAX_WIRES
        unused = ["manifold.*", "models.networks.*", "models.estimators.*", "models.*_learners"]
        if protocol.simulator == "qstudy":
            unused.append("tracing.*")
        if model.kind != "circuit":
            unused.append("models.device_cost")
        if "qng" not in str(model.training.get("circuit_optimiser")):
            unused.append("models.natural_gradient")
        folder = "estimators" if model.kind in ESTIMATORS else "networks"
        but = (
            f"models.{model.kind.partition('_')[0]}_learners"
            if model.own
            else f"models.{folder}.{model.kind}"
        )
        files = (model.own, model.head, protocol.front_end)
        return Step(
            "train_model",
            output,
            inputs,
            settings,
            costs.Cost(megabytes, seconds * len(runs)),
            stage=None if self.may_use_gpu else "training",
            threads=4 if on_gpu or is_large or is_wide else 1,
            code_files=[own.file for own in files if isinstance(own, ModelFile)],
            unused=tuple(unused),
            but=but,
            after=self.checks,
        )

    @cached_property
    def _listed(self) -> dict[str, Model]:
        return {name: self.lineup.models[name] for name in self.given.models}

    @property
    def _kernels(self) -> list[str]:
        return [n for n, own in self.lineup.models.items() if own.kind in ("rbf", *KERNEL_KINDS)]

    def _condition(self, name: str) -> Condition:
        if name not in (known := self.catalog.all_conditions):
            raise QStudyError(f"unknown condition {name!r}; {nearest(name, known)}")
        return known[name]

    def _owner_of_features(self, name: str) -> str | None:
        """Models with the same settings of their own share the features of the first."""
        if not (features := self.model(name).features):
            return None
        return next((n for n, own in self.lineup.models.items() if own.features == features), name)

    def _front_end_file(self, run: RunKey, file: str) -> str:
        own = run.dataset, run.train_rows
        name = next(n for n, key in self.front_ends.items() if (key.dataset, key.train_rows) == own)
        repeat = f"seed{run.seed}/fold{run.fold}" if run.fold else f"seed{run.seed}"
        return f"{paths.FRONT_END.format(front_end=name, repeat=repeat)}/{file}"

    def _equal_file(self, run: RunKey, file: str) -> str:
        """The model `cnn` is the pretrained front end, whatever the qubits and layers."""
        if self.model(run.model).kind == "cnn":
            return self._front_end_file(run, file)
        return self.run_file(self.original(run), file)


def _is_constrained(model: Model) -> bool:
    """Whether its settings can be wrong for its circuit."""
    return bool(model.starts) or model.head in CONSTRAINED_HEADS


def _gates_file(model: Model, run: RunKey) -> str:
    assert model.circuit
    file = "grid.json" if model.circuit_settings else "gates.json"
    return paths.circuit_file((model.circuit, run.qubits, run.layers), file)


def _alike(model: Model) -> Model:
    return model.model_copy(update={"kind": "linear"}) if model.kind == "no_circuit" else model


@cache
def _has_gpu() -> bool:
    return shutil.which("nvidia-smi") is not None
