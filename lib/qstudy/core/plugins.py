"""Packages in which each file or folder is one choice, such as a score or a kind of study."""

import pkgutil
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


@cache
def names_in(package: str) -> tuple[str, ...]:
    """The modules of a package of qstudy, found without importing any of them.

    >>> names_in("tasks.scores.regress")
    ('mae', 'r2', 'rmse')
    """
    folder = _PACKAGE.joinpath(*package.split("."))
    return tuple(module.name for module in pkgutil.iter_modules([str(folder)]))
