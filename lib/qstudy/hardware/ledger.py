"""The record of every QPU job. No rule declares these files, so Snakemake never deletes them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qstudy.core.files import StrPath, read_json, write_json
from qstudy.core.hdf5 import Arrays, load_arrays, save_arrays

FORMAT_VERSION = 1
Entry = dict[str, Any]


class Ledger:
    """An entry, the parameter values and the raw result for each job, named by its tag."""

    def __init__(self, folder: StrPath) -> None:
        self._folder = Path(folder)

    def entry(self, tag: str) -> Entry:
        """Empty for a job that was never started."""
        path = self._folder / f"{tag}.json"
        return read_json(path, FORMAT_VERSION) if path.exists() else {}

    def entries(self) -> Iterator[Entry]:
        return (self.entry(path.stem) for path in sorted(self._folder.glob("*.json")))

    def update(self, tag: str, **fields: Any) -> None:
        write_json(
            self._folder / f"{tag}.json", self.entry(tag) | fields | {"tag": tag}, FORMAT_VERSION
        )

    def has_result(self, tag: str) -> bool:
        return (self._folder / f"{tag}.result.h5").exists()

    def save(self, tag: str, part: str, arrays: Arrays) -> None:
        """`part` is `values` or `result`."""
        save_arrays(self._folder / f"{tag}.{part}.h5", arrays)

    def load(self, tag: str, part: str) -> Arrays:
        return load_arrays(self._folder / f"{tag}.{part}.h5")
