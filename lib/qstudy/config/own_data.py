"""Data sets in files of the user's own."""

import re
from functools import cached_property
from glob import iglob
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from qstudy.config.base import AS_LIST, Count, Faults, Misplaced, missing_file
from qstudy.config.data_forms import KIND, Dataset, Encoder, Extent, Images
from qstudy.config.table_format import TableFormat
from qstudy.core.limits import MAX_IMAGE_SIDE

_SPLIT = "that marks each row as `train`, `validation` or `test`."
_GROUP = "whose equal values, such as a patient's, must stay in one part of the split."
Column = str | int


class OwnData(Dataset):
    """Keys of [your own data](own-data.md), whose kind is `table`, `arrays` or `images`."""

    path: Annotated[Path, AfterValidator(Path.expanduser)] = Field(
        description="Relative to the working directory."
    )
    duplicates: Literal["apart", "allow"] = Field(
        "apart", description="`apart` never has equal inputs in two parts of the split."
    )
    ignore_case: bool | None = Field(
        None,
        description="Whether labels or categories that differ in letter case are the same. By "
        "default words are, and for short codes such as `Aa` it asks.",
    )
    credit: str | None = Field(None, description="How the report's methods name the data.")

    has_held_out_rows = False

    @property
    def files_read(self) -> list[Path]:
        return [self.path]

    @field_validator("path")
    @classmethod
    def _find(cls, path: Path) -> Path:
        if cls.reader == "folder" and not path.is_dir():
            raise ValueError(f"no folder {str(path)!r}")
        if cls.reader != "folder" and not path.is_file():
            raise ValueError(missing_file(path))
        return path


class Table(Encoder, TableFormat, OwnData):
    """A [table](own-data.md#tables) with a row for each example. With `text`, it takes the keys of
    texts too."""

    kind: Literal["table"] = Field(description=KIND)
    label: Column = Field(description="The column of classes, or of the numbers to predict.")
    text: Column | None = Field(
        None, description="A column of texts to embed. Only `columns` are features beside it."
    )
    columns: Annotated[list[Column], AS_LIST] = Field(
        [], description="The features. By default, all other columns that give no label away."
    )
    ignore: Annotated[list[Column], AS_LIST] = Field([], description="Columns to leave out.")
    categories: Annotated[list[Column], AS_LIST] = Field(
        [], description="Columns whose values are categories, though they look like numbers."
    )
    split: Column | None = Field(None, description=f"A column {_SPLIT}")
    group: Column | None = Field(None, description=f"A column {_GROUP}")
    time: Column | None = Field(
        None, description="A column of dates or numbers. The rows are then split in its order."
    )
    date_format: str | None = Field(
        None, description='The form of unclear dates, such as `"%d/%m/%Y"`.'
    )
    lags: Annotated[int, Field(strict=True, ge=0, le=1000)] = Field(
        0,
        description="How many earlier values of the label become features, within each `group`. "
        "The other features are then read from the row before.",
    )
    known_ahead: Annotated[list[Column], AS_LIST] = Field(
        [], description="With `lags`: columns to read from the predicted row, such as a holiday."
    )
    shuffle: bool = Field(
        False, description="Allows a random split of rows that are in the order of a date column."
    )

    tasks = ("classification", "regression")
    reader = "table"

    @property
    def form(self) -> Any:  # type: ignore[override]
        return "table" if self.text is None else "texts"

    @cached_property
    def extent(self) -> Extent:  # type: ignore[override]
        return Extent(1 + self.path.stat().st_size // 100, 32 if self.text is None else 768)

    @model_validator(mode="after")
    def _check_inputs(self) -> Self:
        faults = Faults()
        for key in ("lags", "date_format"):
            if getattr(self, key) and self.time is None:
                faults.add("this needs `time`, the column that orders the rows", key)
        if self.known_ahead and not self.lags:
            faults.add("this needs `lags`; without it, no column is shifted", "known_ahead")
        if self.shuffle and self.time is not None:
            faults.add("rows with a `time` are split in order; remove one of the two", "shuffle")
        faults.raise_any()
        return self


class ArrayFile(OwnData):
    """Arrays in a `.npz`, `.mat` or HDF5 file, or in two `.npy` files, with a row for each
    example."""

    kind: Literal["arrays"] = Field(description=KIND)
    inputs: str = Field("x", description="Their entry; or `x_train`, `x_test` and so on.")
    label: str = Field("y", description="The entry of classes or targets, or their `.npy` file.")
    columns: Annotated[list[Annotated[int, Field(ge=0)]], AS_LIST] = Field(
        [], description="The features, counted from 0. By default, all but a copy of the label."
    )
    split: str | None = Field(None, description=f"An entry {_SPLIT}")
    group: str | None = Field(None, description=f"An entry {_GROUP}")
    images: bool = Field(False, description="Rows are height x width (x channels), for a CNN.")

    reader, tasks = "arrays", ("classification", "regression")

    @property
    def form(self) -> Any:  # type: ignore[override]
        return "images" if self.images else "table"

    @property
    def files_read(self) -> list[Path]:
        if self.path.suffix.lower() == ".npy":
            return [self.path, Path(self.label).expanduser()]
        return [self.path]

    @cached_property
    def extent(self) -> Extent:  # type: ignore[override]
        values = 1024 if self.images else 32
        return Extent(1 + self.path.stat().st_size // values // (1 if self.images else 4), values)

    @model_validator(mode="after")
    def _find_labels(self) -> Self:
        if not (path := self.files_read[-1]).is_file():
            raise Misplaced(missing_file(path), "label")
        return self


def _check_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"expected a regular expression: {error}") from None
    return pattern


class ImageFolder(Images, OwnData):
    """A folder of images for each class, perhaps within `train`, `validation` and `test`."""

    kind: Literal["images"] = Field(description=KIND)
    size: Annotated[Count, Field(ge=4, le=MAX_IMAGE_SIDE)] = Field(
        32,
        description="Images are squashed to this many pixels a side, but not for an `encoder`.",
    )
    colour: bool = Field(True, description="`false` makes them grey.")
    group: Annotated[str, AfterValidator(_check_pattern)] | None = Field(
        None, description=f"A regular expression for the part of a file's path {_GROUP}"
    )

    form, reader = "images", "folder"

    @property
    def files_read(self) -> list[Path]:
        return self._listing

    @cached_property
    def _listing(self) -> list[Path]:
        # Unlike Path.glob, this follows links and skips hidden files.
        names = sorted(iglob("**/*", root_dir=self.path, recursive=True))  # noqa: PTH207
        return [path for name in names if (path := self.path / name).is_file()]

    @property
    def extent(self) -> Extent:  # type: ignore[override]
        return Extent(len(self.files_read), self.size**2 * (3 if self.colour else 1))
