"""A process that runs one job after another, so that libraries are imported once.

It reads a job from each line of its standard input, and answers with lines of JSON: messages for
the terminal, and last the job's `error`, which may be null. Given a file, it runs that one job.
"""

import gc
import json
import logging
import os
import random
import runpy
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import TextIO

from qstudy.core.job import Job
from qstudy.core.progress import log
from qstudy.core.provenance import note_job, provenance
from qstudy.errors import QStudyError

INTERRUPTED = 130  # the status after Ctrl-C
THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")]


class _ToLauncher(logging.Handler):
    def __init__(self, channel: TextIO) -> None:
        super().__init__(logging.INFO)
        self._channel = channel

    def emit(self, record: logging.LogRecord) -> None:
        self.send(message=record.getMessage(), is_progress=hasattr(record, "is_progress"))

    def send(self, **fields: object) -> None:
        print(json.dumps(fields), file=self._channel, flush=True)


def main() -> None:
    # A quarter of the time to import PyTorch and PennyLane goes to searching them for garbage.
    gc.set_threshold(100_000)
    # The launcher's pipes move aside, so that nothing a job prints or reads can reach them.
    launcher, requests = _ToLauncher(os.fdopen(os.dup(1), "w")), os.fdopen(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    logging.basicConfig(format="%(message)s", handlers=[logging.StreamHandler(), launcher])
    logging.captureWarnings(True)
    log.setLevel(logging.DEBUG)
    try:
        if sys.argv[1:]:
            launcher.send(error=run(Job(**json.loads(Path(sys.argv[1]).read_bytes()))))
            return
        waiting: SimpleQueue[str] = SimpleQueue()
        threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
        while True:
            launcher.send(error=run(Job(**json.loads(waiting.get()))))
    except KeyboardInterrupt:
        os._exit(INTERRUPTED)


def _listen(requests: TextIO, waiting: SimpleQueue[str]) -> None:
    for line in requests:
        waiting.put(line)
    os._exit(0)  # the launcher has ended or was killed, and no job may outlive it


def run(job: Job) -> str | None:
    """Returns the cause of a failure."""
    with Path(job.log).open("w") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    note_job(job.rule, job.code, job.settings, job.imports)
    try:
        with _own_state(job.threads):
            runpy.run_path(job.script)["main"](job)
    except (Exception, SystemExit) as error:
        cause = str(error)
        if not isinstance(error, QStudyError):
            traceback.print_exc()
            cause = f"{type(error).__name__}: {error}"
        print(f"\nError: {cause}", file=sys.stderr, flush=True)
        return cause
    sys.stdout.flush()
    log.debug("Provenance: %s", json.dumps(provenance()))
    return None


@contextmanager
def _own_state(threads: int) -> Iterator[None]:
    """A job starts as it would in a new process, whatever a user's file did in an earlier one."""
    if os.environ.get("OMP_NUM_THREADS") != str(threads):
        os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)))
        import_module("threadpoolctl").threadpool_limits(threads)
    random.seed(0)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(0)
        numpy.seterr(all="warn", under="ignore")
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(threads)
        torch.set_default_dtype(torch.float32)
        torch.set_grad_enabled(True)
    if matplotlib := sys.modules.get("matplotlib"):
        matplotlib.rc_file_defaults()
    folder, variables = Path.cwd(), dict(os.environ)
    try:
        with warnings.catch_warnings():
            yield
    finally:
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(variables)
