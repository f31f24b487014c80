"""The conditions that a study names."""

from collections.abc import Sequence
from typing import Any

from qstudy.config.base import Misplaced, nearest
from qstudy.config.catalog import Catalog


def points_of(catalog: Catalog, names: Sequence[str], key: str) -> list[str]:
    """The conditions that these names stand for: all the points of a curve, or one by its name."""
    points: list[str] = []
    for name in names:
        if name in catalog.curves:
            points += catalog.curves[name].points
        elif name in catalog.all_conditions:
            points.append(name)
        else:
            raise Misplaced(f"unknown condition {name!r}; {nearest(name, catalog.curves)}", key)
    return list(dict.fromkeys(points))


def described(catalog: Catalog, points: Sequence[str]) -> dict[str, Any]:
    """For `settings.json`. A curve is listed if two of its points are used."""
    if set(points) <= {"exact"}:
        return {}
    curves = {}
    for name, (key, values, _) in catalog.curves.items():
        used = {point: value for point, value in values.items() if point in points}
        if len(used) > 1 and key != "device":
            curves[name] = {"key": key, "values": used}
    conditions = {name: catalog.all_conditions[name].model_dump(mode="json") for name in points}
    return {"conditions": conditions, "curves": curves}
