"""Sends a study's jobs, each at most once."""

import time
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from itertools import count
from typing import Any

from qstudy.config.hardware import Hardware
from qstudy.core.progress import log
from qstudy.errors import QStudyError
from qstudy.hardware import budget
from qstudy.hardware.account import connected, real_backend
from qstudy.hardware.ledger import Ledger
from qstudy.hardware.primitives import start
from qstudy.hardware.programs import Program, describe, transpile
from qstudy.hardware.rehearsal import fake_backend, rehearse
from qstudy.hardware.retrieval import note_usage
from qstudy.hardware.verification import verify
from qstudy.hardware.workload import Workload

LISTING_DELAY_SECONDS = 60  # allowed for a job that was just sent to show up in a search
PACKAGES = ("qiskit", "qiskit-ibm-runtime", "qiskit-aer")


def submit(
    name: str, study: Hardware, runs: Mapping[str, Sequence[Workload]], ledger: Ledger
) -> dict[str, list[str]]:
    """The tags of each run's jobs. A rehearsal has its results when this returns."""
    tags = {run: [_tag(work, study, ledger) for work in own] for run, own in runs.items()}
    works = {tag: work for run in runs for tag, work in zip(tags[run], runs[run], strict=True)}
    submission = _Submission(name, study, ledger)
    if study.is_simulated:
        submission.rehearse(works)
    elif waiting := {tag: w for tag, w in works.items() if "job_id" not in ledger.entry(tag)}:
        submission.send(waiting)
    return tags


def _tag(work: Workload, study: Hardware, ledger: Ledger) -> str:
    prefix = "simulated" if study.is_simulated else "qstudy"
    tags = (f"{prefix}-{work.key(study)}-{attempt}" for attempt in count(1))
    return next(tag for tag in tags if ledger.entry(tag).get("job_id") not in study.resubmit)


class _Submission:
    def __init__(self, name: str, study: Hardware, ledger: Ledger) -> None:
        self._name, self._study, self._ledger = name, study, ledger

    def rehearse(self, works: Mapping[str, Workload]) -> None:
        self._announce(works)
        backend = fake_backend(self._study.backend)
        for number, (tag, work) in enumerate(works.items(), 1):
            log.info("Simulating %s: job %d of %d", backend.name, number, len(works))
            program = self._prepare(tag, work, backend)
            seed = int(work.key(self._study)[:7], 16)
            self._ledger.save(tag, "result", rehearse(program, backend, self._study, seed))

    def send(self, works: Mapping[str, Workload]) -> None:
        study, ledger = self._study, self._ledger
        budget.require_permission(study, self._name, self._announce(works))
        with connected(study.instance) as service:
            works = {tag: w for tag, w in works.items() if not self._reattach(service, tag, w)}
            if not works:
                return
            note_usage(service, ledger, [e["tag"] for e in self._entries() if "job_id" in e])
            estimates = [budget.estimate(work, study) for work in works.values()]
            others = [entry for entry in self._entries() if entry["tag"] not in works]
            caps = budget.caps(study, self._name, estimates, budget.committed(others))
            wires = max(work.circuit.wire_count for work in works.values())
            backend = real_backend(service, study.backend, wires)
            _require_quota(service.usage(), sum(estimates))
            programs = {tag: self._prepare(tag, work, backend) for tag, work in works.items()}
            for (tag, program), cap in zip(programs.items(), caps, strict=True):
                instance = service.active_instance()
                ledger.update(tag, intended=time.time(), instance=instance, cap_seconds=cap)
                options = {"environment": {"job_tags": [tag]}, "max_execution_time": cap}
                job = start(program, backend, study, **options)
                ledger.update(tag, job_id=job.job_id())
                log.info(
                    "Sent job %s to %s, capped at %d QPU seconds", job.job_id(), backend.name, cap
                )
                _cancel_copies(service.jobs(job_tags=[tag], instance=instance), job)

    def _entries(self) -> list[dict[str, Any]]:
        return [entry for entry in self._ledger.entries() if entry["study"] == self._name]

    def _announce(self, works: Mapping[str, Workload]) -> float:
        seconds = sum(budget.estimate(work, self._study) for work in works.values())
        where = (
            "a real device; this rehearsal is free"
            if self._study.is_simulated
            else self._study.backend
        )
        log.info(
            "%s: %d jobs, about %.0f QPU seconds on %s", self._name, len(works), seconds, where
        )
        return seconds

    def _prepare(self, tag: str, work: Workload, backend: Any) -> Program:
        program = transpile(work, backend, self._study)
        difference = verify(program, work)
        self._ledger.save(tag, "values", {"values": program.values})
        self._ledger.update(
            tag,
            study=self._name,
            execution=self._study.execution,
            rows=len(work.inputs),
            estimate_seconds=budget.estimate(work, self._study),
            proof_difference=difference,
            versions={package: version(package) for package in PACKAGES},
            **describe(program, work, backend),
        )
        return program

    def _reattach(self, service: Any, tag: str, work: Workload) -> bool:
        """Look for the job by its tag: a crash may have come before its id was written, or the
        ledger may have been deleted."""
        entry = self._ledger.entry(tag)
        if (wait := entry.get("intended", 0) + LISTING_DELAY_SECONDS - time.time()) > 0:
            log.info("Waiting %.0f s, in case IBM does not yet list a job that was just sent", wait)
            time.sleep(wait)
        instances = [entry["instance"]] if "instance" in entry else _instances(service)
        found = [job for one in instances for job in service.jobs(job_tags=[tag], instance=one)]
        if not found:
            return False
        job = min(found, key=lambda job: (job.status() != "DONE", job.in_final_state()))
        if "intended" not in entry:
            self._prepare(tag, work, job.backend())
            self._ledger.update(
                tag, is_rebuilt=True, cap_seconds=budget.estimate(work, self._study)
            )
        self._ledger.update(tag, job_id=job.job_id(), instance=job.instance)
        log.info("Found job %s, which was sent before", job.job_id())
        _cancel_copies(found, job)
        return True


def _instances(service: Any) -> list[str]:
    return [instance["crn"] for instance in service.instances()]


def _require_quota(usage: Mapping[str, Any], seconds: float) -> None:
    """The client would only warn, and the jobs would wait."""
    left = 0 if usage.get("usage_limit_reached") else usage.get("usage_remaining_seconds", seconds)
    if left < seconds:
        raise QStudyError(
            f"the instance has {left:g} QPU seconds of its quota left, and this would take about "
            f"{seconds:.0f}. Nothing was sent"
        )


def _cancel_copies(jobs: Sequence[Any], kept: Any) -> None:
    """The client repeats a submission after a 5xx reply, even if the first one went through."""
    for job in jobs:
        if job.job_id() != kept.job_id() and not job.in_final_state():
            log.info("Cancelling job %s, a copy of %s", job.job_id(), kept.job_id())
            job.cancel()
