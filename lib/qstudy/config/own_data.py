"""Data sets in files of the user's own."""

import re
from functools import cached_property
from glob import iglob
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from qstudy.config.base import AS_LIST, Count, Misplaced, missing_file
from qstudy.config.data_forms import Dataset, Encoder, Extent
from qstudy.core.limits import MAX_IMAGE_SIDE

_KIND = "The kind of data set."
_SPLIT = "that marks each row as `train`, `validation` or `test`."
_GROUP = "whose equal values, such as a patient's, must stay in one part of the split."
Column = str | int


class OwnData(Dataset):
    """Keys of [your own data](own-data.md), of any of the next three kinds."""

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


class Table(Encoder, OwnData):
    """A CSV, TSV, xlsx, JSON, Parquet or SQLite file, with a row for each example. With `text`, it
    takes the keys of texts too."""

    kind: Literal["table"] = Field(description=_KIND)
    label: Column = Field(description="The column of classes.")
    text: Column | None = Field(None, description="A column of texts to embed, as the only input.")
    columns: Annotated[list[Column], AS_LIST] = Field(
        [], description="The features. By default, all other columns but row numbers."
    )
    ignore: Annotated[list[Column], AS_LIST] = Field([], description="Columns to leave out.")
    split: Column | None = Field(None, description=f"A column {_SPLIT}")
    group: Column | None = Field(None, description=f"A column {_GROUP}")
    table: str | None = Field(None, description="The sheet or table, if it has several.")
    header: bool | None = Field(None, description="Whether its first row has names, if unclear.")

    reader = "table"

    @property
    def form(self) -> Any:  # type: ignore[override]
        return "table" if self.text is None else "texts"

    @cached_property
    def extent(self) -> Extent:  # type: ignore[override]
        return Extent(1 + self.path.stat().st_size // 100, 32 if self.text is None else 768)

    @model_validator(mode="after")
    def _check_inputs(self) -> Self:
        if self.text is not None and self.columns:
            raise Misplaced("a study reads either `text` or `columns`, not both", "columns")
        return self


class ArrayFile(OwnData):
    """Arrays in a `.npz` or HDF5 file, or in two `.npy` files. Rows lie along the first axis."""

    kind: Literal["arrays"] = Field(description=_KIND)
    inputs: str = Field("x", description="Their entry; or `x_train`, `x_test` and so on.")
    label: str = Field("y", description="The entry of classes, or their `.npy` file.")
    split: str | None = Field(None, description=f"An entry {_SPLIT}")
    group: str | None = Field(None, description=f"An entry {_GROUP}")
    images: bool = Field(False, description="Rows are height x width (x channels), for a CNN.")

    reader = "arrays"

    @property
    def form(self) -> Any:  # type: ignore[override]
        return "images" if self.images else "table"

    @property
    def files_read(self) -> list[Path]:
        return [self.path, *[Path(self.label)] * (self.path.suffix.lower() == ".npy")]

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


class ImageFolder(OwnData):
    """A folder of images for each class, perhaps within `train`, `validation` and `test`."""

    kind: Literal["images"] = Field(description=_KIND)
    size: Annotated[Count, Field(ge=4, le=MAX_IMAGE_SIDE)] = Field(
        32, description="Images are squashed to this many pixels a side."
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
