"""The page that lists every study. The Snakefile calls this, so it imports nothing heavy."""

import html
import re
from collections.abc import Mapping
from pathlib import Path

from qstudy.core.files import write_text
from qstudy.report.templates import TEMPLATES


def write_index(path: Path, kinds: Mapping[str, str]) -> None:
    """`kinds` has each study's kind; their folders lie beside `path`."""
    studies = [(name, kind, _headline(path.parent / name)) for name, kind in kinds.items()]
    studies.sort(key=lambda study: study[2] is None)
    write_text(path, TEMPLATES.get_template("index.html.jinja").render(studies=studies))


def _headline(folder: Path) -> str | None:
    if not (report := folder / "report.html").is_file():
        return None
    with report.open(encoding="utf-8") as page:
        found = re.search(r'<meta name="description" content="(.*?)">', page.read(10_000))
    return html.unescape(found[1]) if found else ""
