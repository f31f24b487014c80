"""The code that a job runs: a script, and the files that it imports, directly or not."""

import sys
from collections.abc import Iterable
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from qstudy.core import digests
from qstudy.core.files import StrPath, fingerprint

_LIBRARY = Path(__file__).resolve().parents[2]


def code_hash(script: StrPath) -> str:
    """A hash of a user's file and of the neighbours that it imports."""
    return hash_of(imported_files(script, with_library=False))


def hash_of(files: Iterable[Path]) -> str:
    return fingerprint(sorted(digests.of_source(file)[0] for file in files))


def packages_of(files: Iterable[Path]) -> set[str]:
    """The top-level modules of other distributions that these files import."""
    names = {own.module.partition(".")[0] for file in files for own in digests.of_source(file)[1]}
    return names - sys.stdlib_module_names - {"", "qstudy"}


def imported_files(
    script: StrPath, unused: Iterable[str] = (), but: str = "", with_library: bool = True
) -> set[Path]:
    """Modules that match a pattern in `unused`, `but` one, count only if always imported."""
    first = Path(script).resolve()
    found, waiting = {first}, [first]
    while waiting:
        file = waiting.pop()
        for module, is_lazy in digests.of_source(file)[1]:
            new = set[Path]()
            if module.startswith("qstudy.") and with_library:
                for name, path in _library_files(module):
                    if not is_lazy or name == but or not any(fnmatch(name, p) for p in unused):
                        new.add(path)
            elif not file.is_relative_to(_LIBRARY / "qstudy"):
                new = _neighbours(module, file, first.parent)
            waiting += new - found
            found |= new
    return found


@cache
def _library_files(pattern: str) -> list[tuple[str, Path]]:
    """Each module that matches, by its name within qstudy."""
    base = pattern.replace(".", "/")
    if "*" in base:
        paths = list(_LIBRARY.glob(f"{base}.py"))
    else:
        paths = [
            p for p in (_LIBRARY / f"{base}.py", _LIBRARY / base / "__init__.py") if p.is_file()
        ]
    return [
        (".".join(path.relative_to(_LIBRARY).with_suffix("").parts[1:]), path) for path in paths
    ]


def _neighbours(module: str, importer: Path, folder: Path) -> set[Path]:
    """A user's module, with the packages on the way to it."""
    name = module.lstrip(".")
    level = len(module) - len(name)
    found = set()
    for base in [importer.parents[level - 1]] if level else {folder, importer.parent, Path.cwd()}:
        for part in name.split("."):
            base /= part
            found |= {base.parent / f"{base.name}.py", base / "__init__.py"}
    return set(filter(Path.is_file, found))
