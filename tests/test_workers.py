"""Warm workers, and what the terminal shows."""

import io
import json
import logging
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from qstudy.core.job import Job
from qstudy.launch import terminal, workers
from qstudy.launch.workers import JobFailed, Workers

SCRIPT = """
import json, os, pathlib, random, signal, sys, time
from qstudy.core.progress import log
from qstudy.errors import QStudyError

def main(job):
    found = [os.getpid(), os.getcwd(), *map(os.getenv, ["OMP_NUM_THREADS", "LEFT"])]
    found.append(random.random())
    pathlib.Path(job.output["found"]).write_text(json.dumps(found))
    exec(job.settings["code"])
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    pool = Workers()

    def run(code="", threads=1, secrets=None):
        job = job_of(tmp_path, code, threads)
        pool.run(job, lambda message, _: run.messages.append(message), secrets or {})
        return json.loads((tmp_path / "found").read_text())

    run.messages = []
    yield run
    pool.close()


def job_of(folder, code, threads=1):
    script, found, log = (str(folder / name) for name in ("script.py", "found", "log"))
    return Job("rule", script, {}, {"found": found}, {"code": code}, threads, log, "hash", [])


def test_a_worker_is_reused_and_a_job_leaves_nothing_for_the_next(run, tmp_path):
    first = run("os.chdir('/'); os.environ['LEFT'] = '1'; print('{'); log.info('Hello')")
    assert run.messages == ["Hello"] and "{" in (tmp_path / "log").read_text()
    assert run() == first
    assert "Hello" not in (tmp_path / "log").read_text()
    assert run(threads=2)[:3] == [*first[:2], "2"]


@pytest.mark.parametrize(
    ("code", "cause", "survives"),
    [
        ("raise QStudyError('too wide')", "too wide", True),
        ("1 / 0", "ZeroDivisionError: division by zero", True),
        ("sys.exit(3)", "SystemExit: 3", True),
        ("input()", "EOFError", True),
        ("raise KeyboardInterrupt", "interrupted", False),
        ("os.kill(os.getpid(), signal.SIGKILL)", "SIGKILL, perhaps for want of memory", False),
    ],
)
def test_a_failure_names_its_cause_and_the_next_job_runs(run, tmp_path, code, cause, survives):
    before = run()[0]
    with pytest.raises(JobFailed, match=cause):
        run(code)
    log = (tmp_path / "log").read_text()
    assert cause in log.rpartition("\nError: ")[2]
    assert ("Traceback" in log) == (survives and "QStudyError" not in code)
    assert (run()[0] == before) == survives


def test_a_large_worker_is_replaced(run, monkeypatch):
    monkeypatch.setattr(workers, "MOST_IDLE_BYTES", 1)
    assert run()[0] != run()[0]


def test_a_secret_goes_to_a_process_that_runs_nothing_else(run):
    usual, secret = run(), run(secrets={"LEFT": "made-up"})
    assert secret[3] == "made-up" and secret[0] != usual[0] and not psutil.pid_exists(secret[0])
    assert run() == usual


def test_no_job_outlives_a_launcher_that_is_killed(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    code = "from qstudy.core.job import Job; from qstudy.launch.workers import Workers; "
    code += f"Workers().run({job_of(tmp_path, 'time.sleep(60)')!r}, print, {{}})"
    with subprocess.Popen([sys.executable, "-c", code]) as launcher:
        while not ((tmp_path / "found").exists() and (tmp_path / "found").read_text()):
            assert launcher.poll() is None
            time.sleep(0.02)
        worker = psutil.Process(json.loads((tmp_path / "found").read_text())[0])
        launcher.kill()
    for _ in range(1000):
        if not os.path.exists(f"/proc/{worker.pid}/fd/0"):  # noqa: PTH110
            return
        time.sleep(0.02)
    pytest.fail("the worker goes on")


def event(name, level=logging.INFO, message="", **fields):
    return logging.makeLogRecord({"event": name, "levelno": level, "msg": message, **fields})


def test_a_terminal_gets_a_bar_with_the_time_left_and_each_cause_once(monkeypatch, tmp_path):
    screen, clock = io.StringIO(), [0.0]
    screen.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(terminal.time, "monotonic", lambda: clock[0])
    shown = terminal.Terminal(print)
    assert shown.filter(event("", message="Unlocking")) and not shown.filter(event("run_info"))
    shown.start({1: 10, 2: 20, 3: 10})
    clock[0] = 30
    assert not shown.filter(event("job_finished", job_id=1))
    assert screen.getvalue().endswith(
        "[######------------------] 1 of 3 jobs, about 0:01:30 left  "
    )
    for name in "ab":
        Path(tmp_path, name).write_text("A traceback\n\nError: no such column\n")
        shown.filter(event("job_error", logging.ERROR, "Error in rule", log=[tmp_path / name]))
    assert screen.getvalue().count("Error: no such column") == 1
    assert "traceback" not in screen.getvalue()
