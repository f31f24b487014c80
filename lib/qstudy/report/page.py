"""The report of a study: one page that needs no other file."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

import qstudy
from qstudy.circuits.gate_list import GateList
from qstudy.config.classify import Classify
from qstudy.config.datasets import Digits
from qstudy.files import StrPath
from qstudy.report import wording
from qstudy.report.tables import accuracy_table, difference_table


class DrawnCircuit(NamedTuple):
    model: str
    qubits: int
    layers: int
    circuit: GateList
    drawing: StrPath


def _embedded(png: StrPath) -> str:
    return "data:image/png;base64," + base64.b64encode(Path(png).read_bytes()).decode()


def render(
    name: str,
    settings: Mapping[str, Any],
    summary: pd.DataFrame,
    comparisons: pd.DataFrame,
    figures: Mapping[str, StrPath],
    circuits: Sequence[DrawnCircuit],
    records: Iterable[Mapping[str, Any]],
) -> str:
    """`settings` holds the resolved `study`, its `dataset` and its `circuits`."""
    environment = Environment(
        loader=PackageLoader("qstudy", "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["embedded"] = _embedded
    study, dataset = Classify(**settings["study"]), Digits(**settings["dataset"])
    versions = {pair for record in records for pair in record["versions"].items()}
    return environment.get_template("page.html.jinja").render(
        name=name,
        findings=wording.findings(summary, comparisons),
        tables=[accuracy_table(summary), difference_table(comparisons)],
        figures=figures,
        circuits=circuits,
        setting_name=wording.setting_name,
        methods=wording.methods(study, dataset.row_count, dataset.credit),
        settings=yaml.safe_dump(dict(settings), sort_keys=False, default_flow_style=None),
        versions=[("qstudy", qstudy.__version__), *sorted(versions)],
    )
