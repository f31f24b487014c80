"""A run's record: the JSON file that a job leaves and the study's tables are made from."""

import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from qstudy.config.study import Run
from qstudy.errors import QStudyError
from qstudy.files import StrPath, write_text

FORMAT_VERSION = 1


def write_record(path: StrPath, run: Run, sections: Mapping[str, Any], *packages: str) -> None:
    versions = {package: version(package) for package in packages}
    header = {"format_version": FORMAT_VERSION, "run": run._asdict(), "versions": versions}
    write_text(path, json.dumps({**header, **sections}, allow_nan=False))


def read_record(path: StrPath) -> dict[str, Any]:
    record = json.loads(Path(path).read_text(encoding="utf-8"))
    if (found := record.get("format_version")) != FORMAT_VERSION:
        raise QStudyError(f"{path}: expected a run of format version {FORMAT_VERSION}, got {found}")
    return record
