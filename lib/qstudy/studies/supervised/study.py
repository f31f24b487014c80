"""The steps of a study that trains models: of `kind: classify` or `regress`."""

import shutil
from dataclasses import replace
from functools import cache, cached_property
from itertools import product
from typing import Any

from qstudy.config.base import Faults, Misplaced, nearest
from qstudy.config.choices import Choices, candidate_count, listed
from qstudy.config.conditions import Condition
from qstudy.config.metrics import check_measurable
from qstudy.config.models import ESTIMATORS, KERNEL_KINDS, Model, Protocol
from qstudy.config.own_models import ModelFile
from qstudy.config.splits import Split, Tuning
from qstudy.config.study import Sweep
from qstudy.config.training import PLAIN_STEP_RATE, SEARCHED_RATES, Training
from qstudy.core.files import fingerprint
from qstudy.core.limits import MAX_WIRES
from qstudy.errors import QStudyError
from qstudy.studies import conditions, costs, paths
from qstudy.studies.checks import check_circuits, check_width, checked_dataset
from qstudy.studies.run_key import RunKey
from qstudy.studies.step import Step
from qstudy.studies.study import sweep_axes
from qstudy.studies.supervised.checks import check_budgets, check_models
from qstudy.studies.supervised.lineup import BASELINES, Lineup, line_up, listed_model
from qstudy.studies.supervised.settings import SupervisedSettings
from qstudy.studies.with_features import WithFeatures

THREADED_QUBITS, THREADED_VALUES = (
    14,
    50_000,
)  # smaller circuits and images gain little from threads


