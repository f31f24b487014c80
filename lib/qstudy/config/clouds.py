"""Data sets that are clouds of points, for manifold studies."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, field_validator

from qstudy.config.base import AS_LIST, Count, Section, missing_file
from qstudy.config.table_format import TableFormat
from qstudy.core.limits import MAX_POINTS


class Points(TableFormat):
    """A table of your own, with a point in each row."""

    kind: Literal["points"] = Field(description="The kind of data set.")
    path: Path = Field(description="A [table](manifold.md#input).")
    columns: Annotated[list[str | int], AS_LIST] = Field(
        [], description="The coordinates. By default, all but the next two."
    )
    colour: str | int | None = Field(None, description="A column of numbers to colour points by.")
    label: str | int | None = Field(None, description="A column of labels for a legend.")

    @field_validator("path")
    @classmethod
    def _find(cls, path: Path) -> Path:
        if not path.expanduser().is_file():
            raise ValueError(missing_file(path))
        return path.expanduser()


class Shape(Section):
    """A generated surface with known geodesics. Each seed draws its own points."""

    kind: Literal["swiss_roll", "sphere", "regular_sphere"] = Field(
        description="scikit-learn's roll, with each axis scaled to [0, 1], or the unit sphere."
    )
    points: Annotated[Count, Field(ge=20, le=MAX_POINTS)] = Field(2000, description="How many.")
    noise: float = Field(0, ge=0, description="The standard deviation added to each coordinate.")
