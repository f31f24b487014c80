"""The JSON files that jobs leave and a study's tables are made from: runs and the audit."""

from collections.abc import Mapping
from typing import Any

from qstudy.core.files import StrPath, read_json, write_json
from qstudy.core.provenance import package_versions

FORMAT_VERSION = 1
AUDIT_VERSION = 1


def write_record(path: StrPath, run: Mapping[str, Any], sections: Mapping[str, Any]) -> None:
    """`run` holds the columns that tell it apart in a table."""
    fields = {"versions": package_versions(), **sections, "run": run}
    write_json(path, fields, FORMAT_VERSION, allow_nan=False)


def read_record(path: StrPath) -> dict[str, Any]:
    return read_json(path, FORMAT_VERSION)


def write_audit_entries(path: StrPath, entries: list[dict[str, Any]]) -> None:
    write_json(path, {"circuits": entries}, AUDIT_VERSION)


def read_audit_entries(path: StrPath) -> list[dict[str, Any]]:
    return read_json(path, AUDIT_VERSION)["circuits"]
