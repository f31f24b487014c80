"""What every workflow script shares: a log, progress lines, and errors without tracebacks."""

import gc
import json
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from qstudy.core.provenance import note_job, provenance
from qstudy.errors import QStudyError

log = logging.getLogger("qstudy")
SECONDS_BETWEEN_PROGRESS_LINES = 10


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Send every message to the log file, and progress and errors to the terminal too."""
    # Searching PyTorch and PennyLane for garbage takes a third of a short job. Scripts import
    # them inside this block, so that it applies.
    gc.set_threshold(200_000)
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    handlers: list[logging.Handler] = [
        logging.FileHandler(snakemake.log[0], "w", "utf-8"),
        terminal,
    ]
    logging.basicConfig(format="%(message)s", handlers=handlers)
    logging.captureWarnings(True)
    log.setLevel(logging.DEBUG)
    note_job(snakemake.rule, dict(snakemake.params))
    try:
        yield
    except Exception as error:
        log.error("\nError: %s\n", error, exc_info=not isinstance(error, QStudyError))
        sys.exit(1)
    log.debug("Provenance: %s", json.dumps(provenance()))
    gc.freeze()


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
            log.info("%s: %s, at most about %s left", self._label, status, timedelta(seconds=left))
