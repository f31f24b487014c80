"""The steps of a trainability study."""

from functools import cached_property
from typing import Any

from qstudy.config.base import Misplaced
from qstudy.config.choices import Choices
from qstudy.config.circuits import input_count
from qstudy.config.splits import Split
from qstudy.studies import conditions, costs, paths
from qstudy.studies.checks import check_circuits, check_width, checked_dataset
from qstudy.studies.run_key import RunKey
from qstudy.studies.step import Step
from qstudy.studies.study import sweep_axes
from qstudy.studies.trainability.settings import Trainability
from qstudy.studies.with_features import WithFeatures


class TrainabilityStudy(WithFeatures[Trainability]):
    settings_class, record_file = Trainability, "gradients.json"

    def check(self) -> None:
        given = self.given
        check_circuits(self.catalog, given, self.models, "circuits")
        if given.split.folds or isinstance(given.split.limits.train, list):
            raise Misplaced("a trainability study takes one split, of one size", "split")
        dataset = checked_dataset(self.catalog, given.dataset, self.task, given.split)
        check_width(
            self.catalog, dataset, self.models, given, given.features["reducer"], "circuits"
        )

    @cached_property
    def settings(self) -> Trainability:
        features = dict(self.given.features)
        if features["standardise"] is None:
            features["standardise"] = self.has_units(self.given.dataset)
        return self.given.model_copy(update={"features": features})

    @property
    def models(self) -> list[str]:
        return self.given.circuits

    @property
    def dataset_names(self) -> list[str]:
        return [self.given.dataset]

    @property
    def axes(self) -> dict[str, list[Any]]:
        axes = sweep_axes(self.models, self.given)
        return axes | {"train_under": self._under} if len(self._under) > 1 else axes

    @cached_property
    def _under(self) -> list[str]:
        return conditions.points_of(self.catalog, self.given.train_under, "train_under")

    def split_of(self, run: RunKey) -> Split:
        return self.settings.split

    def features_of(self, run: RunKey) -> Choices:
        return self.settings.features

    def describe(self) -> dict[str, Any]:
        dataset = self.dataset(self.given.dataset)
        return super().describe() | {
            "dataset": dataset.model_dump(mode="json"),
            **conditions.described(self.catalog, self._under),
        }

    def measure_gradients(self, key: str) -> Step:
        run, settings = RunKey.parse(key), self.settings
        count = input_count(self.catalog.all_circuits[run.model], run.qubits)
        inputs = {"circuit": paths.circuit_file(run.circuit), "kernels": paths.DOUBLE_KERNELS}
        (name,) = conditions.points_of(
            self.catalog, [run.train_under or self._under[0]], "train_under"
        )
        condition, sampling = (
            self.catalog.all_conditions[name],
            {"draws": settings.draws, "rows": settings.rows},
        )
        simulate = costs.noisy_simulation if condition.is_noisy else costs.simulation
        shifts = 6 * run.qubits * (run.layers + 1) if condition.shots else 1
        return Step(
            "measure_gradients",
            self.run_file(run, self.record_file),
            {**inputs, "features": self.features_file(run, count)},
            {
                "run": run.columns,
                "sampling": sampling,
                "condition": condition.model_dump(mode="json"),
            },
            simulate(run.qubits, run.layers, rows=4 * shifts * settings.draws * settings.rows),
            stage="gradients",
        )


STUDY = TrainabilityStudy
