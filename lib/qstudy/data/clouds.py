"""From a data set's settings to its cloud of points."""

import numpy as np
import pandas as pd

from qstudy.config.clouds import Points, Shape
from qstudy.config.datasets import Digits
from qstudy.core.files import StrPath
from qstudy.data.tables import column, read_table
from qstudy.errors import QStudyError
from qstudy.manifold.shapes import Cloud, sphere, swiss_roll
from qstudy.manifold.waves import Array


def load_cloud(settings: Points | Shape | Digits, seed: int) -> Cloud:
    if isinstance(settings, Digits):
        from qstudy.data.formats.digits import digits

        data = digits()
        return Cloud(data["inputs"], labels=data["classes"][data["labels"]])
    if isinstance(settings, Points):
        return _of_table(settings)
    if settings.kind == "swiss_roll":
        return swiss_roll(settings.points, seed, settings.noise)
    return sphere(settings.points, seed, settings.kind == "regular_sphere", settings.noise)


def _of_table(settings: Points) -> Cloud:
    frame = read_table(settings.path, settings.table, settings.header)
    colour, label = (
        None if name is None else column(frame, name) for name in (settings.colour, settings.label)
    )
    names = [column(frame, name) for name in settings.columns]
    names = names or [name for name in frame if name not in (colour, label)]
    return Cloud(
        as_numbers(frame[names], settings.path),
        as_numbers(frame[[colour]], settings.path)[:, 0] if colour else None,
        as_labels(frame[label]) if label else None,
        notes=(
            "The coordinates are the columns "
            f"{', '.join(names[:12])}{', ...' * (len(names) > 12)}.",
        ),
    )


def as_numbers(frame: pd.DataFrame, path: StrPath) -> Array:
    """NaN is a missing value. Imaginary parts are dropped, as the published program does."""
    for name, values in frame.items():
        is_text = values.notna() & pd.to_numeric(values, errors="coerce").isna()
        for row, value in values[is_text].items():
            raise QStudyError(f"{path}: column {name!r} has {value!r} in row {row}, not a number")
    if frame.shape[1] == 0:
        raise QStudyError(f"{path}: no column is left for the coordinates")
    return np.real(frame.apply(pd.to_numeric).to_numpy(na_value=np.nan)).astype(float)


def as_labels(values: pd.Series) -> Array:
    texts = values.map(lambda one: f"{one:.15g}" if isinstance(one, float) else str(one), "ignore")
    return texts.astype(object).fillna("").to_numpy()
