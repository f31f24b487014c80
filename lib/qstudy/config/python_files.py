"""Checks a user's Python file without running it."""

import symtable
from pathlib import Path

from qstudy.config.base import Misplaced, missing_file, nearest


def check_defines(file: Path, function: str) -> None:
    if not file.is_file():
        raise Misplaced(missing_file(file), "file")
    source = file.read_bytes()
    try:
        symbols = symtable.symtable(source, str(file), "exec").get_symbols()  # type: ignore[arg-type]
    except SyntaxError as error:
        raise Misplaced(f"{file}, line {error.lineno}: {error.msg}", "file") from None
    names = [own.get_name() for own in symbols if own.is_assigned() or own.is_imported()]
    if function not in names and b"import *" not in source:
        hint = f"; {nearest(function, names)}" if names else ""
        raise Misplaced(f"{file} defines no {function!r}{hint}", "function")
