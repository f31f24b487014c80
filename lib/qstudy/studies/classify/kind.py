"""The settings and steps that only a classify study has."""

from typing import Annotated, Literal

from pydantic import Field

from qstudy.config.base import AS_LIST
from qstudy.studies.step import Step
from qstudy.studies.supervised.settings import SupervisedSettings
from qstudy.studies.supervised.study import Supervised

Control = Literal[
    "no_entanglement", "frozen", "no_circuit", "logistic", "svm", "all_columns", "csp"
]


class Classify(SupervisedSettings):
    """Trains models and their controls to predict classes, and compares their test scores."""

    kind: Literal["classify"] = Field(description="The kind of study.")
    controls: Annotated[list[Control], AS_LIST] = Field(
        ["no_entanglement", "frozen", "no_circuit", "logistic", "svm", "all_columns"],
        description="The [controls](training.md#controls) of each circuit. On EEG, also `csp`.",
    )
    class_weights: Literal["balanced", "none"] | None = Field(
        None,
        description="`balanced` gives each class the same weight in the loss, and is the default "
        "where the score is `balanced_accuracy` or `macro_f1`.",
    )


class ClassifyStudy(Supervised):
    settings_class = Classify

    def compare_predictions(self) -> Step:
        return self.from_collected("compare_predictions", "mcnemar.csv")


STUDY = ClassifyStudy
