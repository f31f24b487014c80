"""Hashes of files' contents. They are remembered between runs, while a file is not written to."""

import ast
import hashlib
import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from qstudy.core.files import StrPath, fingerprint, write_text

SETTLED_SECONDS = 2  # some file systems' dates are this coarse, and would miss a second edit
_known: dict[str, tuple[list[int], Any]] = {}
_fresh: set[str] = set()  # too new to be remembered by another run


class Import(NamedTuple):
    module: str  # with a leading dot for each level of a relative import, or a pattern with *
    is_lazy: bool  # only a function's call imports it


def load(path: Path) -> None:
    with suppress(OSError, ValueError):  # what is forgotten is just hashed again
        _known.update(json.loads(path.read_bytes()))


def save(path: Path) -> None:
    with suppress(OSError):
        write_text(path, json.dumps({key: _known[key] for key in _known.keys() - _fresh}))


def of_files(paths: Iterable[StrPath]) -> str:
    return fingerprint([(str(path), _remembered("bytes", path, _hash_bytes)) for path in paths])


def of_source(path: StrPath) -> tuple[str, list[Import]]:
    """A hash of code without its comments, docstrings and layout; and what it may import."""
    digest, imports = _remembered("source", path, _read_source)
    return digest, [Import(*own) for own in imports]


def _remembered(kind: str, path: StrPath, compute: Callable[[Path], Any]) -> Any:
    status, key = os.stat(path), f"{kind} {os.path.abspath(path)}"  # noqa: PTH100, PTH116
    # Unlike the date of modification, that of the last change cannot be set back.
    stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
    if key not in _known or _known[key][0] != stamp:
        _known[key] = stamp, compute(Path(path))
        if time.time() - status.st_ctime < SETTLED_SECONDS:
            _fresh.add(key)
    return _known[key][1]


def _hash_bytes(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _read_source(path: Path) -> tuple[str, list[Import]]:
    try:
        tree = ast.parse(path.read_bytes()) if path.suffix == ".py" else None
    except SyntaxError, ValueError:  # a fault that the job will name
        tree = None
    if tree is None:
        return _hash_bytes(path), []
    imports = list(_strip(tree, is_lazy=False))
    code = ast.unparse(tree)
    for template in re.findall(r"import_module\(f'(qstudy\.[^']*)'", code):
        imports.append(Import(re.sub(r"\{.*?\}", "*", template), is_lazy=True))
    return hashlib.sha256(code.encode()).hexdigest()[:32], imports


def _strip(node: ast.AST, is_lazy: bool) -> Iterator[Import]:
    """Removes the docstrings below a node, and yields the imports."""
    if isinstance(node, ast.Import):
        yield from (Import(alias.name, is_lazy) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        package = "." * node.level + (node.module or "")
        dot = "." if node.module else ""
        for name in [package, *(f"{package}{dot}{alias.name}" for alias in node.names)]:
            yield Import(name, is_lazy)
    elif not isinstance(node, ast.expr):
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        if (is_function or isinstance(node, ast.Module | ast.ClassDef)) and ast.get_docstring(node):  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
        for child in ast.iter_child_nodes(node):
            yield from _strip(child, is_lazy or is_function)
