"""What the studies that split a data set and make features of it have in common."""

from abc import abstractmethod
from typing import Any

from qstudy.config.choices import Choices
from qstudy.config.circuits import input_count
from qstudy.config.data_forms import Dataset, Extent
from qstudy.config.splits import Split, Tuning
from qstudy.config.study import StudySettings
from qstudy.studies import costs, paths
from qstudy.studies.run_key import RunKey
from qstudy.studies.step import Step
from qstudy.studies.study import Study

PRETRAINED_UNITS = 64


class WithFeatures[Settings: StudySettings](Study[Settings]):
    task = "classification"

    @abstractmethod
    def split_of(self, run: RunKey) -> Split: ...

    @abstractmethod
    def features_of(self, run: RunKey) -> Choices: ...

    @property
    def tuning(self) -> Tuning:
        return Tuning()

    def activations(self, run: RunKey) -> str | None:
        """The file of a pretrained front end's outputs, if the study has one."""
        return None

    def dataset_name(self, run: RunKey) -> str:
        return run.dataset or self.dataset_names[0]

    def dataset(self, name: str) -> Dataset:
        found = self.catalog.all_datasets[name]
        assert isinstance(found, Dataset)
        return found

    def has_units(self, name: str) -> bool:
        """Whether a data set's columns are standardised by default: pixels are not."""
        dataset: Any = self.dataset(name)
        return dataset.is_embedded or not (dataset.form == "images" or dataset.kind == "digits")

    def data_files(self, run: RunKey) -> dict[str, str]:
        """The data set and, if its rows are not the vectors themselves, those."""
        name = self.dataset_name(run)
        names = {"dataset": name, "ending": ".targets" if self.task == "regression" else ""}
        files = {"dataset": paths.DATASET.format(**names)}
        if self.dataset(name).is_embedded:
            files["embedded"] = paths.EMBEDDINGS.format(**names)
        elif activations := self.activations(run):
            files["embedded"] = activations
        return files

    def features_file(self, run: RunKey, count: int, owner: str | None = None) -> str:
        return paths.FEATURES.format(study=self.name, features=run.features_name(count, owner))

    def extract_features(self, features: str) -> Step:
        run, count = RunKey.parse_features(features)
        settings, extent = self.features_of(run), self.dataset(self.dataset_name(run)).extent
        if self.activations(run):
            extent = Extent(extent.rows, PRETRAINED_UNITS)
        dataset, circuits = self.dataset(self.dataset_name(run)), self.catalog.all_circuits
        widths = {input_count(circuits[name], qubits) for name, qubits, _ in self.circuits}
        is_unchecked = not dataset.is_extent_exact and settings["reducer"] in (None, "none")
        draw = {"seed": run.seed, "fold": run.fold, "inner_folds": self.tuning.folds}
        draw |= {"exact_rows": run.train_rows, "shuffle": self.tuning.shuffle}
        megabytes, seconds = costs.features(extent, settings["reducer"])
        return Step(
            "extract_features",
            self.features_file(run, count, run.model),
            dict(self.data_files(run)),
            {"count": count, "features": settings, "draw": draw}
            | {"is_for_a_circuit": is_unchecked and count in widths}
            | {"split": self.split_of(run).model_dump(mode="json")},
            costs.Cost(megabytes, seconds * (1 + (self.tuning.folds or 0))),
            stage="features",
            unused=() if settings["reducer"] == "manifold" else ("manifold.*",),
        )
