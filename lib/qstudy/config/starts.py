"""How a circuit's weights may start: drawn or filled by name, or all equal to a number."""

import math
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator

from qstudy.config.base import nearest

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


Start = Annotated[NamedStart | float, BeforeValidator(check_start)]
