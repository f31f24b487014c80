"""What a classify or regress study runs: its models, its axes and its defaults."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from qstudy.config.base import Faults, Misplaced, nearest
from qstudy.config.choices import Choices, listed
from qstudy.config.data_forms import Dataset
from qstudy.config.metrics import check_measurable
from qstudy.config.models import Model
from qstudy.config.splits import Split, Tuning
from qstudy.config.study import Sweep
from qstudy.config.training import PLAIN_STEP_RATE, SEARCHED_RATES, Training
from qstudy.errors import QStudyError
from qstudy.studies import conditions
from qstudy.studies.checks import check_circuits, check_width, checked_dataset
from qstudy.studies.run_key import RunKey
from qstudy.studies.study import sweep_axes
from qstudy.studies.supervised.checks import check_budgets, check_models
from qstudy.studies.supervised.lineup import BASELINES, Lineup, line_up, listed_model
from qstudy.studies.supervised.settings import SupervisedSettings
from qstudy.studies.with_features import WithFeatures


class Experiment(WithFeatures[SupervisedSettings]):
    record_file = "run.json"

    def check(self) -> None:
        given, catalog, faults = self.given, self.catalog, Faults()
        for name in self.dataset_names:
            with faults.at():
                dataset = checked_dataset(catalog, name, self.task, given.split)
                if given.qubits == "columns" and not dataset.is_extent_exact:
                    raise Misplaced(_ask_for_a_width(name, dataset), "qubits")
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
        if self._trained_circuits:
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
        measured = self._trained_circuits if self.given.taken else []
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
    def inherited_labels(self) -> dict[str, str]:
        labels = super().inherited_labels | self.catalog.labels_of(self.given.models)
        if "all_columns" in self.models and self.model("all_columns").kind == "all_columns":
            if all(self.dataset(name).is_embedded for name in self.dataset_names):
                labels["all_columns"] = "Classical on the whole embedding"
            elif self.settings.front_end == "pretrained":
                labels["all_columns"] = "Classical on all activations"
        return labels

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

    def model(self, name: str) -> Model:
        """Any model can be asked for as a file, whether or not the study lists it."""
        known = [*self.lineup.models, *self.catalog.all_circuits, *self.catalog.models, *BASELINES]
        if name not in known:
            raise QStudyError(f"unknown model {name!r}; {nearest(name, known)}")
        return self.lineup.models.get(name) or listed_model(self.settings, self.catalog, name)

    @property
    def _trained_circuits(self) -> list[str]:
        return [name for name in self.given.models if self.lineup.models[name].kind == "circuit"]

    def _sweep(self, *datasets: str) -> Sweep:
        """With the widths that it has on these data sets."""
        if self.given.qubits != "columns":
            return self.given
        widths = sorted({self.dataset(name).extent.values for name in datasets})
        return self.given.model_copy(update={"qubits": widths})

    def _usual_front_end(self, name: str) -> str:
        dataset = self.dataset(name)
        return "joint" if dataset.form == "images" and not dataset.is_embedded else "none"


def _ask_for_a_width(name: str, dataset: Dataset) -> str:
    """Jobs are planned first, and only reading shows which columns are dropped or one-hot coded."""
    start = f"`columns` is for the bundled and generated data sets, and {name} is not one"
    if dataset.form != "table":
        return f"{start}; write how many features to reduce it to, as in `qubits: 8`"
    return (
        f"{start}; write the number of its feature columns, as in `qubits: 4`, and add "
        "`features: {reducer: none}`. If it is wrong, the run stops and gives the right number"
    )
