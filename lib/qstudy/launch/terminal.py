"""What a person sees while a study runs. Snakemake's full output still goes to its log.

Snakemake's logger plugins show each job, need a flag and a package on the launcher, and know
neither a job's cost nor the cause of its failure. So this is a filter on Snakemake's own handler.
"""

import logging
import shutil
import sys
import threading
import time
from collections.abc import Callable, Mapping
from datetime import timedelta
from pathlib import Path

BAR_WIDTH = 24
SECONDS_BETWEEN_LINES = 20  # without a terminal, and then also a tenth of the work
MOST_LINES_OF_A_CAUSE = 12
_BEFORE_THE_START = (
    *("Using ", "Assuming ", "host: ", "Building DAG", "Provided ", "Rules claim"),
    *("Conda environments: ignored", "Group jobs: inactive", "Unlimited resources"),
)
_TOLD_ALREADY = ("JobFailed", "At least one job did not", "Exiting because a job", "Shutting down")


class Terminal(logging.Filter):
    def __init__(self, when_up_to_date: Callable[[], None]) -> None:
        super().__init__()
        self._when_up_to_date = when_up_to_date  # Snakemake then calls no handler
        self._is_live, self._lock = sys.stderr.isatty(), threading.RLock()
        self._work: dict[int, float] | None = None  # that is left, by job
        self._jobs, self._all_work, self._tenths = 0, 0.0, 0
        self._started = self._printed = time.monotonic()
        self._status = ""
        self._told: set[str] = set()

    def start(self, work: Mapping[int, float]) -> None:
        """`work` has the expected length of each job, by its number."""
        self._work, self._jobs, self._all_work = dict(work), len(work), sum(work.values())
        self._started = self._printed = time.monotonic()
        self._draw()

    def show(self, message: str, is_progress: bool = False) -> None:
        with self._lock:
            if is_progress and self._is_live:
                self._status = message
            elif message not in self._told:
                self._told.add(message)
                self._print(message)
            self._draw()

    def end(self) -> None:
        with self._lock:
            self._clear()
            self._work = {}

    def filter(self, record: logging.LogRecord) -> bool:
        event, text = str(getattr(record, "event", "")), str(record.msg or "")
        if text.startswith("Nothing to be done"):
            self._print(text)
            self._when_up_to_date()
            return False
        if self._work is None:  # it may be that no job will run, as with --list or --unlock
            is_noise = event in ("workflow_started", "run_info", "resources_info")
            return not (is_noise or text.startswith(_BEFORE_THE_START))
        with self._lock:
            if event == "job_finished":
                self._work.pop(vars(record)["job_id"], None)
                self._status = ""
                self._draw()
            elif event in ("job_error", "group_error"):
                for job in vars(record).get("job_error_info", [vars(record)]):
                    self._show_failure(job.get("log") or [], event == "job_error", text)
            elif record.levelno >= logging.WARNING and not any(s in text for s in _TOLD_ALREADY):
                self.show(record.getMessage())
        return False

    def _show_failure(self, logs: list[str], is_certain: bool, message: str) -> None:
        """From the job's log, which a job on a cluster leaves too. Equal causes are told once."""
        for log in map(Path, logs):
            text = log.read_text("utf-8", "replace") if log.is_file() else ""
            _, has_cause, cause = text.rpartition("\nError: ")
            if not (has_cause or is_certain):
                continue
            lines = (cause if has_cause else message).strip().splitlines()
            cause = "\n".join(lines[:MOST_LINES_OF_A_CAUSE])
            if cause not in self._told:
                self._told.add(cause)
                self._print(f"Error: {cause}\n  The job's log: {log}")
        if not is_certain and message:
            self.show(message)

    def _draw(self) -> None:
        if not self._work:
            return
        now, done = time.monotonic(), 1 - sum(self._work.values()) / self._all_work
        line = f"{self._jobs - len(self._work)} of {self._jobs} jobs"
        if done > 0.02:
            left = timedelta(seconds=round((now - self._started) * (1 / done - 1)))
            line += f", about {left} left"
        if self._is_live:
            filled = round(BAR_WIDTH * done)
            line = f"[{'#' * filled}{'-' * (BAR_WIDTH - filled)}] {line}  {self._status}"
            self._clear()
            print(
                line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True
            )
        elif now - self._printed >= SECONDS_BETWEEN_LINES and int(10 * done) > self._tenths:
            self._printed, self._tenths = now, int(10 * done)
            self._print(line)

    def _print(self, text: str) -> None:
        self._clear()
        print(text, file=sys.stderr, flush=True)

    def _clear(self) -> None:
        if self._is_live:
            print("\r\x1b[K", end="", file=sys.stderr)
