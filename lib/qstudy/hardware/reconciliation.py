"""Brings a ledger entry in line with the jobs that IBM holds under its tag."""

import time
from contextlib import suppress

from qiskit_ibm_runtime import QiskitRuntimeService, RuntimeJobV2
from qiskit_ibm_runtime.exceptions import IBMError, RuntimeInvalidStateError, RuntimeJobNotFound

from qstudy.core.progress import log
from qstudy.hardware.account import is_refusal
from qstudy.hardware.ledger import Entry, Ledger, may_be_sent, usages

LISTING_DELAY_SECONDS = 60  # allowed for a job that was just sent to show up in a search
_MOST_COPIES = 50


def listed_by(entry: Entry) -> float:
    """The time by which a search should find all that was sent for this entry."""
    return entry.get("intended", 0) + LISTING_DELAY_SECONDS


def wait_until_listed(entry: Entry) -> None:
    if (wait := listed_by(entry) - time.time()) > 0:
        log.info("Waiting %.0f s, in case IBM does not yet list a job that was just sent", wait)
        time.sleep(wait)


def search(service: QiskitRuntimeService, tag: str, instance: str) -> list[RuntimeJobV2]:
    return service.jobs(_MOST_COPIES, job_tags=[tag], instance=instance)


def reconcile(service: QiskitRuntimeService, ledger: Ledger, tag: str) -> None:
    """Record every job that has this tag, with its usage, and cancel all but one. An intent that
    IBM does not have is released, so that it no longer counts against the budget."""
    entry = ledger.entry(tag)
    if "job_id" not in entry and may_be_sent(entry):
        wait_until_listed(entry)
    searched = time.time()
    try:
        jobs = {job.job_id(): job for job in search(service, tag, entry["instance"])}
    except IBMError as error:
        if not is_refusal(error):
            raise
        log.info("The instance of %s can no longer be searched: %s", tag, error)
        if "job_id" not in entry and entry.get("is_refused"):
            ledger.update(tag, is_released=True)
        return
    if "job_id" in entry:
        for job_id in usages(entry).keys() - jobs.keys():
            with suppress(RuntimeJobNotFound):  # it goes on counting at its cap
                jobs[job_id] = service.job(job_id)
    if jobs:
        _keep_one(jobs, ledger, tag)
        _record_usage(jobs, ledger, tag)
    elif "job_id" not in entry:
        ledger.update(tag, is_released=True)
    ledger.update(tag, searched=searched)


def _keep_one(jobs: dict[str, RuntimeJobV2], ledger: Ledger, tag: str) -> None:
    entry = ledger.entry(tag)
    before = entry.get("job_id")

    def rank(job_id: str) -> tuple[bool, ...]:
        status = jobs[job_id].status()
        is_final = status in RuntimeJobV2.JOB_FINAL_STATES
        return status != "DONE", job_id != before, is_final, status != "RUNNING"

    kept = before if before and ledger.has_result(tag) else min(jobs, key=rank)
    copies: dict[str, float | None] = dict.fromkeys(jobs)
    if before:
        copies |= usages(entry)
    seconds = copies.pop(kept)
    ledger.update(tag, job_id=kept, usage_seconds=seconds, copies=copies, is_released=False)
    if kept != before:
        ledger.update(tag, status=None)
        log.info("Found job %s, which was sent before", kept)
    for job_id, job in jobs.items():
        if job_id != kept and not job.in_final_state():
            log.info("Cancelling job %s, a copy of %s", job_id, kept)
            with suppress(RuntimeInvalidStateError):  # it has just ended
                job.cancel()


def _record_usage(jobs: dict[str, RuntimeJobV2], ledger: Ledger, tag: str) -> None:
    entry = ledger.entry(tag)
    known = usages(entry)
    for job_id, job in jobs.items():
        if known[job_id] is None and job.in_final_state():
            known[job_id] = _settled_seconds(job)
    ledger.update(tag, usage_seconds=known.pop(entry["job_id"]), copies=known)


def _settled_seconds(job: RuntimeJobV2) -> float | None:
    try:
        usage = job.metrics().get("usage") or {}  # job.usage() gives 0 while it is pending
    except IBMError as error:
        log.info("IBM did not give the usage of job %s: %s", job.job_id(), error)
        return None
    if usage.get("status", "pending") == "pending":
        return None
    if (seconds := usage.get("qpu_charge_time_seconds")) is not None:
        return seconds
    # IBM means to drop that field. The metric behind a QPU job's resource units is its seconds.
    details = usage.get("details")
    return sum(detail["metric"]["value"] for detail in details) if details else None
