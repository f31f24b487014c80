"""The sections of the configuration that studies refer to by name."""

from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from qstudy.config.base import Misplaced, Name, Section
from qstudy.config.circuits import BUILTIN_CIRCUITS, CircuitSettings
from qstudy.config.conditions import Condition, ConditionSettings, Curve, curve_of
from qstudy.config.datasets import BUILTIN_DATASETS, DatasetSettings
from qstudy.config.own_models import ModelSettings

_MAY_BE_BLANK = BeforeValidator(lambda given: {} if given is None else given)


def _with_kinds(given: Any) -> Any:
    """An entry that is named as a kind of data set need not repeat that."""
    if not isinstance(given, dict):
        return {} if given is None else given
    return {
        name: {"kind": name} | own if name in BUILTIN_DATASETS and isinstance(own, dict) else own
        for name, own in given.items()
    }


class Catalog(Section):
    datasets: Annotated[dict[Name, DatasetSettings], BeforeValidator(_with_kinds)] = Field(
        {}, description="Data sets, by a name of your choice."
    )
    circuits: Annotated[dict[Name, CircuitSettings], _MAY_BE_BLANK] = Field(
        {}, description="Circuits, by a name of your choice."
    )
    models: Annotated[dict[Name, ModelSettings], _MAY_BE_BLANK] = Field(
        {}, description="Other models, by a name of your choice."
    )

    conditions: Annotated[dict[Name, ConditionSettings], _MAY_BE_BLANK] = Field(
        {}, description="Noise and shots, by a name of your choice. `exact` is built in."
    )

    @field_validator("conditions")
    @classmethod
    def _check_condition_names(cls, given: dict[str, Any]) -> dict[str, Any]:
        taken = {"exact"}  # in lower case, since they name folders
        for name, own in given.items():
            for point in dict.fromkeys([name, *curve_of(name, own).points]):
                if point.lower() in taken:
                    raise Misplaced(f"the name {point} is taken; choose another", name)
                taken.add(point.lower())
        return given

    @cached_property
    def curves(self) -> dict[str, Curve]:
        given = {"exact": {}, **self.conditions}
        return {name: curve_of(name, own) for name, own in given.items()}

    @cached_property
    def all_conditions(self) -> dict[str, Condition]:
        return {name: own for curve in self.curves.values() for name, own in curve.points.items()}

    @cached_property
    def all_datasets(self) -> dict[str, DatasetSettings]:
        return BUILTIN_DATASETS | self.datasets

    @cached_property
    def all_circuits(self) -> dict[str, CircuitSettings]:
        builtin = {name: own for name, own in BUILTIN_CIRCUITS.items() if name not in self.models}
        return builtin | self.circuits

    def labels_of(self, names: Iterable[str]) -> dict[str, str]:
        """Of those among these circuits and models that have one."""
        entries = {name: self.circuits.get(name) or self.models.get(name) for name in names}
        return {name: own.label for name, own in entries.items() if own and own.label}
