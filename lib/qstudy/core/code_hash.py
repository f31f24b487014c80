"""Fingerprints of code. As a rule's parameter, one reruns the rule when that code changes."""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from qstudy.core.files import StrPath

_LIBRARY = Path(__file__).parents[2]


@cache
def code_hash(script: StrPath, *unused: str, but: str = "") -> str:
    """A hash of a file and of the qstudy modules and neighbouring files that it imports.

    Modules that match a pattern in `unused`, `but` one, count only where they are always imported.
    """
    files = imported_files(script, unused, but)
    return hashlib.sha256(b"".join(sorted(map(_digest, files)))).hexdigest()[:16]


def imported_files(script: StrPath, unused: Iterable[str] = (), but: str = "") -> set[Path]:
    first = Path(script).resolve()
    found, waiting = {first}, [first]
    while waiting:
        for module, is_lazy in imports(waiting.pop()):
            own = module.removeprefix("qstudy.")
            if is_lazy and own != but and any(fnmatch(own, pattern) for pattern in unused):
                continue
            new = _files_of(module, first.parent) - found
            found |= new
            waiting += new
    return found


@cache
def imports(path: Path) -> list[tuple[str, bool]]:
    """Each module that a file may import, and whether only a function's call does that."""
    source = path.read_bytes()
    try:
        found = list(_statements(ast.parse(source).body, is_lazy=False))
    except (SyntaxError, ValueError):  # OpenQASM, or a fault that the job will name
        return []
    for template in re.findall(rb'import_module\(f"(qstudy\.[^"]*)"', source):
        pattern = re.sub(r"\{.*?\}", "*", template.decode().replace(".", "/"))
        for file in _LIBRARY.glob(f"{pattern}.py"):
            found.append((".".join(file.relative_to(_LIBRARY).with_suffix("").parts), True))
    return found


def _statements(nodes: Iterable[ast.AST], is_lazy: bool) -> Iterator[tuple[str, bool]]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((alias.name, is_lazy) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = node.module or ""
            names = [package, *(f"{package}.{alias.name}" for alias in node.names)]
            yield from ((name, is_lazy) for name in names)
        elif not isinstance(node, ast.expr):
            is_function = isinstance(node, ast.FunctionDef)
            yield from _statements(ast.iter_child_nodes(node), is_lazy or is_function)


@cache
def _files_of(module: str, folder: Path) -> frozenset[Path]:
    base = (_LIBRARY if module.startswith("qstudy.") else folder).joinpath(*module.split("."))
    return frozenset(filter(Path.is_file, (base.with_suffix(".py"), base / "__init__.py")))


@cache
def _digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()
