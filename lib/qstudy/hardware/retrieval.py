"""Waits for jobs and keeps their raw results."""

import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from qiskit_ibm_runtime.api.exceptions import RequestsApiError
from qiskit_ibm_runtime.exceptions import IBMRuntimeError, RuntimeJobNotFound
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_exponential

from qstudy.core.progress import log
from qstudy.errors import QStudyError
from qstudy.hardware.account import connected
from qstudy.hardware.ledger import Ledger
from qstudy.hardware.primitives import raw_result

POLL_SECONDS = 30
_ADVICE = {"code 6073": " Lower rows_per_job.", "maximum execution": " Raise budget_seconds."}

_patiently = retry(
    retry=retry_if_exception(
        lambda error: (
            isinstance(error, RequestsApiError | IBMRuntimeError)
            and not isinstance(error, RuntimeJobNotFound)
        )
    ),
    stop=stop_after_attempt(8),
    wait=wait_exponential(5, 300),
    reraise=True,
)


def collect(name: str, tags: Iterable[str], ledger: Ledger) -> None:
    """Failures are reported together, once every other job's result is saved."""
    by_instance, failures = defaultdict(list), list[str]()
    for tag in tags:
        if "job_id" not in (entry := ledger.entry(tag)):
            raise QStudyError(f"the record of {tag} is gone; `-R submit_jobs` looks the job up")
        by_instance[entry["instance"]].append(tag)
    for instance, own in by_instance.items():
        with connected(instance) as service:
            failures += [failure for tag in own if (failure := _wait_for(service, ledger, tag))]
    if failures:
        raise QStudyError(
            f"{' '.join(failures)} Nothing is sent again unasked: to pay for a job once more, add "
            f"its id to studies.{name}.resubmit"
        )


@_patiently
def _wait_for(service: Any, ledger: Ledger, tag: str) -> str | None:
    job_id, shown = ledger.entry(tag)["job_id"], None
    try:
        job = service.job(job_id)
    except RuntimeJobNotFound:
        return f"Job {job_id} is not known to this account."
    while (status := job.status()) not in job.JOB_FINAL_STATES:
        if status != shown:
            log.info(
                "Job %s is %s. It is safe to stop and come back", job_id, (shown := status).lower()
            )
        time.sleep(POLL_SECONDS)
    ledger.update(tag, status=status)
    _note_usage_of(job, ledger, tag)
    if status == "DONE":
        ledger.save(tag, "result", raw_result(job))
        return None
    if status == "CANCELLED":
        return f"Job {job_id} was cancelled."
    reason = job.error_message()
    advice = [text for sign, text in _ADVICE.items() if sign in reason]
    return f"Job {job_id} failed: {' '.join(reason.split())[:500]}.{''.join(advice)}"


def note_usage(service: Any, ledger: Ledger, tags: Iterable[str]) -> None:
    for tag in tags:
        if "usage_seconds" not in (entry := ledger.entry(tag)):
            try:
                _note_usage_of(service.job(entry["job_id"]), ledger, tag)
            except RuntimeJobNotFound:
                continue  # it goes on counting at its cap


def _note_usage_of(job: Any, ledger: Ledger, tag: str) -> None:
    # Not job.usage(), whose 0 means either free or not yet settled.
    usage = job.metrics().get("usage", {})
    if usage.get("status", "pending") != "pending" and "qpu_charge_time_seconds" in usage:
        ledger.update(tag, usage_seconds=usage["qpu_charge_time_seconds"])
