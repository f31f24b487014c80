"""When and where a run saves itself, so that it can go on after being killed."""

import shutil
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qstudy.core.files import StrPath, fingerprint
from qstudy.core.hdf5 import Arrays, load_arrays, save_arrays
from qstudy.errors import QStudyError

SECONDS_BETWEEN_EPOCH_SAVES, SECONDS_BETWEEN_STEP_SAVES = 1, 60


class Checkpoints:
    """A file for each setting that a job tries. `key` names all else that the result rests on."""

    def __init__(self, folder: StrPath, key: str) -> None:
        self.folder, self._key = Path(folder), key
        self._saved = time.monotonic()
        self._is_stopping = False

    def path(self, *settings: Any) -> Path:
        return self.folder / f"{fingerprint(self._key, settings)}.h5"

    def load(self, path: Path) -> Arrays | None:
        return load_arrays(path) if path.exists() else None

    def is_due(self, after_epoch: bool) -> bool:
        wait = SECONDS_BETWEEN_EPOCH_SAVES if after_epoch else SECONDS_BETWEEN_STEP_SAVES
        return self._is_stopping or time.monotonic() - self._saved >= wait

    def save(self, path: Path, arrays: Arrays) -> None:
        save_arrays(path, arrays)
        self._saved = time.monotonic()
        if self._is_stopping:
            raise QStudyError("stopped by SIGTERM; the same command goes on from here")

    @contextmanager
    def saving_on_sigterm(self) -> Iterator[None]:
        """Slurm sends it at the time limit."""

        def stop(*_: Any) -> None:
            self._is_stopping = True

        before = signal.signal(signal.SIGTERM, stop)
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, before)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
