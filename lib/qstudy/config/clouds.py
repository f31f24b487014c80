"""Data sets that are clouds of points, for manifold studies."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from qstudy.config.base import AS_LIST, Count, Misplaced, Section, missing_file
from qstudy.core.limits import MAX_POINTS


class Points(Section):
    """A table of your own, with a point in each row."""

    kind: Literal["points"] = Field(description="The kind of data set.")
    path: Path = Field(description="A [table](manifold.md#input).")
    table: str | None = Field(None, description="The sheet, table or entry, if it has several.")
    header: bool | None = Field(None, description="Whether its first row has names, if unclear.")
    columns: Annotated[list[str | int], AS_LIST] = Field(
        [], description="The coordinates. By default, all but the next two."
    )
    colour: str | int | None = Field(None, description="A column of numbers to colour points by.")
    label: str | int | None = Field(None, description="A column of labels for a legend.")

    @model_validator(mode="after")
    def _find_file(self) -> Self:
        if not self.path.is_file():
            raise Misplaced(missing_file(self.path), "path")
        return self


class Shape(Section):
    """A generated surface with known geodesics. Each seed draws its own points."""

    kind: Literal["swiss_roll", "sphere", "regular_sphere"] = Field(
        description="scikit-learn's roll, with each axis scaled to [0, 1], or the unit sphere."
    )
    points: Annotated[Count, Field(ge=20, le=MAX_POINTS)] = Field(2000, description="How many.")
    noise: float = Field(0, ge=0, description="The standard deviation added to each coordinate.")
