"""The record of every QPU job. No rule declares these files, so Snakemake never deletes them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qstudy.core.files import StrPath, read_json, write_json
from qstudy.core.hdf5 import Arrays, load_arrays, save_arrays

FORMAT_VERSION = 1
Entry = dict[str, Any]


def may_be_sent(entry: Entry) -> bool:
    """IBM has the job, or was asked to take it and may have."""
    return "job_id" in entry or ("cap_seconds" in entry and not entry.get("is_released"))


def job_name(entry: Entry) -> str:
    """What `resubmit` calls it: its id, or its tag if IBM's answer was lost."""
    return entry.get("job_id") or entry["tag"]


def usages(entry: Entry) -> dict[str, float | None]:
    """The QPU seconds of the job and of each copy of it, by name; None until IBM settles them."""
    if not may_be_sent(entry):
        return {}
    return {job_name(entry): entry.get("usage_seconds"), **entry.get("copies", {})}


class Ledger:
    """An entry, the parameter values and the raw result for each job, named by its tag."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)

    def entry(self, tag: str) -> Entry:
        """Empty for a job that was never started."""
        path = self.folder / f"{tag}.json"
        return read_json(path, FORMAT_VERSION) if path.exists() else {}

    def entries(self) -> Iterator[Entry]:
        return (self.entry(path.stem) for path in sorted(self.folder.glob("*.json")))

    def submissions(self, study: str) -> list[Entry]:
        """The entries of all that a study ever asked IBM to take."""
        return [e for e in self.entries() if e["study"] == study and "cap_seconds" in e]

    def update(self, tag: str, **fields: Any) -> None:
        write_json(
            self.folder / f"{tag}.json", self.entry(tag) | fields | {"tag": tag}, FORMAT_VERSION
        )

    def has_result(self, tag: str) -> bool:
        return (self.folder / f"{tag}.result.h5").exists()

    def save(self, tag: str, part: str, arrays: Arrays) -> None:
        """`part` is `values` or `result`."""
        save_arrays(self.folder / f"{tag}.{part}.h5", arrays)

    def load(self, tag: str, part: str) -> Arrays:
        return load_arrays(self.folder / f"{tag}.{part}.h5")
