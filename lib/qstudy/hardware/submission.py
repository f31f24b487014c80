"""Sends a study's jobs to IBM, each at most once and all within its budget."""

import time
from collections.abc import Mapping
from contextlib import suppress

from qiskit_ibm_runtime import IBMBackend, QiskitRuntimeService
from qiskit_ibm_runtime.exceptions import IBMError

from qstudy.config.hardware import Hardware
from qstudy.core.progress import log
from qstudy.errors import QStudyError
from qstudy.hardware import budget
from qstudy.hardware.account import (
    connected,
    http_status,
    is_refusal,
    real_backend,
    stop_repeating_submissions,
)
from qstudy.hardware.ledger import Ledger, may_be_sent
from qstudy.hardware.preparation import prepare
from qstudy.hardware.primitives import start
from qstudy.hardware.programs import Program
from qstudy.hardware.reconciliation import reconcile, search
from qstudy.hardware.workload import Workload

JOBS_PER_MINUTE = 5  # IBM's limit, for each token
MAX_TRIES = 6  # of one submission, a minute apart


def send(name: str, study: Hardware, works: Mapping[str, Workload], ledger: Ledger) -> None:
    """`works` are by tag. The caller has checked that the study may spend."""
    with connected(study.instance) as service:
        _Submission(name, study, ledger, service).send(works)


class _Submission:
    def __init__(
        self, name: str, study: Hardware, ledger: Ledger, service: QiskitRuntimeService
    ) -> None:
        self._name, self._study, self._ledger, self._service = name, study, ledger, service
        self._unsearchable: dict[str, IBMError] = {}

    def send(self, works: Mapping[str, Workload]) -> None:
        name, study, ledger, service = self._name, self._study, self._ledger, self._service
        entries = [*ledger.submissions(name), *map(ledger.entry, works)]
        for tag in dict.fromkeys(entry["tag"] for entry in entries if "cap_seconds" in entry):
            reconcile(service, ledger, tag)
        works = {tag: work for tag, work in works.items() if not self._is_at_ibm(tag, work)}
        if not works:
            return
        estimates = [budget.estimate(work, study) for work in works.values()]
        self._next_cap(estimates)
        wires = max(work.circuit.wire_count for work in works.values())
        backend = real_backend(service, study.backend, wires)
        instance = service.active_instance()
        if error := self._unsearchable.get(instance):
            raise QStudyError(
                f"the instance does not list its jobs, so a job could be paid for twice: {error}. "
                "Nothing was sent"
            )
        budget.require_quota(service.usage(), sum(estimates))
        programs = {tag: prepare(name, study, tag, w, backend, ledger) for tag, w in works.items()}
        stop_repeating_submissions(backend)
        for number, (tag, program) in enumerate(programs.items()):
            self._send_one(tag, program, backend, instance, estimates[number:])

    def _next_cap(self, estimates: list[float]) -> int:
        spent = budget.committed(self._ledger.submissions(self._name))
        return budget.next_cap(self._study, self._name, estimates, spent)

    def _is_at_ibm(self, tag: str, work: Workload) -> bool:
        """Every instance is searched, since the ledger may have been deleted."""
        entry = self._ledger.entry(tag)
        if "job_id" in entry:
            return True
        if may_be_sent(entry):
            raise QStudyError(
                f"job {tag} may have been sent, and its instance can no longer be searched. To "
                f"send it in any case, add that tag to studies.{self._name}.resubmit"
            )
        for instance in (own["crn"] for own in self._service.instances()):
            if instance in self._unsearchable:
                continue
            try:
                found = search(self._service, tag, instance)
            except IBMError as error:
                if not is_refusal(error):
                    raise
                self._unsearchable[instance] = error
                continue
            if found:
                prepare(self._name, self._study, tag, work, found[0].backend(), self._ledger)
                cap = budget.estimate(work, self._study)
                self._ledger.update(
                    tag,
                    is_rebuilt=True,
                    job_id=found[0].job_id(),
                    instance=instance,
                    cap_seconds=cap,
                )
                reconcile(self._service, self._ledger, tag)
                return True
        return False

    def _send_one(
        self, tag: str, program: Program, backend: IBMBackend, instance: str, estimates: list[float]
    ) -> None:
        """`estimates` are those of this job and of the ones after it."""
        ledger = self._ledger
        for tries in range(1, MAX_TRIES + 1):
            self._pace()
            cap = self._next_cap(estimates)
            intent = {"instance": instance, "cap_seconds": cap, "is_released": False}
            ledger.update(tag, intended=time.time(), is_refused=False, **intent)
            options = {"environment": {"job_tags": [tag]}, "max_execution_time": cap}
            try:
                job_id = start(program, backend, self._study, **options).job_id()
            except IBMError as error:
                ledger.update(tag, intended=time.time(), is_refused=is_refusal(error))
                if is_refusal(error):
                    raise QStudyError(f"IBM refused job {tag}: {error}") from None
                if tries == MAX_TRIES or http_status(error) is None:
                    raise
                log.info("IBM did not confirm job %s: %s", tag, error)
            else:
                ledger.update(tag, job_id=job_id, intended=time.time())
                log.info("Sent job %s to %s, capped at %d QPU seconds", job_id, backend.name, cap)
                with suppress(IBMError):  # collecting looks again
                    reconcile(self._service, ledger, tag)
                return
            reconcile(self._service, ledger, tag)  # its wait also outlasts a 429
            if "job_id" in (entry := ledger.entry(tag)):
                return
            if may_be_sent(entry):
                raise QStudyError(f"job {tag} may have been sent, and IBM does not list its jobs")

    def _pace(self) -> None:
        times = sorted(entry["intended"] for entry in self._ledger.entries() if "intended" in entry)
        if (
            len(times) >= JOBS_PER_MINUTE
            and (wait := times[-JOBS_PER_MINUTE] + 61 - time.time()) > 0
        ):
            log.info("Waiting %.0f s, since IBM takes %d jobs a minute", wait, JOBS_PER_MINUTE)
            time.sleep(wait)
