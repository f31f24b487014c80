"""What a saved model must know of its data set, to read new rows in the same way."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from qstudy.config.table_format import TableFormat


class Reading(BaseModel):
    """A data set file's `reading` entry."""

    format: TableFormat = TableFormat()
    decimal: Literal[".", ","] | None = None  # as the training file had it
    units: dict[str, str] = {}
    text: str | None = None  # the column that is embedded
    lags: list[str] = []  # the columns that hold values of earlier rows
    array_width: int | None = None  # of an array's row, if only these of its columns are features:
    array_columns: list[int] = []
    pixel_range: tuple[float, float] | None = None  # black and white, in images of over 8 bits

    def entry(self) -> dict[str, NDArray[Any]]:
        return {"reading": np.array(self.model_dump_json(exclude_defaults=True))}
