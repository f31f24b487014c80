"""The log, and lines that tell how far a long job is."""

import logging
import time
from datetime import timedelta

log = logging.getLogger("qstudy")
SECONDS_BETWEEN_PROGRESS_LINES = 10


class Progress:
    """Whole lines rather than a bar, since jobs share a terminal and clusters keep log files."""

    def __init__(self, label: str, steps: int) -> None:
        self._label, self._steps, self._done = label, steps, 0
        self._start = self._shown = time.monotonic()

    def step(self, status: str, steps: int = 1) -> None:
        self._done += steps
        if (now := time.monotonic()) - self._shown >= SECONDS_BETWEEN_PROGRESS_LINES:
            self._shown = now
            left = round((now - self._start) * max(0, self._steps / self._done - 1))
            line = f"{self._label}: {status}, at most about {timedelta(seconds=left)} left"
            log.info("%s", line, extra={"is_progress": True})
