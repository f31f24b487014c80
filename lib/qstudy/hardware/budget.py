"""What jobs cost, and whether a study may pay for them."""

import math
from collections.abc import Iterable, Mapping, Sequence

from qstudy.config.hardware import SECONDS_PER_EXECUTION, SECONDS_PER_JOB, Hardware
from qstudy.core.wording import counted
from qstudy.errors import QStudyError
from qstudy.hardware.ledger import Entry, usages
from qstudy.hardware.workload import Workload, repeats

MAX_JOB_SECONDS = 3 * 3600
SECONDS_PER_RESOURCE_UNIT = 60  # as in the example in IBM's guide, which promises no fixed rate


def estimate(work: Workload, study: Hardware) -> float:
    circuits = len(work.readout.bases) * len(work.inputs) * repeats(study)
    if study.primitive == "estimator" and study.resilience_level > 0:
        circuits += 1  # to calibrate the read-out
    return SECONDS_PER_JOB + SECONDS_PER_EXECUTION * circuits * study.shots


def committed(entries: Iterable[Entry]) -> float:
    """A job or copy that may have been sent counts at its cap, until IBM has settled its usage."""
    return sum(
        entry["cap_seconds"] if seconds is None else seconds
        for entry in entries
        for seconds in usages(entry).values()
    )


def require_permission(study: Hardware, name: str, seconds: float) -> None:
    if not study.spend or not study.budget_seconds:
        raise QStudyError(
            f"this would take about {seconds:.0f} QPU seconds on {study.backend}. To allow that, "
            f"set spend: true and budget_seconds under studies.{name}"
        )


def next_cap(study: Hardware, name: str, estimates: Sequence[float], spent: float) -> int:
    """The limit, which IBM enforces, of the first of these jobs: its share of what is left."""
    left, wanted = study.budget_seconds - spent, [*map(math.ceil, estimates)]
    if sum(wanted) > left:
        raise QStudyError(
            f"this would take about {sum(wanted)} QPU seconds, but of "
            f"studies.{name}.budget_seconds, {study.budget_seconds:g}, only {max(left, 0):g} are "
            f"left. {counted(len(wanted), 'job')} not sent"
        )
    return min(MAX_JOB_SECONDS, int(left * wanted[0] / sum(wanted)))


def require_quota(usage: Mapping[str, float], seconds: float) -> None:
    """`usage` is the instance's. The client would only warn, and the jobs would wait."""
    left = 0 if usage.get("usage_limit_reached") else usage.get("usage_remaining_seconds")
    if left is not None and left < seconds:
        raise QStudyError(
            f"the instance has {left:g} QPU seconds of its quota left, and this would take about "
            f"{seconds:.0f}. Nothing was sent"
        )
    units, wanted = usage.get("usage_remaining_ru", math.inf), seconds / SECONDS_PER_RESOURCE_UNIT
    if left is None and units < wanted:
        raise QStudyError(
            f"the instance has {units:.3g} resource units of its quota left, and this would take "
            f"about {wanted:.3g}, at one for each QPU minute. Nothing was sent"
        )
