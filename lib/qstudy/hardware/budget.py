"""What jobs cost, and whether a study may pay for them."""

import math
from collections.abc import Iterable, Sequence

from qstudy.config.hardware import Hardware
from qstudy.errors import QStudyError
from qstudy.hardware.ledger import Entry
from qstudy.hardware.workload import Workload, repeats

SECONDS_PER_JOB, SECONDS_PER_EXECUTION = 2, 0.35e-3  # IBM's rough rule
MAX_JOB_SECONDS = 3 * 3600


def estimate(work: Workload, study: Hardware) -> float:
    is_calibrated = study.primitive == "estimator" and study.resilience_level > 0
    circuits = len(work.readout.bases) * len(work.inputs) * repeats(study) + is_calibrated
    return SECONDS_PER_JOB + SECONDS_PER_EXECUTION * circuits * study.shots


def committed(entries: Iterable[Entry]) -> float:
    """A job that may have been sent counts at its cap, until IBM has settled what it used."""
    sent = (entry for entry in entries if "cap_seconds" in entry)
    return sum(
        entry["usage_seconds" if "usage_seconds" in entry else "cap_seconds"] for entry in sent
    )


def require_permission(study: Hardware, name: str, seconds: float) -> None:
    if not study.spend or not study.budget_seconds:
        raise QStudyError(
            f"this would take about {seconds:.0f} QPU seconds on {study.backend}. To allow that, "
            f"set spend: true and budget_seconds under studies.{name}"
        )


def caps(study: Hardware, name: str, estimates: Sequence[float], spent: float) -> list[int]:
    """Each job's limit, which IBM enforces: its share of what is left of the budget."""
    left, wanted = study.budget_seconds - spent, [*map(math.ceil, estimates)]
    if sum(wanted) > left:
        raise QStudyError(
            f"this would take about {sum(wanted)} QPU seconds, but of "
            f"studies.{name}.budget_seconds, {study.budget_seconds:g}, only {max(left, 0):g} are "
            "left. Nothing was sent"
        )
    return [min(MAX_JOB_SECONDS, int(left * own / sum(wanted))) for own in wanted]
