"""The whole configuration, and the checks that span its sections."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property, reduce
from importlib import import_module
from operator import or_
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field, model_validator

from qstudy.config.base import Faults, Name, nearest
from qstudy.config.catalog import Catalog
from qstudy.config.own_models import KernelModel
from qstudy.config.study import StudySettings
from qstudy.config.validation import validated
from qstudy.core.limits import MAX_RUNS
from qstudy.studies.study import Study

# A kind of study is a folder here whose kind.py names its class.
KINDS: dict[str, type[Study[Any]]] = {
    path.parent.name: import_module(f"qstudy.studies.{path.parent.name}.kind").STUDY
    for path in sorted(Path(__file__).parent.glob("*/kind.py"))
}
if TYPE_CHECKING:
    AnyStudy = StudySettings
else:
    _SETTINGS = reduce(or_, (kind.settings_class for kind in KINDS.values()))
    AnyStudy = Annotated[_SETTINGS, Field(discriminator="kind")]


def validate(given: Mapping[str, Any]) -> Config:
    """The configuration, or an error with a line for each of its faults."""
    return validated(Config, given)


class Config(Catalog):
    """The top level of `config.yaml`."""

    studies: dict[Name, AnyStudy] = Field(
        min_length=1, description="Studies. Each name is a target and a folder in `results/`."
    )

    @cached_property
    def all_studies(self) -> dict[str, Study[Any]]:
        studies: dict[str, Study[Any]] = {}
        for name, given in self.studies.items():
            studies[name] = KINDS[given.kind](name, given, self, studies)
        return studies

    @property
    def quickstart(self) -> list[str]:
        """The studies marked `quickstart`, or all of them if none is."""
        marked = [name for name, study in self.studies.items() if study.quickstart]
        return marked or list(self.studies)

    @model_validator(mode="after")
    def _check(self) -> Self:
        faults, studies = Faults(), self.all_studies
        for name in sorted(self.models.keys() & self.circuits.keys()):
            faults.add("a circuit has that name; choose another", "models", name)
        for name, model in self.models.items():
            if isinstance(model, KernelModel) and model.circuit not in self.all_circuits:
                hint = nearest(model.circuit, self.all_circuits)
                if model.circuit == name:
                    hint = "this model's name hides it, so choose another name"
                faults.add(f"unknown circuit {model.circuit!r}; {hint}", "models", name, "circuit")
                faults.raise_any()
        # A study that names other studies is checked only once they are sound.
        for builds_on_others in (False, True):
            for name, study in studies.items():
                if study.builds_on_others == builds_on_others:
                    with faults.at("studies", name):
                        study.check()
                        _check_size_and_labels(study)
            faults.raise_any()
        used = [model for study in studies.values() for model in study.models]
        data = [name for study in studies.values() for name in study.dataset_names]
        _check_letter_case(faults, "circuits", [*used, *self.circuits])
        _check_letter_case(faults, "datasets", [*data, *self.datasets])
        _check_letter_case(faults, "studies", self.studies)
        faults.raise_any()
        return self


def _check_size_and_labels(study: Study[Any]) -> None:
    faults = Faults()
    if (count := math.prod(map(len, study.axes.values()))) > MAX_RUNS:
        faults.add(f"this is {count:,} runs; the limit is {MAX_RUNS:,} per study")
    known = []
    for own in [study, *(study.studies[name] for name in study.sources)]:
        known += [*own.models, *own.dataset_names, *(m.rpartition(".")[2] for m in own.models)]
    for name in study.given.labels:
        if name not in known:
            faults.add(f"not in this study; {nearest(name, known)}", "labels", name)
    faults.raise_any()


def _check_letter_case(faults: Faults, section: str, names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if (other := seen.setdefault(name.lower(), name)) != name:
            faults.add(
                f"shares a folder with {other!r} where letter case is ignored", section, name
            )
