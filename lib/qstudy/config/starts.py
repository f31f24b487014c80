"""How a circuit's weights may start: drawn or filled by name, or all equal to a number."""

import math
from collections.abc import Collection, Iterable
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator

from qstudy.config.base import nearest
from qstudy.errors import QStudyError

NamedStart = Literal["normal", "uniform", "unit", "small", "scaled", "zero", "ones"]


def check_start(given: Any) -> Any:
    """One message for a wrong start, where the union would give one for each of its members."""
    names = get_args(NamedStart)
    if given in names:
        return given
    try:
        number = float(str(given))  # YAML reads 1e-3 as text
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"expected a number or a name, got {given!r}; {nearest(given, names)}")
    return number


def check_weight_names(started: Iterable[str], weights: Collection[str]) -> None:
    for name in started:
        if name not in weights:
            hint = nearest(name, weights) if weights else "it has none"
            raise QStudyError(f"start: the circuit has no weight {name!r}; {hint}")


Start = Annotated[NamedStart | float, BeforeValidator(check_start)]
