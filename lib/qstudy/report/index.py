"""The page that lists every study. The Snakefile calls this, so it imports nothing heavy."""

import html
import re
from collections.abc import Mapping
from pathlib import Path

from qstudy.core.files import StrPath, write_text
from qstudy.report.templates import TEMPLATES


def write_index(path: Path, kinds: Mapping[str, str]) -> None:
    """`kinds` has each study's kind; their folders lie beside `path`."""
    studies = [(name, kind, finding_of(path.parent / name)) for name, kind in kinds.items()]
    studies.sort(key=lambda study: study[2] is None)
    write_text(path, TEMPLATES.get_template("index.html.jinja").render(studies=studies))


def finding_of(folder: StrPath) -> str | None:
    """The headline of the report in a study's folder, or None if it has no report yet."""
    if not (report := Path(folder, "report.html")).is_file():
        return None
    with report.open(encoding="utf-8") as page:
        found = re.search(r'<meta name="description" content="(.*?)">', page.read(10_000))
    return html.unescape(found[1]) if found else ""
