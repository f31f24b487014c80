"""The report of a study: one page that needs no other file."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

import qstudy
from qstudy.files import StrPath
from qstudy.report.classify import wording as classify
from qstudy.report.contents import CAPTIONS, figures_of, tables_of
from qstudy.report.grid import wording as grid
from qstudy.report.hardware import wording as hardware
from qstudy.report.manifold import wording as manifold
from qstudy.report.named_tables import TABLES
from qstudy.report.overview import wording as overview
from qstudy.report.results import Results
from qstudy.report.trainability import wording as trainability
from qstudy.report.wording import counted, setting_name

_WORDING = {
    "classify": classify,
    "metrics": grid,
    "trainability": trainability,
    "hardware": hardware,
    "manifold": manifold,
    "overview": overview,
}
_FACTS = ("run", "versions", "settings", "rows", "explained_variance")  # of a record


def _embedded(png: StrPath) -> str:
    return "data:image/png;base64," + base64.b64encode(Path(png).read_bytes()).decode()


def _pixels_wide(png: StrPath) -> int:
    with Image.open(png) as image:
        return image.width


def _audit_warnings(results: Results) -> list[str]:
    """Each circuit's warnings at the first size that has any, and how many other sizes do."""
    warned = defaultdict(list)
    for audit in results.audits:
        if audit["warnings"]:
            warned[audit["model"]].append(audit)
    return [
        f"Audit: at {setting_name(first['qubits'], first['layers'])}, {model} "
        f"{'; it also '.join(first['warnings'])}."
        + f" The audit warns of it at {counted(len(others), 'other size')} too."
        * bool(others)
        for model, (first, *others) in warned.items()
    ]


def render(
    results: Results,
    drawings: Mapping[tuple[str, int, int], StrPath],
    records: Iterable[Mapping[str, Any]],
) -> str:
    environment = Environment(
        loader=PackageLoader("qstudy", "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(embedded=_embedded, pixels_wide=_pixels_wide)
    settings, kind = results.settings, results.settings["study"]["kind"]
    wording = _WORDING[kind]
    facts = [{key: record[key] for key in _FACTS if key in record} for record in records]
    versions = {pair for run in facts for pair in run["versions"].items()}
    return environment.get_template("page.html.jinja").render(
        name=results.folder.name,
        folder=results.folder,
        findings=wording.findings(results),
        warnings=_audit_warnings(results) if drawings else [],
        caveat=wording.CAVEAT,
        tables={name: TABLES[name](results) for name in tables_of(settings)},
        figures={name: CAPTIONS[name] for name in figures_of(settings)},
        drawings=drawings,
        setting_name=setting_name,
        methods=wording.methods(settings, facts),
        settings=yaml.safe_dump(dict(settings), sort_keys=False, default_flow_style=None),
        versions=[("qstudy", qstudy.__version__), *sorted(versions)],
    )
