"""Copies of the models that a study has paid for, kept in the ledger with their jobs' tags."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from qstudy.core.files import atomic, read_json, write_json
from qstudy.hardware.ledger import Entry, Ledger, may_be_sent
from qstudy.hardware.trained import MODEL_FILES

FORMAT_VERSION = 1
INDEX = "sent.json"
ANALYSIS = "hardware.json"  # in place of the model, for jobs of 0.3.0, which kept no copy


@dataclass
class Snapshot:
    """One set of weights of one run."""

    folder: Path
    source: str  # the study that trained them
    tags: list[str] = field(default_factory=list)
    replaces: list[str] = field(default_factory=list)  # the ids in `resubmit` that allowed them

    @property
    def has_model(self) -> bool:
        return all((self.folder / name).exists() for name in MODEL_FILES)

    def paid(self, ledger: Ledger) -> list[Entry]:
        return [entry for entry in map(ledger.entry, self.tags) if may_be_sent(entry)]

    def save(self, tags: list[str], files: list[Path]) -> None:
        """The index comes last, so that a snapshot that is found is whole."""
        if not (self.folder / INDEX).exists():
            for file in files:
                with atomic(self.folder / file.name) as draft:
                    shutil.copyfile(file, draft)
        self.tags = list(dict.fromkeys([*self.tags, *tags]))
        fields = {"source": self.source, "tags": self.tags, "replaces": self.replaces}
        write_json(self.folder / INDEX, fields, FORMAT_VERSION)


class Snapshots:
    """Those of one study. A run is named by its folder below `runs/`."""

    def __init__(self, ledger: Ledger, study: str) -> None:
        self._folder = ledger.folder / "models" / study

    def of(self, run: str) -> list[Snapshot]:
        """Oldest first."""
        indexes = (self._folder / run).glob(f"sent_*/{INDEX}")
        return [_read(index) for index in sorted(indexes)]

    def new(self, run: str, source: str) -> Snapshot:
        """It is not on disk until it is saved."""
        return Snapshot(self._folder / run / f"sent_{len(self.of(run)) + 1:04}", source)

    def tags(self) -> set[str]:
        return {tag for index in self._folder.rglob(INDEX) for tag in _read(index).tags}


def _read(index: Path) -> Snapshot:
    fields = read_json(index, FORMAT_VERSION)
    return Snapshot(index.parent, fields["source"], fields["tags"], fields["replaces"])
