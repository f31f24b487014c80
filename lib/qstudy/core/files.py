"""Atomic writes, names for cached files, and the check of a stored file's format version."""

import glob
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qstudy.core.provenance import provenance
from qstudy.errors import QStudyError

StrPath = str | os.PathLike[str]


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block succeeds."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".writing-{target.name}~"
    for abandoned in target.parent.glob(f"{glob.escape(prefix)}*"):  # by a job that was killed
        shutil.rmtree(abandoned, ignore_errors=True)
    with TemporaryDirectory(dir=target.parent, prefix=prefix) as folder:
        # `folder` is absolute, and so may reach the target's folder through another mount.
        draft = target.parent / Path(folder).name / target.name
        yield draft
        draft.replace(target)


def write_text(path: StrPath, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def fingerprint(*values: Any, files: Iterable[StrPath] = ()) -> str:
    """A name for these values, which JSON can hold, and for these files as they now are."""
    stamps = [(status.st_size, status.st_mtime_ns) for status in map(os.stat, files)]
    return hashlib.sha256(json.dumps([values, stamps], sort_keys=True).encode()).hexdigest()[:16]


def require_version(path: StrPath, found: object, expected: int) -> None:
    if found != expected:
        raise QStudyError(f"{path}: expected format version {expected}, got {found}")


def write_json(path: StrPath, fields: Mapping[str, Any], version: int, **options: Any) -> None:
    head = {"format_version": version, "provenance": provenance()}
    write_text(path, json.dumps({**head, **fields}, **options))


def read_json(path: StrPath, version: int) -> dict[str, Any]:
    fields = json.loads(Path(path).read_text(encoding="utf-8"))
    require_version(path, fields.pop("format_version", None), version)
    return fields