class Supervised(WithFeatures[SupervisedSettings]):
    record_file = "run.json"

    def check(self) -> None:
        given, catalog, faults = self.given, self.catalog, Faults()
        for name in self.dataset_names:
            with faults.at():
                dataset = checked_dataset(catalog, name, self.task, given.split)
                if given.qubits == "columns" and not dataset.is_extent_exact:
                    message = (
                        f"the columns of {name} are not known before it is read; give a number"
                    )
                    raise Misplaced(message, "qubits")
        if given.qubits == "columns":
            faults.raise_any()
        with faults.at():
            others = [*catalog.models, *BASELINES]
            names = [getattr(catalog.models.get(own), "circuit", own) for own in given.models]
            check_circuits(catalog, self._sweep(*self.dataset_names), names, "models", others)
        faults.raise_any()
        if given.front_end is None and len({*map(self._usual_front_end, self.dataset_names)}) > 1:
            raise Misplaced("images and other data sets need one setting here", "front_end")
        check_budgets(given, self.settings)
        if given.simulator != "qstudy" and {*self.trained_under, *self.tested_under} != {"exact"}:
            raise Misplaced("conditions need qstudy's own simulator", "simulator")
        models = {name: self.lineup.models[name] for name in given.models}
        narrow = [m.circuit or name for name, m in models.items() if not m.reads_all_columns]
        for name in self.dataset_names:
            check_models(self.settings, name, self.dataset(name), models)
            if not self.trains_front_end:
                reducer = given.features["reducer"]
                check_width(
                    catalog, self.dataset(name), narrow, self._sweep(name), reducer, "models"
                )
        if self._measured:
            check_measurable(max(self.axes["qubits"]), given.taken)

    @cached_property
    def settings(self) -> SupervisedSettings:
        given, names = self.given, self.dataset_names
        front_end = given.front_end or self._usual_front_end(names[0])
        is_joint = front_end not in ("none", "pretrained")
        # The default rates suit the circuits, so every model gets the same search around them.
        search: Choices = {} if is_joint else {"learning_rate": list(SEARCHED_RATES)}
        if given.training.get("circuit_optimiser", "adam") != "adam":
            search["circuit_learning_rate"] = PLAIN_STEP_RATE
        features, has_units = dict(given.features), {*map(self.has_units, names)}
        if features["standardise"] is None and len(has_units) == 1:
            features["standardise"] = has_units.pop() or front_end == "pretrained"
        needless = ["logistic", "svm"] if is_joint else []  # they need fixed features
        if any(getattr(self.dataset(name), "time", None) is None for name in names):
            needless.append("last_value")
        filled = {
            "front_end": front_end,
            "features": features,
            "training": Training().model_dump() | search | given.training,
            "controls": [own for own in dict.fromkeys(given.controls) if own not in needless],
        }
        return given.model_copy(update=filled)

    @cached_property
    def lineup(self) -> Lineup:
        return line_up(self.settings, self.catalog)

    @property
    def models(self) -> list[str]:
        return list(self.lineup.models)

    @property
    def dataset_names(self) -> list[str]:
        return [self.given.dataset] if isinstance(self.given.dataset, str) else self.given.dataset

    @cached_property
    def axes(self) -> dict[str, list[Any]]:
        given = self.given
        axes = sweep_axes(self.models, self._sweep(*self.dataset_names))
        if listed(given.features):
            lists = {key: [value] for key, value in given.features.items()} | listed(given.features)
            axes |= {"scaling": lists["scaling"], "whiten": lists["whiten"]}
        if len(self.dataset_names) > 1:
            axes["dataset"] = self.dataset_names
        if isinstance(given.split.limits.train, list):
            axes["train_rows"] = given.split.limits.train
        if given.split.folds:
            axes["fold"] = list(range(1, given.split.folds + 1))
        if len(self.trained_under) > 1:
            axes["train_under"] = self.trained_under
        if self.tested_under:
            axes["test_under"] = self.tested_under
        return axes

    def has_run(self, run: RunKey) -> bool:
        if self.given.qubits != "columns":
            return True
        return run.qubits == self.dataset(self.dataset_name(run)).extent.values

    @cached_property
    def circuits(self) -> list[tuple[str, int, int]]:
        """With those of its kernels."""
        used = {name: self.lineup.models[name].circuit for name in self.given.models}
        sized = ((own, r.qubits, r.layers) for r in self.runs if (own := used.get(r.model)))
        return [*dict.fromkeys(sized)]

    @cached_property
    def trained_under(self) -> list[str]:
        return conditions.points_of(self.catalog, self.given.train_under, "train_under")

    @cached_property
    def tested_under(self) -> list[str]:
        """Empty if each run is tested only as it was trained."""
        names = conditions.points_of(self.catalog, self.given.test_under or [], "test_under")
        return [] if names == self.trained_under and len(names) == 1 else names

    @cached_property
    def records(self) -> list[str]:
        measured = self._measured if self.given.taken else []
        records = []
        for run in self.runs:
            records.append(self.run_file(run, "run.json"))
            if run.model in measured and run.test_under in (None, *self.tested_under[:1]):
                records.append(self.run_file(replace(run, test_under=None), "entanglement.json"))
        return records

    @property
    def trains_front_end(self) -> bool:
        return self.settings.front_end not in ("none", "pretrained")

    @property
    def may_use_gpu(self) -> bool:
        forms = {self.dataset(name).form for name in self.dataset_names}
        return self.trains_front_end and "images" in forms and self.given.device != "cpu"

    @property
    def stacked_folds(self) -> int:
        """How many folds one job trains together. A front end is work enough for a job."""
        return 0 if self.trains_front_end else self.given.split.folds or 0

    def describe(self) -> dict[str, Any]:
        datasets = {name: self.dataset(name).model_dump(mode="json") for name in self.dataset_names}
        models = self.lineup.models
        described = super().describe() | {
            "dataset": datasets[self.dataset_names[0]],
            "controls": self.lineup.controls,
            "models": {name: m.own.model_dump(mode="json") for name, m in models.items() if m.own},
            "model_kinds": {
                name: {"kind": m.kind, "is_quantum": bool(m.circuit), "has_epochs": m.has_epochs}
                for name, m in models.items()
            },
        }
        described |= conditions.described(self.catalog, [*self.trained_under, *self.tested_under])
        return described | {"datasets": datasets} if len(datasets) > 1 else described

    def split_of(self, run: RunKey) -> Split:
        return self.given.split.with_train_rows(run.train_rows)

    def features_of(self, run: RunKey) -> Choices:
        features = dict(self.settings.features)
        if features["standardise"] is None:
            features["standardise"] = self.has_units(self.dataset_name(run))
        if run.scaling:
            features |= {"scaling": run.scaling, "whiten": run.whiten}
        return features | self.model(run.model).features if run.model else features

    @property
    def tuning(self) -> Tuning:
        return self.given.tuning

    def activations(self, run: RunKey) -> str | None:
        is_pretrained = self.settings.front_end == "pretrained"
        return self._front_end_file(run, "activations.h5") if is_pretrained else None

    def model(self, name: str) -> Model:
        """Any model can be asked for as a file, whether or not the study lists it."""
        known = [*self.lineup.models, *self.catalog.all_circuits, *self.catalog.models, *BASELINES]
        if name not in known:
            raise QStudyError(f"unknown model {name!r}; {nearest(name, known)}")
        return self.lineup.models.get(name) or listed_model(self.settings, self.catalog, name)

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
            own["budget"] = candidate_count(study.training)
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

    # Steps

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
            name, file = (
                ("grid", "grid.json") if model.circuit_settings else ("circuit", "gates.json")
            )
            inputs[name] = paths.circuit_file((model.circuit, run.qubits, run.layers), file)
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
        )

    def _condition(self, name: str) -> Condition:
        if name not in (known := self.catalog.all_conditions):
            raise QStudyError(f"unknown condition {name!r}; {nearest(name, known)}")
        return known[name]

    @property
    def _measured(self) -> list[str]:
        """The trained circuits."""
        return [name for name in self.given.models if self.lineup.models[name].kind == "circuit"]

    def _sweep(self, *datasets: str) -> Sweep:
        """With the widths that it has on these data sets."""
        if self.given.qubits != "columns":
            return self.given
        widths = sorted({self.dataset(name).extent.values for name in datasets})
        return self.given.model_copy(update={"qubits": widths})

    def _owner_of_features(self, name: str) -> str | None:
        """Models with the same settings of their own share the features of the first."""
        if not (features := self.model(name).features):
            return None
        return next((n for n, own in self.lineup.models.items() if own.features == features), name)

    def _usual_front_end(self, name: str) -> str:
        dataset = self.dataset(name)
        return "joint" if dataset.form == "images" and not dataset.is_embedded else "none"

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


def _alike(model: Model) -> Model:
    return model.model_copy(update={"kind": "linear"}) if model.kind == "no_circuit" else model


@cache
def _has_gpu() -> bool:
    return shutil.which("nvidia-smi") is not None
