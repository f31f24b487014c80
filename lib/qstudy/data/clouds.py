"""From a data set's settings to its cloud of points."""

import numpy as np

from qstudy.config.bundled import Bundled
from qstudy.config.clouds import Points, Shape
from qstudy.config.table_format import TableFormat
from qstudy.core.files import StrPath
from qstudy.data.cells import Cells
from qstudy.data.formats.bundled import bundled_arrays
from qstudy.data.layout import Hints
from qstudy.data.numbers import read_numbers, stray_word
from qstudy.data.spelling import some
from qstudy.data.tables import read_table
from qstudy.errors import QStudyError
from qstudy.manifold.shapes import Cloud, sphere, swiss_roll
from qstudy.manifold.waves import Array


def load_cloud(settings: Points | Shape | Bundled, seed: int) -> Cloud:
    if isinstance(settings, Bundled):
        data = bundled_arrays(settings)
        if "targets" in data:
            return Cloud(data["inputs"], data["targets"])
        return Cloud(data["inputs"], labels=data["classes"][data["labels"]])
    if isinstance(settings, Points):
        return _of_table(settings)
    if settings.kind == "swiss_roll":
        return swiss_roll(settings.points, seed, settings.noise)
    return sphere(settings.points, seed, settings.kind == "regular_sphere", settings.noise)


def _of_table(settings: Points) -> Cloud:
    given = {role: getattr(settings, role) for role in ("colour", "label")}
    given = {role: name for role, name in given.items() if name is not None}
    named = [*given.values(), *settings.columns]
    table = read_table(settings.path, settings, Hints(named))
    found = table.find(named)
    roles = dict(zip(given, found, strict=False))
    names = found[len(roles) :] or [name for name in table.names if name not in roles.values()]
    if not names:
        raise QStudyError(f"{settings.path}: no column is left for the coordinates")
    colour = [roles["colour"]] if "colour" in roles else []
    numbers = as_numbers(table, settings.path, [*names, *colour], settings)
    return Cloud(
        numbers[:, : len(names)],
        numbers[:, -1] if colour else None,
        as_labels(table, [roles["label"]])[:, 0] if "label" in roles else None,
        notes=(*table.notes, f"The coordinates are the columns {some(names, 12)}."),
    )


def as_numbers(
    table: Cells, path: StrPath, names: list[str] | None = None, settings: TableFormat | None = None
) -> Array:
    """These columns, or all. NaN is a missing value."""
    names = names or table.names
    try:
        numbers = read_numbers(table, names, settings or TableFormat())
    except QStudyError as error:
        raise QStudyError(f"{path}: {error}") from None
    faults = [
        f"{path}: {stray_word(table, names[column], np.flatnonzero(numbers.is_word[:, column]))}"
        for column in np.flatnonzero(numbers.is_word.any(axis=0))[:20]
    ]
    if faults:
        raise QStudyError("\n".join(faults))
    return numbers.values


def as_labels(table: Cells, names: list[str]) -> Array:
    """These columns as texts, which are empty where there is no label."""
    return np.column_stack([table.texts_of(name) for name in names])
