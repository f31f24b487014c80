"""Fills a Markdown page from a folder of results: `make study-tables`.

A block starts with a comment such as `<!-- results: scores imdb sst2 -->`, which names a view and
its studies, and ends with `<!-- end -->`. A view is `finding`, `scores`, `gaps`, or `table:NAME`
for a table of the study's report. Several are joined as in `finding+scores`.
"""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pandas as pd

from qstudy.config.base import nearest
from qstudy.core.files import write_text
from qstudy.core.records import read_record
from qstudy.core.wording import ALPHA, model_label, upper_first
from qstudy.errors import QStudyError
from qstudy.report.results import at, control_label
from qstudy.studies.results import Results, load_results
from qstudy.studies.supervised.report.standing import Standing

_BLOCK = re.compile(r"(<!-- results: (\S+) ([^\n]+) -->\n).*?(<!-- end -->)", re.S)
_PARTS = {"train": "Training rows", "test": "Test rows"}


def _plain(text: str) -> str:
    return re.sub(r"([\\|*<])", r"\\\1", text)


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *rest = (f"| {' | '.join(cells)} |" for cells in [header, *rows])
    return "\n".join([first, "|---" * len(header) + "|", *rest])


def _finding(studies: Sequence[Results]) -> str:
    return "\n\n".join(f"> `{own.folder.name}`: {_plain(own.finding)}" for own in studies)


def _sizes(results: Results) -> dict[str, str]:
    """What was run, so that a study that was cut short says so itself."""
    found = {f"{key.capitalize()}s": str(results.runs[key].nunique()) for key in results.repeats}
    rows = [read_record(path)["rows"] for path in results.folder.glob("runs/**/run.json")]
    for part, title in _PARTS.items():
        counts = [own[part] for own in rows]
        found[title] = " to ".join(f"{end:,}" for end in sorted({min(counts), max(counts)}))
    return found


def _scores(studies: Sequence[Results]) -> str:
    """A row for each model, and a column for each study and setting."""
    columns, sizes = {}, {}
    for results in studies:
        standing, own_sizes = Standing(results), _sizes(results)
        number, summary = standing.scale.number, standing.everywhere.round(12)  # as in findings
        for key, rows in summary.groupby(results.axes, sort=False):
            setting = results.setting_text(dict(zip(results.axes, key, strict=True)))
            title = f"`{results.folder.name}` {setting}".strip()
            cells = {
                row.model: number(row.mean) + (f" ({number(row.std)})" if row.n > 1 else "")
                for row in rows.itertuples()
            }
            columns[title] = {
                _plain(results.labels[model]): cells[model]
                for model in standing.ordered
                if model in cells
            }
            sizes[title] = {f"*{name}*": size for name, size in own_sizes.items()}
    table = pd.concat([pd.DataFrame(columns), pd.DataFrame(sizes)]).fillna("")
    return _markdown(["Model", *table], table.itertuples())


def _gaps(studies: Sequence[Results]) -> str:
    """Each circuit minus each of its controls, with the corrected interval; bold if significant."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for results in studies:
        standing = Standing(results)
        for test in at(standing.tests, control=True).itertuples():
            difference, interval, _ = standing.scale.test_cells(test)
            cell, name = f"{difference} {interval}", test.model_b
            control = control_label(name).strip("()") if "." in name else model_label(name)
            key = f"`{results.folder.name}`{standing.where}", _plain(results.labels[test.model_a])
            own = rows.setdefault(key, {})
            own[upper_first(control)] = f"**{cell}**" if test.p_holm < ALPHA else cell
    table = pd.DataFrame(rows.values()).fillna("")
    cells = zip(rows, table.to_numpy(), strict=True)
    return _markdown(["Study", "Circuit", *table], ([*key, *own] for key, own in cells))


def _report_table(results: Results, name: str) -> str:
    if name not in (tables := results.parts("TABLES")):
        raise QStudyError(f"{results.folder.name} has no table {name!r}; {nearest(name, tables)}")
    table = tables[name](results)
    header, *rows = ([*map(_plain, cells)] for cells in [table.header, *table.rows])
    return _markdown(header, rows)


_VIEWS: dict[str, Callable[[Sequence[Results]], str]] = {
    "finding": _finding,
    "scores": _scores,
    "gaps": _gaps,
}


def _view(name: str, studies: Sequence[Results]) -> str:
    if name.startswith("table:"):
        return "\n\n".join(_report_table(own, name.removeprefix("table:")) for own in studies)
    if name not in _VIEWS:
        raise QStudyError(f"unknown view {name!r}; {nearest(name, [*_VIEWS, 'table:NAME'])}")
    return _VIEWS[name](studies)


def fill_page(page: Path, folder: Path) -> list[str]:
    """Remakes each block whose studies have all finished. Returns the studies that have not."""
    if not folder.is_dir():
        raise QStudyError(f"no folder {folder}; run the studies first")
    missing: list[str] = []

    def filled(block: re.Match[str]) -> str:
        start, views, names, end = block.groups()
        if absent := [n for n in names.split() if not (folder / n / "comparisons.csv").is_file()]:
            missing.extend(absent)
            return block[0]
        studies = [load_results(folder / name) for name in names.split()]
        text = "\n\n".join(_view(view, studies) for view in views.split("+"))
        return f"{start}\n{text}\n\n{end}"

    write_text(page, _BLOCK.sub(filled, page.read_text(encoding="utf-8")))
    return list(dict.fromkeys(missing))


if __name__ == "__main__":
    try:
        if unfinished := fill_page(Path(sys.argv[1]), Path(sys.argv[2])):
            print(f"Kept the blocks that need these studies: {', '.join(unfinished)}")
    except QStudyError as error:
        sys.exit(f"Error: {error}")
