"""Finds what a kind of study reports. The Snakefile reads this, so it imports nothing heavy."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from qstudy.errors import QStudyError
from qstudy.report import Section, Settings


class Contents(Protocol):
    """What each `studies/<kind>/report/__init__.py` gives."""

    __name__: str
    COLLECTED: list[str]  # the files that are gathered from the records of runs

    def sections(self, settings: Settings) -> list[Section]:
        """The parts of the page, in order."""

    def figures(self, settings: Settings) -> dict[str, str]:
        """The name and the caption of each figure."""

    def tables(self, settings: Settings) -> list[str]:
        """The name of each table."""

    def data_files(self, settings: Settings) -> list[str]:
        """The files that the figures, the tables and the page are made from."""


@cache
def contents_of(kind: str) -> Contents:
    """A folder serves the kind that it is named for, or those that it lists as `KINDS`."""
    for path in sorted(Path(__file__).parent.glob("*/report/__init__.py")):
        folder = path.parent.parent.name
        contents = import_module(f"qstudy.studies.{folder}.report")
        if kind in getattr(contents, "KINDS", [folder]):
            return cast(Contents, contents)
    raise QStudyError(f"no kind of study is called {kind!r}")


def folder_of(kind: str) -> str:
    return contents_of(kind).__name__.split(".")[-2]
