"""The report of a study: one page that needs no other file."""

import base64
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from PIL import Image

from qstudy.core.files import StrPath
from qstudy.core.provenance import provenance
from qstudy.core.wording import counted, listing, setting_name
from qstudy.report import Record, Section
from qstudy.report.results import Results
from qstudy.report.tables import Table, audited_size
from qstudy.report.templates import TEMPLATES

PIXELS_PER_INCH = 150  # on the screen, whatever the resolution of the file


class Filled(NamedTuple):
    section: Section
    paragraphs: Sequence[str]
    tables: Sequence[Table]


def _picture(png: StrPath) -> dict[str, Any]:
    with Image.open(png) as image:
        width = round(PIXELS_PER_INCH * image.width / image.info["dpi"][0])
    data = base64.b64encode(Path(png).read_bytes()).decode()
    return {"source": f"data:image/png;base64,{data}", "width": width}


def _audit_warnings(results: Results) -> list[str]:
    """Each circuit's warnings at the first size that has any, and how many other sizes do."""
    warned, found = defaultdict(list), []
    for audit in results.audits:
        if audit["warnings"]:
            warned[results.phrase(audit["model"])].append(audit)
    for model, (first, *others) in warned.items():
        size = _size_text(results, first)
        found.append(f"Audit: at {size}, {model} {'; it also '.join(first['warnings'])}.")
        if others:
            found[-1] += f" The audit warns of it at {counted(len(others), 'other size')} too."
    return found


def _size_text(results: Results, audit: Mapping[str, Any]) -> str:
    size = audited_size(results, audit)
    text = setting_name(size["qubits"], size["layers"])
    is_plain = size["features"] in (0, size["qubits"])
    return text if is_plain else f"{counted(size['features'], 'feature')} on {text}"


def _widths(results: Results) -> list[str]:
    """Where a circuit did not have the number of qubits that it is listed under."""
    used: dict[str, dict[int, int]] = defaultdict(dict)
    for audit in results.audits:
        if audit["wires"] != audit["qubits"]:
            used[results.phrase(audit["model"])][audit["qubits"]] = audit["wires"]
    clauses = [
        f"{name} had {listing(f'{wires} in place of {size}' for size, wires in own.items())}"
        for name, own in used.items()
    ]
    if not clauses:
        return []
    return [f"The number of qubits differed from the study's nominal one: {'; '.join(clauses)}."]


def _revision(made: Mapping[str, Any]) -> str:
    commit = f" (commit {made['commit']})" if made.get("commit") else ""
    return f"qstudy {made.get('qstudy', 'before 0.3.0')}{commit}"


def render(
    results: Results,
    headline: str,
    sections: Sequence[Filled],
    methods: Sequence[str],
    drawings: Mapping[tuple[str, int, int], StrPath],
    records: Sequence[Record],
) -> str:
    made = [run.get("provenance", {}) for run in records] or [provenance()]
    audited = results.audits if drawings else []
    audits = {(own["model"], own["qubits"], own["layers"]): own for own in audited}
    return TEMPLATES.get_template("page.html.jinja").render(
        name=results.folder.name,
        folder=results.folder,
        picture=_picture,
        headline=headline,
        warnings=_audit_warnings(results) if drawings else [],
        sections=[own for own in sections if own.paragraphs or own.tables or own.section.figures],
        drawings={
            f"{results.label(key[0])}, {_size_text(results, audits[key])}": path
            for key, path in drawings.items()
        },
        methods=[*methods, *(_widths(results) if drawings else [])],
        data_notes=list(dict.fromkeys(n for run in records for n in run.get("data_notes", []))),
        revisions=sorted(set(map(_revision, made))),
        versions=sorted({pair for run in records for pair in run["versions"].items()}),
        settings=yaml.safe_dump(results.settings, sort_keys=False, default_flow_style=None),
    )
