"""The settings that only a regress study has."""

from typing import Annotated, Literal

from pydantic import Field

from qstudy.config.base import AS_LIST
from qstudy.studies.supervised.settings import SupervisedSettings
from qstudy.studies.supervised.study import Supervised

Control = Literal[
    "no_entanglement",
    "frozen",
    "no_circuit",
    "logistic",
    "svm",
    "all_columns",
    "mean",
    "last_value",
]


class Regress(SupervisedSettings):
    """Trains models and their controls to predict a number, and compares their test scores."""

    kind: Literal["regress"] = Field(description="The kind of study.")
    controls: Annotated[list[Control], AS_LIST] = Field(
        ["no_entanglement", "frozen", "no_circuit", "svm", "all_columns", "mean", "last_value"],
        description="The [controls](training.md#controls) of each circuit. `last_value` is run "
        "only on data with a `time` column.",
    )


class RegressStudy(Supervised):
    settings_class, task = Regress, "regression"


STUDY = RegressStudy
