"""Tables, figures and the report page. Nothing here knows one kind of study from another.

The Snakefile imports this file, so it imports nothing heavy.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

Settings = Mapping[str, Any]  # as in settings.json
Record = Mapping[str, Any]  # as in a run's JSON file


class Section(NamedTuple):
    """A part of a page. Any module of the kind's report may supply what it names: its figures in
    `FIGURES`, its tables in `TABLES`, and its paragraphs under its own name in `SENTENCES`."""

    name: str
    title: str
    figures: Mapping[str, str] = {}  # the caption of each
    tables: Sequence[str] = ()
    is_folded: bool = False


CIRCUITS = Section("circuits", "Circuits", tables=["audit"], is_folded=True)  # with their drawings
COMPARED = ["summary.csv", "comparisons.csv"]


def listed_in(
    sections: Callable[[Settings], list[Section]],
) -> tuple[Callable[[Settings], dict[str, str]], Callable[[Settings], list[str]]]:
    """A kind's `figures` and `tables`."""

    def figures(settings: Settings) -> dict[str, str]:
        return {name: text for own in sections(settings) for name, text in own.figures.items()}

    def tables(settings: Settings) -> list[str]:
        return [name for own in sections(settings) for name in own.tables]

    return figures, tables
