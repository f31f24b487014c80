"""The steps from the records of runs to a study's page.

`folder` is `results/<study>`, and every step reads its `settings.json`. The `compare_*` steps and
`fit_outputs` read the kind's `COLLECTED` files; the later ones read its `data_files`.
"""

from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path

from qstudy.circuits.gate_list import GateList
from qstudy.core.files import StrPath, write_text
from qstudy.core.records import read_record
from qstudy.report import comparisons, drawing
from qstudy.report.collecting import collect
from qstudy.report.page import render
from qstudy.report.results import Results
from qstudy.report.results import write_table as save_table
from qstudy.report.style import save_figure
from qstudy.report.tables import Table
from qstudy.studies.contents import contents_of, folder_of
from qstudy.studies.hardware.report.summaries import fit_table
from qstudy.studies.metrics.report.plotting import metric_panels


def _kind(results: Results) -> str:
    return results.settings["study"]["kind"]


def _table(results: Results, name: str) -> Table:
    folder = folder_of(_kind(results))
    return import_module(f"qstudy.studies.{folder}.report.tabulating").TABLES[name](results)


def collect_tables(folder: StrPath, records: Iterable[StrPath]) -> None:
    """Writes the kind's `COLLECTED` files."""
    files = {Path(file).stem: file for file in contents_of(_kind(Results(folder))).COLLECTED}
    for name, table in collect(files, map(read_record, records)).items():
        save_table(Path(folder, files[name]), table)


def compare_models(folder: StrPath) -> None:
    """Writes `summary.csv` and `comparisons.csv`."""
    results = Results(folder)
    save_table(Path(folder, "summary.csv"), comparisons.summary_table(results.runs))
    table = comparisons.comparison_table(results.runs, results.pairs)
    save_table(Path(folder, "comparisons.csv"), table)


def compare_features(folder: StrPath) -> None:
    """Writes `changes.csv`."""
    save_table(Path(folder, "changes.csv"), comparisons.change_table(Results(folder).runs))


def compare_predictions(folder: StrPath) -> None:
    """Writes `mcnemar.csv`."""
    results = Results(folder)
    table = comparisons.mcnemar_table(results.predictions, results.pairs)
    save_table(Path(folder, "mcnemar.csv"), table)


def fit_outputs(folder: StrPath) -> None:
    """Writes `fits.csv`."""
    save_table(Path(folder, "fits.csv"), fit_table(Results(folder).outputs))


def plot_figure(folder: StrPath, name: str) -> None:
    """Writes `figures/<name>.pdf` and `.png`. The name of any metric gives that metric alone."""
    results = Results(folder)
    own = folder_of(_kind(results))
    figures = import_module(f"qstudy.studies.{own}.report.plotting").FIGURES
    figure = figures[name](results) if name in figures else metric_panels(results, name)
    save_figure(figure, [Path(folder, "figures", f"{name}.{form}") for form in ("pdf", "png")])


def write_table(folder: StrPath, name: str) -> None:
    """Writes `tables/<name>.tex`."""
    write_text(Path(folder, "tables", f"{name}.tex"), _table(Results(folder), name).latex())


def write_report(
    folder: StrPath, records: Iterable[StrPath], drawings: Mapping[tuple[str, int, int], StrPath]
) -> None:
    """Writes `report.html`. `drawings` has a PNG for each (circuit, qubits, layers) to show."""
    results = Results(folder)
    contents, own = contents_of(_kind(results)), folder_of(_kind(results))
    page = render(
        results,
        import_module(f"qstudy.studies.{own}.report.wording"),
        {name: _table(results, name) for name in contents.tables(results.settings)},
        contents.figures(results.settings),
        drawings,
        map(read_record, records),
    )
    write_text(Path(folder, "report.html"), page)


def draw_circuit(gates: StrPath, pictures: Iterable[StrPath]) -> None:
    """Draws a `gates.json` into each of `pictures`, in the format of its suffix."""
    save_figure(drawing.draw_circuit(GateList.load(gates)), pictures)
