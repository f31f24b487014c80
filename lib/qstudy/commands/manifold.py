"""`qstudy manifold FILE.dat`: the published program's files, read and written as it does."""

import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from qstudy.config.published_manifold import PublishedParameters, is_on
from qstudy.config.table_format import TableFormat
from qstudy.core.files import atomic
from qstudy.core.progress import log
from qstudy.data.clouds import as_labels, as_numbers
from qstudy.data.formats.parts import reading
from qstudy.data.layout import Hints
from qstudy.data.tables import read_table
from qstudy.errors import QStudyError
from qstudy.manifold.preprocessing import DistinctPoints
from qstudy.manifold.published import arrival_times
from qstudy.manifold.scan import best_scales, scan
from qstudy.manifold.waves import Array

_OTHER_KEYS = ("datafile", "colorfile", "labelfile", "SHOW_EMBEDDING", "verbose", "table")
_DIMENSIONS = {"2": 2, "2d": 2, "3": 3, "3d": 3}


def run_parameter_file(path: Path, layout: str = "distances") -> None:
    given, parameters = _read_parameters(path)
    log.setLevel(logging.INFO if is_on(given.get("verbose")) else logging.WARNING)
    source = str(given.get("datafile", "data.csv"))
    table = read_table(source, TableFormat(table=given.get("table")), Hints(asks=False))
    distinct = DistinctPoints.of(as_numbers(table, source))
    dimensions = _DIMENSIONS.get(str(given.get("SHOW_EMBEDDING")).lower())
    marks = _marks(given, len(distinct.places)) if dimensions else {}
    for note in distinct.notes:
        log.warning(note)
    scales = _scan(distinct.points, parameters) if parameters.H_test else None
    times = arrival_times(distinct.points, parameters, scales)
    _write_times(Path(f"{path}.out"), distinct.per_row(distinct.per_row(times, 0, 0), 1, 0))
    if dimensions:
        _embed(path, times, distinct, dimensions, layout, marks)


def _read_parameters(path: Path) -> tuple[dict[str, Any], PublishedParameters]:
    with reading(path):
        given = dict(json.loads(path.read_bytes()))
    known = PublishedParameters.model_fields
    for key in given.keys() - {*known, *_OTHER_KEYS}:
        log.warning("%s: ignoring the unknown key %r; letter case matters", path, key)
    try:
        return given, PublishedParameters(**{key: given[key] for key in given.keys() & known})
    except ValidationError as error:
        from qstudy.config.validation import describe_fault  # slow to load, so only when needed

        raise QStudyError(f"{path}: {describe_fault(error, given)}") from None


def _marks(given: dict[str, Any], rows: int) -> dict[str, Array]:
    marks = {}
    for key, name in [("colorfile", "colours"), ("labelfile", "labels")]:
        if str(file := given.get(key) or "false").lower() not in ("false", "none"):
            is_labels = name == "labels"
            settings = TableFormat(header=False if is_labels else None)
            table = read_table(file, settings, Hints(asks=False))
            values = as_labels(table, table.names) if is_labels else as_numbers(table, file)
            if values.shape not in ((rows, 1), (1, rows)):
                raise QStudyError(f"{file}: expected {rows} {name}, got the shape {values.shape}")
            marks[name] = values.ravel()
    return marks


def _scan(points: Array, parameters: PublishedParameters) -> tuple[float, float]:
    from qstudy.report.style import make_figure
    from qstudy.studies.manifold.report.plots import scan_figure

    scales = best_scales(table := scan(points, parameters.H_test_avg), points)
    make_figure(lambda: scan_figure(table, *np.log(scales)), ["h_test.png"])
    print("Wrote h_test.png; using ln epsilon = {:g}, ln h = {:g}".format(*np.log(scales)))
    return scales


def _write_times(path: Path, times: Array) -> None:
    """There are few distinct times, so each is formatted once."""
    values = np.unique(times)
    texts = np.array([f"{value:.10f}" for value in values], object)
    with atomic(path) as draft, draft.open("w") as file:
        file.writelines(",".join(texts[values.searchsorted(row)]) + "\n" for row in times)
    print(f"Wrote {path}")


def _embed(
    path: Path,
    times: Array,
    distinct: DistinctPoints,
    dimensions: int,
    layout: str,
    marks: dict[str, Array],
) -> None:
    from scipy import sparse

    from qstudy.manifold import graphs
    from qstudy.report.style import make_figure
    from qstudy.studies.manifold.report.plots import embedding_figure

    graph, pieces = graphs.joined(sparse.csr_array(times), distinct.points)
    if pieces.any():
        log.warning("The graph is in %d pieces; the embedding links their gaps", pieces.max() + 1)
    embedding = distinct.per_row(graphs.embed(graph, dimensions, layout, 0))
    with atomic(f"{path}.csv") as draft:
        np.savetxt(draft, embedding, "%.10f", ",")
    make_figure(lambda: embedding_figure(embedding, **marks), [f"{path}.png"])
    print(f"Wrote {path}.csv and {path}.png")
