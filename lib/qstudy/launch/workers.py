"""Hands jobs to warm workers.

Each worker is a plain child process with one job at a time, so one that dies fails only its own
job. A pool of joblib or of the standard library would fail every job that is running.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import psutil

from qstudy.core.job import Job
from qstudy.launch.worker import INTERRUPTED, THREAD_VARIABLES

MOST_IDLE_BYTES = 2 << 30  # a worker that holds more after a job is replaced
_PACKAGE = Path(__file__).parent.parent
# Only qstudy itself comes from the launcher's folder, so a conda environment keeps its packages.
_START = (
    f"import sys; sys.path.insert(0, {str(_PACKAGE.parent)!r}); import qstudy; del sys.path[0]; "
    "from qstudy.launch.worker import main; main()"
)
ARGUMENTS = ["-P", "-c", _START]

Show = Callable[[str, bool], None]  # a message, and whether it only tells of progress


class JobFailed(Exception):
    """The message is the cause."""


def variables(threads: int) -> dict[str, str]:
    found = dict.fromkeys(THREAD_VARIABLES, str(threads))
    # With glibc's own thresholds, page faults take two thirds of a CNN's step on large images.
    found |= {"MALLOC_MMAP_THRESHOLD_": str(256 << 20), "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}
    if not os.access(_PACKAGE, os.W_OK) and "NUMBA_CACHE_DIR" not in os.environ:
        found["NUMBA_CACHE_DIR"] = str(Path(".snakemake/numba").resolve())
    return found


def follow(replies: Iterable[str], show: Show) -> bool:
    """Pass on a job's messages, and say whether it came to its end."""
    for line in replies:
        if not line.startswith("{"):  # from a conda environment's activation
            continue
        reply = json.loads(line)
        if "message" in reply:
            show(reply["message"], reply["is_progress"])
        elif reply["error"] is None:
            return True
        else:
            raise JobFailed(reply["error"])
    return False


def _cause_of(status: int) -> str:
    if status in (INTERRUPTED, -signal.SIGINT):
        return "interrupted; the same command goes on from here"
    if status == -signal.SIGKILL:
        return "its process was ended by SIGKILL, perhaps for want of memory"
    if status < 0:
        return f"its process was ended by {signal.Signals(-status).name}"
    return f"its process ended with status {status}"


class _Worker:
    def __init__(self, environment: Mapping[str, str]) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen([sys.executable, *ARGUMENTS], env=environment, **pipes)  # type: ignore[call-overload]
        self.scripts: set[str] = set()

    def run(self, job: Job, show: Show) -> None:
        self.scripts.add(job.script)
        with suppress(BrokenPipeError):
            print(json.dumps(asdict(job)), file=self.process.stdin, flush=True)
        if not follow(self.process.stdout, show):
            cause = _cause_of(self.process.wait())
            with Path(job.log).open("a", encoding="utf-8") as log:
                print(f"\nError: {cause}", file=log)
            raise JobFailed(cause)

    @property
    def is_reusable(self) -> bool:
        if self.process.poll() is not None:
            return False
        return psutil.Process(self.process.pid).memory_info().rss < MOST_IDLE_BYTES

    def close(self) -> None:
        with suppress(BrokenPipeError):
            self.process.stdin.close()
        self.process.wait()


class Workers:
    """There are never more of them than jobs that Snakemake runs at once."""

    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._lock = threading.Lock()

    def run(self, job: Job, show: Show, secrets: Mapping[str, str]) -> None:
        """A job that is given secrets has a process to itself, where no user's code has run."""
        worker = None if secrets else self._take(job.script)
        worker = worker or _Worker({**os.environ, **variables(job.threads), **secrets})
        try:
            worker.run(job, show)
        finally:
            if secrets or not worker.is_reusable:
                worker.close()
            else:
                self._idle.append(worker)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _take(self, script: str) -> _Worker | None:
        """If possible, one that has imported what this script needs."""
        with self._lock:
            while self._idle:
                worker = max(self._idle, key=lambda own: (script in own.scripts, len(own.scripts)))
                self._idle.remove(worker)
                if worker.process.poll() is None:
                    return worker
        return None
