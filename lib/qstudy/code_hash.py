"""Fingerprints of code. As a rule's parameter, one reruns the rule when that code changes."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from qstudy.files import StrPath

_LIBRARY = Path(__file__).parent.parent


@cache
def code_hash(script: StrPath) -> str:
    """A hash of a file and of the qstudy modules and neighbouring files that it imports."""
    first = Path(script).resolve()
    found, waiting = {first}, [first]
    while waiting:
        new = _imports(waiting.pop(), first.parent) - found
        found |= new
        waiting += new
    return hashlib.sha256(b"".join(sorted(path.read_bytes() for path in found))).hexdigest()[:16]


@cache
def _imports(path: Path, folder: Path) -> set[Path]:
    files = set()
    for module in _module_names(path):
        root = _LIBRARY if module.startswith("qstudy.") else folder
        base = root.joinpath(*module.split("."))
        files |= {base.with_suffix(".py"), base / "__init__.py"}
    return {file for file in files if file.is_file()}


def _module_names(path: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
