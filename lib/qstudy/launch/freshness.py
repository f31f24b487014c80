"""Whether a result is current, judged by the content of its settings, data and code.

Each finished job leaves a stamp in results/_made/. Stamps lie beside the results, and not in
.snakemake/, so that a copy of results/ still knows what made it.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from qstudy.core import digests
from qstudy.core.code_hash import hash_of, imported_files, packages_of
from qstudy.core.files import fingerprint, write_text
from qstudy.studies.step import Step


class Code(NamedTuple):
    digest: str
    imports: list[str]


def code_of(step: Step) -> Code:
    return _code(step.script_path, step.unused, step.but, tuple(step.code_files))


@cache
def _code(script: Path, unused: tuple[str, ...], but: str, others: tuple[Path, ...]) -> Code:
    files = imported_files(script, unused, but).union(*map(imported_files, others))
    return Code(hash_of(files), sorted(packages_of(files)))


@cache
def _content(sources: tuple[Path, ...]) -> str:
    return digests.of_files(sources)


def _stamp(step: Step) -> str:
    return fingerprint(
        step.settings, step.inputs, code_of(step).digest, _content(tuple(step.sources))
    )


class Stamps:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def is_current(self, step: Step) -> bool:
        path = self._path(step)
        return path.exists() and path.read_text() == _stamp(step)

    def begin(self, step: Step) -> str:
        """The stamp is taken now, so that a file edited during the job counts as changed."""
        self._path(step).unlink(missing_ok=True)
        return _stamp(step)

    def finish(self, step: Step, stamp: str) -> None:
        write_text(self._path(step), stamp)

    def _path(self, step: Step) -> Path:
        name = fingerprint(step.output)
        return self._folder / name[:2] / name[2:]
