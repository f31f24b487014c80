"""The report of a study: one page that needs no other file."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import yaml
from PIL import Image

from qstudy.core.files import StrPath
from qstudy.core.provenance import provenance
from qstudy.core.wording import counted, setting_name
from qstudy.report.results import Results
from qstudy.report.tables import Table
from qstudy.report.templates import TEMPLATES

_BULK = ("draws", "test", "history", "outputs", "embeddings", "paths", "scan")  # of a record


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


def _revision(made: Mapping[str, Any]) -> str:
    commit = f" (commit {made['commit']})" if made.get("commit") else ""
    return f"qstudy {made.get('qstudy', 'before 0.3.0')}{commit}"


def render(
    results: Results,
    wording: ModuleType,
    tables: Mapping[str, Table],
    figures: Mapping[str, str],
    drawings: Mapping[tuple[str, int, int], StrPath],
    records: Iterable[Mapping[str, Any]],
) -> str:
    TEMPLATES.filters.update(embedded=_embedded, pixels_wide=_pixels_wide)
    settings = results.settings
    facts = [{key: own for key, own in record.items() if key not in _BULK} for record in records]
    versions = {pair for run in facts for pair in run["versions"].items()}
    return TEMPLATES.get_template("page.html.jinja").render(
        name=results.folder.name,
        folder=results.folder,
        headline=wording.headline(results),
        findings=wording.findings(results),
        warnings=_audit_warnings(results) if drawings else [],
        caveat=wording.CAVEAT,
        tables=tables,
        figures=figures,
        drawings=drawings,
        setting_name=setting_name,
        methods=wording.methods(settings, facts),
        settings=yaml.safe_dump(dict(settings), sort_keys=False, default_flow_style=None),
        data_notes=next((run["data_notes"] for run in facts if "data_notes" in run), []),
        revisions=sorted(
            {*map(_revision, [run.get("provenance", {}) for run in facts] or [provenance()])}
        ),
        versions=sorted(versions),
    )
