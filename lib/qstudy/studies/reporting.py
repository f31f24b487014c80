"""The steps from the records of runs to a study's page.

`folder` is `results/<study>`, and every step reads its `settings.json`. The `compare_*` steps and
`fit_outputs` read the kind's `COLLECTED` files; the later ones read its `data_files`.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from qstudy.core.files import StrPath, write_text
from qstudy.report.collecting import read_run, section_table
from qstudy.report.comparisons import Series
from qstudy.report.designs import Design
from qstudy.report.page import Filled, render
from qstudy.report.results import write_table as save_table
from qstudy.report.tables import Table, audit_table
from qstudy.studies.contents import contents_of
from qstudy.studies.hardware.report.summaries import fit_table
from qstudy.studies.results import Results
from qstudy.studies.supervised.report.gathering import change_table, mcnemar_table


def _table(results: Results, name: str) -> Table:
    return ({"audit": audit_table} | results.parts("TABLES"))[name](results)


def collect_tables(folder: StrPath, records: Iterable[StrPath]) -> None:
    """Writes the kind's `COLLECTED` files."""
    results, runs = Results(folder), list(map(read_run, records))
    own = results.parts("GATHER")
    for file in map(Path, contents_of(results.study["kind"]).COLLECTED):
        table = own[file.stem](runs) if file.stem in own else section_table(file.stem, runs)
        save_table(folder / file, table)


def compare_models(folder: StrPath) -> None:
    """Writes `summary.csv` and `comparisons.csv`."""
    results = Results(folder)
    series = Series(results.part("DESIGN", Design)(results))
    save_table(Path(folder, "summary.csv"), series.summary())
    save_table(Path(folder, "comparisons.csv"), series.comparisons(results.pairs))


def compare_features(folder: StrPath) -> None:
    """Writes `changes.csv`."""
    save_table(Path(folder, "changes.csv"), change_table(Results(folder)))


def compare_predictions(folder: StrPath) -> None:
    """Writes `mcnemar.csv`."""
    save_table(Path(folder, "mcnemar.csv"), mcnemar_table(Results(folder)))


def fit_outputs(folder: StrPath) -> None:
    """Writes `fits.csv`."""
    results = Results(folder)
    save_table(Path(folder, "fits.csv"), fit_table(results.table("outputs"), results.axes))


def plot_figure(folder: StrPath, name: str) -> None:
    """Writes `figures/<name>.pdf` and `.png`. The name of any metric gives that metric alone."""
    paths = [Path(folder, "figures", f"{name}.{form}") for form in ("pdf", "png")]
    Results(folder).figure(name, paths)


def write_table(folder: StrPath, name: str) -> None:
    """Writes `tables/<name>.tex`."""
    write_text(Path(folder, "tables", f"{name}.tex"), _table(Results(folder), name).latex())


def write_report(
    folder: StrPath, records: Iterable[StrPath], drawings: Mapping[tuple[str, int, int], StrPath]
) -> None:
    """Writes `report.html`. `drawings` has a PNG for each (circuit, qubits, layers) to show."""
    results, runs, sections = Results(folder), list(map(read_run, records)), []
    sentences = results.parts("SENTENCES")
    for section in contents_of(results.study["kind"]).sections(results.settings):
        paragraphs = sentences[section.name](results) if section.name in sentences else []
        tables = [_table(results, name) for name in section.tables]
        sections.append(Filled(section, paragraphs, [table for table in tables if table.rows]))
    methods = results.part("METHODS")(results, runs)
    page = render(results, results.finding, sections, methods, drawings, runs)
    write_text(Path(folder, "report.html"), page)
