"""Runs a user's Python file, as often as needed in one process, and leaves nothing of it behind."""

import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from itertools import count
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from qstudy.errors import QStudyError, TraceError

PACKAGE_PREFIX = "user_file_"
_PACKAGE_NUMBERS = count()


@contextmanager
def user_file(path: Path) -> Iterator[dict[str, Any]]:
    """Run a Python file and yield its namespace.

    Within the block the file can import its neighbours, by absolute or relative imports, and any
    error becomes a `QStudyError` that names the user's file and line. Afterwards the neighbours are
    forgotten, so the next load sees their edits.
    """
    file = path.resolve()
    with _importing_beside(file) as modules, errors_located_in(path, modules.files):
        try:
            namespace = modules.run(file)
        except SystemExit as stop:  # it would end a worker that has other jobs to do
            message = 'it exits when loaded; put its script under `if __name__ == "__main__":`'
            raise QStudyError(message).with_traceback(stop.__traceback__) from None
        yield namespace


@contextmanager
def errors_located_in(path: Path, files: Sequence[str] = ()) -> Iterator[None]:
    """Start any error's message with the last line of `files` that it passed, or with `path`."""
    try:
        yield
    except Exception as error:
        lines = [(own.filename, own.lineno) for own in traceback.extract_tb(error.__traceback__)]
        cause = str(error) if isinstance(error, QStudyError) else f"{type(error).__name__}: {error}"
        if isinstance(error, TraceError):
            cause = f"cannot trace the circuit, since {cause}"
            if error.line:
                lines.append(error.line)
        elif isinstance(error, SyntaxError):
            lines.append((error.filename or "", error.lineno))
            cause = f"SyntaxError: {error.msg}"
        places = [f"{_as_typed(name, path)}, line {line}" for name, line in lines if name in files]
        raise QStudyError(f"{places[-1] if places else path}: {cause}") from error


def _as_typed(name: str, path: Path) -> Path:
    file, folder = Path(name), path.resolve().parent
    return path.parent / file.relative_to(folder) if file.is_relative_to(folder) else file


class _FromSource(SourceFileLoader):
    """Bytecode is matched to its source by size and the second of change, so it can be stale."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class _UserModules:
    """A finder that notes which imports are the user's own, and loads those from their source."""

    def __init__(self, folder: Path) -> None:
        self.files: list[str] = []
        self.top_names: set[str] = set()
        self._folder, self._known_folders = folder, {Path(own).resolve() for own in sys.path}

    def run(self, file: Path) -> dict[str, Any]:
        # A made-up package gives relative imports their parent. It spans the user's own packages.
        root = next(
            (own for own in file.parents if not (own / "__init__.py").exists()), file.parent
        )
        package = ModuleType(f"{PACKAGE_PREFIX}{next(_PACKAGE_NUMBERS)}")
        package.__path__ = [str(root)]
        self.top_names.add(package.__name__)
        stem = re.sub(r"\W", "_", file.stem)
        name = ".".join([package.__name__, *file.parent.relative_to(root).parts, stem])
        spec = spec_from_file_location(name, file, loader=_FromSource(name, str(file)))
        assert spec and spec.loader
        module = module_from_spec(spec)
        sys.modules.update({package.__name__: package, name: module})
        self.files.append(str(file))
        spec.loader.exec_module(module)
        return vars(module)

    def is_users(self, folder: Path) -> bool:
        """The file's folder, or one that the file put on `sys.path`."""
        folder = folder.resolve()
        is_new = folder not in self._known_folders and "site-packages" not in folder.parts
        return folder == self._folder or is_new

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        top_name = name.partition(".")[0]
        if path is not None and top_name not in self.top_names:
            return None
        if (spec := PathFinder.find_spec(name, path)) is None:
            return None
        if path is None:
            place = next(iter(spec.submodule_search_locations or ()), spec.origin or "")
            if not self.is_users(Path(place).parent):
                return None
            self.top_names.add(top_name)
        if isinstance(spec.loader, SourceFileLoader):
            self.files.append(spec.loader.path)
            spec.loader = _FromSource(name, spec.loader.path)
        return spec


@contextmanager
def _importing_beside(file: Path) -> Iterator[_UserModules]:
    modules, search_path = _UserModules(file.parent), list(sys.path)
    sys.path.insert(0, str(file.parent))
    sys.meta_path.insert(sys.meta_path.index(PathFinder), modules)
    invalidate_caches()  # a folder's listing may be older than a new neighbour
    try:
        yield modules
    finally:
        sys.meta_path.remove(modules)
        added = [own for own in sys.path if own not in search_path]
        sys.path[:] = search_path + [own for own in added if not modules.is_users(Path(own))]
        for name in list(sys.modules):
            if name.partition(".")[0] in modules.top_names:
                del sys.modules[name]
