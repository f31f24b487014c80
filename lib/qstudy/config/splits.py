"""Which rows a study takes, and the features it makes of them."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from qstudy.config.base import AS_LIST, Count, Misplaced, Section, nearest

PARTS = ("train", "validation", "test")
Scaling = Literal["minmax", "sigmoid", "none"]


class Limits(Section):
    """The most rows of each part. A limit takes as equal a number from each class as it can."""

    train: Count | None = Field(None, description="By default, all.")
    validation: Count | None = Field(None, description="By default, all.")
    test: Count | None = Field(None, description="By default, all.")


class Split(Section):
    """Each seed draws its own split, stratified by class, or of whole subjects or groups. The rows
    left over are for training."""

    validation: float = Field(0.15, gt=0, lt=1, description="Share of rows that picks the epoch.")
    test: float = Field(0.2, gt=0, lt=1, description="Share of rows that is scored, once.")
    held_out: Literal["test", "validation", "both"] = Field(
        "test",
        description="What the official held-out rows serve as, if the data set has any; `both` "
        "halves them. A part that they do not fill is its share of the official training rows.",
    )
    classes: Annotated[list[int | str], AS_LIST] = Field(
        [], description="Names or numbers of the classes to keep. By default, all."
    )
    limits: Limits = Field(Limits(), description="See below.")

    @model_validator(mode="after")
    def _leave_training_rows(self) -> Self:
        if (total := self.validation + self.test) >= 1:
            raise ValueError(f"validation and test must add up to less than 1, got {total:g}")
        if len(self.classes) == 1:
            raise ValueError(f"expected a list of at least two classes, got {self.classes[0]!r}")
        return self

    def sizes(self, rows: int) -> dict[str, int]:
        validation, test = round(rows * self.validation), round(rows * self.test)
        return {"train": rows - validation - test, "validation": validation, "test": test}


class Features(Section):
    """Standardising, PCA and scaling to angles, all fitted on training rows alone. In a classify
    study, `scaling` and `whiten` may be lists, and every combination is run and reported."""

    standardise: bool | None = Field(
        None,
        description="Give each column unit variance before PCA. "
        "By default, unless the columns are pixels.",
    )
    reducer: Literal["pca", "manifold"] = Field(
        "pca", description="`manifold` takes the [embedding](manifold.md) of the training rows."
    )
    whiten: bool = Field(False, description="Give each component unit variance.")
    scaling: Scaling = Field(
        "minmax",
        description="A component x becomes an angle in plus or minus `max_angle`, "
        "pi sigmoid(x), or x itself.",
    )
    max_angle: float = Field(
        math.pi / 2, gt=0, description="For `minmax`. Unseen rows are clipped to it."
    )
    fit_on: Literal["limited", "all"] = Field(
        "limited", description="The training rows within `split.limits`, or all of them."
    )


def class_positions(wanted: Sequence[int | str], names: Sequence[str]) -> list[int]:
    """Classes given by name, in any letter case, or by their number from 0."""
    known = {str(place): place for place in range(len(names))}
    known |= {name.lower(): place for place, name in enumerate(names)}
    positions = []
    for given in wanted:
        if (place := known.get(str(given).lower())) is None:
            raise Misplaced(f"unknown class {given!r}; {nearest(given, names)}", "split", "classes")
        if place in positions:
            raise Misplaced(f"{names[place]!r} is listed twice", "split", "classes")
        positions.append(place)
    return positions
