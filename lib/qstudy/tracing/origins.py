"""Tells the user's code from that of libraries, so that a message can name the user's line."""

import sys
import sysconfig
import traceback
from functools import cache
from types import FrameType

Line = tuple[str, int]  # a file's name, and a line's number

# Their functions give the same for the same arguments, bar those that `layer/kinds.py` names.
NUMERICAL_LIBRARIES = frozenset(
    {"pennylane", "pennylane_lightning", "autoray", "autograd", "torch", "numpy", "scipy"}
    | {"networkx", "rustworkx", "pandas", "sympy", "mpmath", "cachetools", "qiskit", "qstudy"}
)
_STANDARD_FOLDER = sysconfig.get_path("stdlib")


@cache
def is_library(module: str | None) -> bool:
    """Whether a module is one of `NUMERICAL_LIBRARIES` or of Python's own."""
    package = (module or "").partition(".")[0]
    if package in sys.stdlib_module_names:  # unless a user's file has taken its name
        file = getattr(sys.modules.get(package), "__file__", None)
        return file is None or file.startswith(_STANDARD_FOLDER) or not file.endswith(".py")
    return package in NUMERICAL_LIBRARIES


def calling_line(frame: FrameType | None) -> Line | None:
    """The user's line that led to this frame. None if it is part of an import."""
    while frame and is_library(module := frame.f_globals.get("__name__", "")):
        if "importlib" in module:
            return None
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else None


def failing_line(error: BaseException) -> Line | None:
    """The user's last line that an error passed through."""
    lines = [
        (frame.f_code.co_filename, number)
        for frame, number in traceback.walk_tb(error.__traceback__)
        if not is_library(frame.f_globals.get("__name__"))
    ]
    return getattr(error, "line", None) or (lines[-1] if lines else None)
