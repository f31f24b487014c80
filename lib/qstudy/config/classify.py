"""A study of `kind: classify`."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from qstudy.config.base import AS_LIST, ONE_OR_MORE, Count, Section
from qstudy.config.metrics import ENTANGLEMENT, Entanglement, check_measurable
from qstudy.config.study import Study

BASELINES = ("linear", "mlp")

Backend = Literal["qstudy", "default.qubit", "lightning.qubit"]
Precision = Literal["float32", "float64"]


class Split(Section):
    """Each seed draws its own split, stratified by class. The rows left over are for training."""

    validation: float = Field(0.15, gt=0, lt=1, description="Share of rows that picks the epoch.")
    test: float = Field(0.2, gt=0, lt=1, description="Share of rows that is scored, once.")

    @model_validator(mode="after")
    def _leave_training_rows(self) -> Self:
        if (total := self.validation + self.test) >= 1:
            raise ValueError(f"validation and test must add up to less than 1, got {total:g}")
        return self

    def sizes(self, rows: int) -> dict[str, int]:
        validation, test = round(rows * self.validation), round(rows * self.test)
        return {"train": rows - validation - test, "validation": validation, "test": test}


class Features(Section):
    """Standardising, PCA and scaling to angles, all fitted on the training rows alone."""

    standardise: bool | None = Field(
        None,
        description="Give each column unit variance before PCA. "
        "By default, only if the columns have different units.",
    )
    max_angle: float = Field(
        math.pi / 2, gt=0, description="Each component is scaled and clipped to plus or minus this."
    )


class Training(Section):
    """Adam on the cross-entropy. The epoch with the best validation accuracy is tested."""

    epochs: Count = Field(60, description="The most passes over the training rows.")
    patience: Count = Field(20, description="Stop after this many epochs without a better one.")
    batch_size: Count = Field(32, description="Rows per step.")
    learning_rate: float = Field(0.05, gt=0, description="For classical weights.")
    circuit_learning_rate: float = Field(0.01, gt=0, description="For the circuit's weights.")
    weight_decay: float = Field(0, ge=0, description="Adam's L2 penalty, on all weights.")
    circuit_start: Literal["normal", "uniform"] = Field(
        "normal", description="Circuit weights start as N(0, 1) or U[0, 2 pi)."
    )


class Classify(Study):
    """Trains models on one PCA component per qubit, and compares their test scores."""

    kind: Literal["classify"] = Field(description="The kind of study.")
    dataset: str = Field(description="`digits`, or a name under `datasets`.")
    models: Annotated[list[str], *ONE_OR_MORE] = Field(
        description="Built-in circuits, names under `circuits`, and the baselines `linear` and "
        "`mlp` (one hidden layer of 32)."
    )
    split: Split = Field(Split(), description="See below.")
    features: Features = Field(Features(), description="See below.")
    training: Training = Field(Training(), description="See below.")
    simulator: Backend = Field("qstudy", description="Ours, or one of PennyLane's devices.")
    precision: Precision = Field("float32", description="Of features, weights and our simulator.")
    skip: Annotated[list[Entanglement], AS_LIST] = Field(
        [],
        description="Entanglement metrics not to take of the trained circuits, of "
        f"{', '.join(f'`{name}`' for name in ENTANGLEMENT)}.",
    )
    measured_rows: Count = Field(100, description="Test rows on which those metrics are taken.")

    @property
    def compared(self) -> list[str]:
        return self.models

    @property
    def taken(self) -> list[str]:
        """The entanglement metrics of its circuits."""
        has_circuit = not set(self.models) <= set(BASELINES)
        return [name for name in ENTANGLEMENT if has_circuit and name not in self.skip]

    @model_validator(mode="after")
    def _check_width(self) -> Self:
        check_measurable(max(self.qubits), self.taken)
        return self
