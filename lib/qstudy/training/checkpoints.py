"""When and where a job saves its members, so that it can go on after being killed."""

import shutil
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from qstudy.core.files import StrPath, fingerprint
from qstudy.core.hdf5 import load_arrays, save_arrays
from qstudy.core.progress import log
from qstudy.errors import QStudyError
from qstudy.training.trainee import Trainee

SECONDS_BETWEEN_EPOCH_SAVES, SECONDS_BETWEEN_STEP_SAVES = 1, 60
SHARE_FOR_SAVING = 0.02  # of the time; a large stack is saved less often


class Checkpoints:
    """A file for each member. `key` names all else that the result rests on."""

    def __init__(self, folder: StrPath, key: str) -> None:
        self.folder, self._key = Path(folder), key
        self._saved_at, self._saving_seconds = time.monotonic(), 0.0
        self._is_stopping = False
        self._watched: dict[Trainee, tuple[int, int]] = {}  # with the position that is on disk

    def path(self, trainee: Trainee) -> Path:
        member = trainee.member
        name = fingerprint(self._key, member.key, member.tried, member.epochs, trainee.uses_gpu)
        return self.folder / f"{name}.h5"

    def resume(self, trainees: Sequence[Trainee], label: str) -> None:
        """Load what there is of these members, and save them from now on."""
        for own in trainees:
            if self.path(own).exists():
                own.restore(load_arrays(self.path(own)))
                if not own.stopping.is_over:
                    log.info("%s: resuming in epoch %d", label, own.position[0] + 1)
        self._watched = {own: own.position for own in trainees}

    def save_if_due(self, after_epoch: bool) -> None:
        wait = SECONDS_BETWEEN_EPOCH_SAVES if after_epoch else SECONDS_BETWEEN_STEP_SAVES
        start = time.monotonic()
        is_due = start - self._saved_at >= max(wait, self._saving_seconds / SHARE_FOR_SAVING)
        if not (is_due or self._is_stopping):
            return
        for own, position in self._watched.items():
            if own.position != position:
                save_arrays(self.path(own), own.snapshot())
                self._watched[own] = own.position
        self._saved_at = time.monotonic()
        self._saving_seconds = self._saved_at - start
        if self._is_stopping:
            raise QStudyError("stopped by SIGTERM; the same command goes on from here")

    @contextmanager
    def saving_on_sigterm(self) -> Iterator[None]:
        """Slurm sends it at the time limit."""

        def stop(*_: object) -> None:
            self._is_stopping = True

        before = signal.signal(signal.SIGTERM, stop)
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, before)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
