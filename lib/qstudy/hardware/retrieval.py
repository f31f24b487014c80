"""Waits for jobs and keeps their raw results."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from qiskit_ibm_runtime import QiskitRuntimeService, RuntimeJobV2
from qiskit_ibm_runtime.exceptions import RuntimeJobNotFound

from qstudy.core.progress import log
from qstudy.errors import QStudyError
from qstudy.hardware.account import connected, is_refusal
from qstudy.hardware.ledger import Entry, Ledger, usages
from qstudy.hardware.primitives import raw_result
from qstudy.hardware.reconciliation import listed_by, reconcile, wait_until_listed

POLL_SECONDS = 30
MAX_FAILED_POLLS = 20  # in a row, for one job
_ADVICE = {"code 6073": " Lower rows_per_job.", "maximum execution": " Raise budget_seconds."}


class _JobFailed(QStudyError):
    """For good: there will be no result."""


def collect(name: str, tags: Sequence[str], ledger: Ledger) -> None:
    """Failures are reported together, once every other job's result is saved."""
    waiting = {tag: ledger.entry(tag) for tag in tags if not ledger.has_result(tag)}
    for tag, entry in waiting.items():
        if "job_id" not in entry:
            raise QStudyError(f"the record of {tag} is gone; `-R submit_jobs` looks the job up")
    failures: list[str] = []
    for instance, own in _by_instance(waiting.values()).items():
        try:
            with connected(instance) as service:
                if found := _wait_for(service, ledger, own):
                    raise QStudyError(_report(name, found))  # here, where tokens are removed
        except QStudyError as error:
            failures.append(str(error))
    if not failures:
        for entry in waiting.values():
            wait_until_listed(entry)
    if waiting:  # time has passed, in which IBM may have listed a copy of any job
        _look_up(ledger.submissions(name), ledger)
    else:
        catch_up(name, ledger)
    if failures:
        raise QStudyError("\n".join(failures))


def catch_up(name: str, ledger: Ledger) -> None:
    """Ask IBM once for what the study's entries lack: an id, a result, copies or usage. If that
    fails, nothing is lost: what is not settled counts at its cap."""
    _look_up([entry for entry in ledger.submissions(name) if _is_incomplete(entry, ledger)], ledger)


def _look_up(entries: Iterable[Entry], ledger: Ledger) -> None:
    for instance, tags in _by_instance(entries).items():
        try:
            with connected(instance) as service:
                for tag in tags:
                    _catch_up_on(service, ledger, tag)
        except QStudyError as error:
            log.info("The record of %s stays incomplete for now: %s", ", ".join(tags), error)


def is_usage_pending(name: str, ledger: Ledger) -> bool:
    known = (entry for entry in ledger.submissions(name) if entry.get("status") != "UNKNOWN")
    return any(None in usages(entry).values() for entry in known)


def _is_incomplete(entry: Entry, ledger: Ledger) -> bool:
    if not (seconds := usages(entry)):
        return False
    has_failed = entry.get("status") in ("ERROR", "CANCELLED", "UNKNOWN")
    lacks_result = not has_failed and not ledger.has_result(entry["tag"])
    return lacks_result or None in seconds.values() or entry.get("searched", 0) < listed_by(entry)


def _by_instance(entries: Iterable[Entry]) -> dict[str, list[str]]:
    tags = defaultdict(list)
    for entry in entries:
        tags[entry["instance"]].append(entry["tag"])
    return tags


def _catch_up_on(service: QiskitRuntimeService, ledger: Ledger, tag: str) -> None:
    try:
        if "job_id" not in ledger.entry(tag):
            reconcile(service, ledger, tag)
        if "job_id" in ledger.entry(tag):
            _poll(service, ledger, tag)
    except Exception as error:
        log.debug("While catching up on %s: %s", tag, error)


def _wait_for(service: QiskitRuntimeService, ledger: Ledger, tags: list[str]) -> list[Exception]:
    """Each job is polled in turn, so that none holds up another's result."""
    waiting, failed_polls, failures = list(tags), Counter[str](), list[Exception]()
    while True:
        for tag in list(waiting):
            try:
                _poll(service, ledger, tag)
                failed_polls[tag] = 0
            except _JobFailed as failure:
                failures.append(failure)
                waiting.remove(tag)
            except Exception as error:
                failed_polls[tag] += 1
                problem = f"Job {ledger.entry(tag)['job_id']} could not be read: {error}."
                log.debug("%s", problem)
                if is_refusal(error) or failed_polls[tag] >= MAX_FAILED_POLLS:
                    failures.append(QStudyError(f"{problem} Run the study again to retry."))
                    waiting.remove(tag)
        waiting = [tag for tag in waiting if not ledger.has_result(tag)]
        if not waiting:
            return failures
        time.sleep(POLL_SECONDS)


def _poll(service: QiskitRuntimeService, ledger: Ledger, tag: str) -> None:
    """The result comes first; copies and usage can wait for a later run."""
    job_id, failure = ledger.entry(tag)["job_id"], None
    try:
        if not ledger.has_result(tag):
            failure = _save_if_done(service, ledger, tag)
    except Exception:
        _try_to_reconcile(service, ledger, tag)
        raise
    _try_to_reconcile(service, ledger, tag)
    if failure and ledger.entry(tag)["job_id"] == job_id:  # or else a copy has taken its place
        raise _JobFailed(f"Job {job_id} {failure}")


def _try_to_reconcile(service: QiskitRuntimeService, ledger: Ledger, tag: str) -> None:
    try:
        reconcile(service, ledger, tag)
    except Exception as error:
        log.debug("While looking for the copies and usage of %s: %s", tag, error)


def _save_if_done(service: QiskitRuntimeService, ledger: Ledger, tag: str) -> str | None:
    """Returns what went wrong, if the job has ended without a result."""
    entry = ledger.entry(tag)
    try:
        job = service.job(entry["job_id"])
    except RuntimeJobNotFound:
        if time.time() < listed_by(entry):
            return None
        ledger.update(tag, status="UNKNOWN")
        return "is not known to this account."
    status = job.status()
    if status == "DONE":
        ledger.save(tag, "result", raw_result(job))
    if status != entry.get("status"):
        ledger.update(tag, status=status)
        if status not in job.JOB_FINAL_STATES:
            log.info("Job %s is %s. It is safe to stop and come back", job.job_id(), status.lower())
    if status == "CANCELLED":
        return "was cancelled."
    return _reason(job) if status == "ERROR" else None


def _reason(job: RuntimeJobV2) -> str:
    reason = job.error_message()
    advice = [text for sign, text in _ADVICE.items() if sign in reason]
    return f"failed: {' '.join(reason.split())[:500]}.{''.join(advice)}"


def _report(name: str, failures: Sequence[Exception]) -> str:
    text = " ".join(map(str, failures))
    if any(isinstance(failure, _JobFailed) for failure in failures):
        text += (
            " Nothing is sent again unasked: to pay for a job once more, add its id to "
            f"studies.{name}.resubmit"
        )
    return text
