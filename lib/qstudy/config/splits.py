"""Which rows a study takes, and the features it makes of them."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, Self
from unicodedata import normalize

from pydantic import Field, StrictInt, model_validator

from qstudy.config.base import AS_LIST, DISTINCT, Count, Misplaced, Section, nearest
from qstudy.config.choices import Choices, choices_of
from qstudy.core.limits import MAX_FOLDS

PARTS = ("train", "validation", "test")
Scaling = Literal["minmax", "sigmoid", "none"]
Folds = Annotated[Count, Field(ge=2, le=MAX_FOLDS)]


class Limits(Section):
    """The most rows of each part. A limit keeps the classes' shares and, of rows in time order, the
    latest."""

    train: Count | Annotated[list[Count], DISTINCT] | None = Field(
        None, description="By default, all. A list runs each size, and gives a learning curve."
    )
    validation: Count | None = Field(None, description="By default, all.")
    test: Count | None = Field(None, description="By default, all.")
    even_classes: bool = Field(
        False, description="Take as equal a number from each class as there are, not their shares."
    )


class Split(Section):
    """Each seed draws its own split, stratified by class, or of whole subjects or groups. A data
    set with a `time` column is split in order. The rows left over are for training."""

    validation: float = Field(0.15, gt=0, lt=1, description="Share of rows that picks the epoch.")
    test: float = Field(0.2, gt=0, lt=1, description="Share of rows that is scored, once.")
    folds: Folds | None = Field(
        None,
        description="Cross-validate in place of one test part: each fold is tested once, and the "
        "seeds repeat that. Official held-out rows are then pooled with the others.",
    )
    held_out: Literal["test", "validation", "both"] = Field(
        "test",
        description="What the official held-out rows serve as, if the data set has any; `both` "
        "halves them. A part that they do not fill is its share of the official training rows.",
    )
    classes: Annotated[list[StrictInt | str], AS_LIST] = Field(
        [], description="Names or numbers of the classes to keep. By default, all."
    )
    limits: Limits = Field(Limits(), description="See below.")

    @model_validator(mode="after")
    def _leave_training_rows(self) -> Self:
        if (total := self.validation + self.test) >= 1:
            raise ValueError(f"validation and test must add up to less than 1, got {total:g}")
        if len(self.classes) == 1:
            raise ValueError(f"expected a list of at least two classes, got {self.classes[0]!r}")
        if self.folds and self.test != Split.model_fields["test"].default:
            raise Misplaced("the folds are the test rows; remove this or `folds`", "test")
        return self

    def with_train_rows(self, rows: int | None) -> Self:
        """One of the splits that a list of training sizes stands for."""
        if rows is None:
            return self
        return self.model_copy(update={"limits": self.limits.model_copy(update={"train": rows})})

    def sizes(self, rows: int) -> dict[str, int]:
        validation, test = round(rows * self.validation), round(rows * self.test)
        return {"train": rows - validation - test, "validation": validation, "test": test}


class Tuning(Section):
    """How settings are chosen, if not on one validation part."""

    folds: Folds | None = Field(
        None,
        description="Cross-validate each setting on the training rows. The best is then trained on "
        "all of them, for the mean of its best epochs.",
    )
    shuffle: bool = Field(True, description="`false` cuts those folds in the rows' own order.")
    once: bool = Field(
        False,
        description="Search with the first seed alone, and train its choice with every seed. The "
        "data set must fix the test rows.",
    )
    ties: Literal["loss", "first"] = Field(
        "loss", description="Of settings with equal scores, take the least loss, or the first."
    )

    @model_validator(mode="after")
    def _need_folds(self) -> Self:
        for key in ("shuffle", "once"):
            if not self.folds and getattr(self, key) != Tuning.model_fields[key].default:
                raise Misplaced("this needs `folds`", key)
        return self


class Features(Section):
    """Standardising, reducing and scaling to angles, all fitted on training rows alone. In a study
    that trains, `scaling` and `whiten` may be lists, and every combination is run and reported."""

    standardise: bool | None = Field(
        None,
        description="Give each column unit variance before PCA. "
        "By default, unless the columns are pixels.",
    )
    reducer: Literal["pca", "manifold", "none"] | None = Field(
        None,
        description="`pca`; `manifold`, the [embedding](manifold.md) of the training rows; or "
        "`none`, for the columns themselves. By default `pca` if there are more columns than the "
        "model takes, and `none` otherwise.",
    )
    whiten: bool = Field(False, description="Give each component unit variance.")
    scaling: Scaling = Field(
        "minmax",
        description="A component x becomes an angle in plus or minus `max_angle`, "
        "pi sigmoid(x), or x itself.",
    )
    max_angle: float = Field(math.pi / 2, gt=0, description="For `minmax`.")
    clip: bool = Field(True, description="Whether unseen rows are clipped to `max_angle`.")
    fit_on: Literal["limited", "all"] = Field(
        "limited", description="The training rows within `split.limits`, or all of them."
    )


OwnFeatures = Annotated[
    Choices,
    choices_of(Features, lists=(), with_defaults=False),
    Field(description="Keys of the study's `features` that differ for this model."),
]


def class_positions(wanted: Sequence[int | str], names: Sequence[str]) -> list[int]:
    """Classes given by name or, where no class is named by a number, by their place from 0.

    >>> class_positions(["aa", "BEE"], ["AA", "aa", "bee"]), class_positions([2, 1], ["1", "2"])
    ([1, 2], [1, 0])
    """
    positions = []
    for given in wanted:
        if (place := _position(given, names)) in positions:
            raise Misplaced(f"{names[place]!r} is listed twice", "split", "classes")
        positions.append(place)
    return positions


def _position(given: int | str, names: Sequence[str]) -> int:
    word = normalize("NFC", str(given)).strip()
    if word in names:
        return names.index(word)
    alike = [name for name in names if name.casefold() == word.casefold()]
    if len(alike) == 1:
        return names.index(alike[0])
    if word.isdecimal() and int(word) < len(names) and not any(map(str.isdecimal, names)):
        return int(word)
    raise Misplaced(
        f"unknown class {given!r}; {nearest(given, alike or names)}", "split", "classes"
    )
