"""The whole configuration, and the checks that span its sections."""

from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from qstudy.config.base import Misplaced, Name, Section
from qstudy.config.checks import check_hardware, check_manifold, check_overview, check_study
from qstudy.config.circuits import BUILTIN_CIRCUITS, CircuitSettings
from qstudy.config.classify import Classify
from qstudy.config.datasets import BUILTIN_DATASETS, DatasetSettings
from qstudy.config.hardware import Hardware
from qstudy.config.manifold import Manifold
from qstudy.config.metrics import Metrics
from qstudy.config.models import Lineup, line_up
from qstudy.config.overview import Overview
from qstudy.config.study import Run, Study
from qstudy.config.trainability import Trainability
from qstudy.core.limits import MAX_RUNS

AnyStudy = Annotated[
    Classify | Metrics | Trainability | Hardware | Manifold | Overview, Field(discriminator="kind")
]
_MAY_BE_BLANK = BeforeValidator(lambda given: {} if given is None else given)


def _with_kinds(given: Any) -> Any:
    """An entry that is named as a kind of data set need not repeat that."""
    if not isinstance(given, dict):
        return {} if given is None else given
    return {
        name: {"kind": name} | own if name in BUILTIN_DATASETS and isinstance(own, dict) else own
        for name, own in given.items()
    }


class Config(Section):
    """The top level of `config.yaml`."""

    datasets: Annotated[dict[Name, DatasetSettings], BeforeValidator(_with_kinds)] = Field(
        {}, description="Data sets, by a name of your choice."
    )
    circuits: Annotated[dict[Name, CircuitSettings], _MAY_BE_BLANK] = Field(
        {}, description="Circuits, by a name of your choice."
    )
    studies: dict[Name, AnyStudy] = Field(
        min_length=1, description="Studies. Each name is a target and a folder in `results/`."
    )

    @cached_property
    def all_datasets(self) -> dict[str, DatasetSettings]:
        return BUILTIN_DATASETS | self.datasets

    @cached_property
    def all_circuits(self) -> dict[str, CircuitSettings]:
        return BUILTIN_CIRCUITS | self.circuits

    @cached_property
    def all_studies(self) -> dict[str, AnyStudy]:
        """The studies, with the defaults that depend on their data set filled in."""
        return {name: self._completed(study) for name, study in self.studies.items()}

    @cached_property
    def lineups(self) -> dict[str, Lineup]:
        return {
            name: line_up(study, self.all_circuits)
            for name, study in self.all_studies.items()
            if isinstance(study, Classify)
        }

    @property
    def quickstart(self) -> list[str]:
        """The studies marked `quickstart`, or all of them if none is."""
        marked = [name for name, study in self.studies.items() if study.quickstart]
        return marked or list(self.studies)

    def runs(self, name: str) -> list[Run]:
        if isinstance(study := self.all_studies[name], Hardware):
            chosen = study.model_dump(include={"qubits", "layers", "seeds"})
            source: Any = self.studies[study.study]
            return source.model_copy(update=chosen).runs_of(study.compared)
        return study.runs_of(self._models(name)) if isinstance(study, Study) else []

    def resolved(self, name: str) -> dict[str, Any]:
        """All that a study's results rest on, as its `settings.json` holds it."""
        study = self.all_studies[name]
        settings: dict[str, Any] = {"study": study.model_dump(mode="json")}
        if isinstance(study, Overview):
            return settings
        if isinstance(study, Manifold):
            clouds = {
                name: self.all_datasets[name].model_dump(mode="json") for name in study.dataset
            }
            return settings | {"datasets": clouds}
        circuits = [model for model in study.compared if model in self.all_circuits]
        settings["circuits"] = {c: self.all_circuits[c].model_dump(mode="json") for c in circuits}
        if isinstance(study, Classify | Trainability):
            settings["dataset"] = self.all_datasets[study.dataset].model_dump(mode="json")
        if isinstance(study, Classify):
            settings["controls"] = self.lineups[name].controls
        return settings

    def _models(self, name: str) -> list[str]:
        study = self.studies[name]
        assert isinstance(study, Study)
        return list(self.lineups[name].models) if name in self.lineups else study.compared

    def _completed(self, study: AnyStudy) -> AnyStudy:
        if isinstance(study, Hardware) and isinstance(
            own := self.studies.get(study.study), Classify
        ):
            circuits = [model for model in own.models if model in self.all_circuits]
            usual = {
                "models": circuits,
                "qubits": own.qubits,
                "layers": own.layers,
                "seeds": own.seeds[:1],
            }
            return study.model_copy(update={k: getattr(study, k) or v for k, v in usual.items()})
        if (
            isinstance(study, Metrics | Hardware | Manifold | Overview)
            or study.dataset not in self.all_datasets
        ):
            return study
        dataset, filled = self.all_datasets[study.dataset], dict[str, Any]()
        form = getattr(dataset, "form", "points")
        if isinstance(study, Classify):
            filled["front_end"] = study.front_end or ("joint" if form == "images" else "none")
        if study.features["standardise"] is None:
            is_pixels = form == "images" or dataset.kind == "digits"
            has_units = not is_pixels or filled.get("front_end") == "pretrained"
            filled["features"] = study.features | {"standardise": has_units}
        return study.model_copy(update=filled)

    @model_validator(mode="after")
    def _check(self) -> Self:
        used_circuits, used_datasets = list[str](), list[str]()
        for name, study in self.all_studies.items():
            try:
                if isinstance(study, Overview):
                    check_overview(study, self.all_studies)
                    continue
                if isinstance(study, Hardware):
                    check_hardware(study, self.all_studies, self.all_circuits)
                    continue
                if isinstance(study, Manifold):
                    check_manifold(study, self.all_datasets)
                    used_datasets += study.dataset
                    continue
                check_study(study, self.all_circuits, self.all_datasets)
            except Misplaced as fault:
                raise Misplaced(str(fault), "studies", name, *fault.place) from None
            used_circuits += study.compared
            used_datasets += [] if isinstance(study, Metrics) else [study.dataset]
        _check_letter_case("circuits", [*used_circuits, *self.circuits])
        _check_letter_case("datasets", [*used_datasets, *self.datasets])
        _check_letter_case("studies", self.studies)
        for name, study in self.studies.items():
            count = (
                study.runs_per_model * len(self._models(name)) if isinstance(study, Study) else 0
            )
            if count > MAX_RUNS:
                message = (
                    f"this is {count:,} runs, which would take {count / 1200:,.0f} core-hours just "
                    f"to start; the limit is {MAX_RUNS:,} per study"
                )
                raise Misplaced(message, "studies", name)
        return self


def _check_letter_case(section: str, names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (twin := seen.setdefault(name.lower(), name)) != name:
            message = f"shares a folder with {twin!r} where letter case is ignored"
            raise Misplaced(message, section, name)
