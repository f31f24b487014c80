"""A study of `kind: hardware`."""

from typing import Annotated, Literal

from pydantic import Field

from qstudy.config.base import AS_LIST, ONE_OR_MORE, Count, Section
from qstudy.config.study import Layers, Qubits, Seed, StudySettings
from qstudy.core.limits import MAX_SHOTS

SECONDS_PER_JOB, SECONDS_PER_EXECUTION = 2, 0.35e-3  # IBM's rough rule


def rehearsed_rows(wires: int) -> int:
    """Of each class, by default. Each wire more makes a row four times as slow to simulate."""
    return 20 if wires <= 8 else 10 if wires == 9 else 5


class Execution(Section):
    """What a device's results depend on, beside the circuit and its values."""

    backend: str = Field(
        "fake_fez",
        pattern=r"^[a-z][a-z0-9_]*$",
        description="A fake backend, which is simulated here with its noise model; a real device, "
        "such as `ibm_fez`; or `least_busy`.",
    )
    shots: Annotated[Count, Field(le=MAX_SHOTS)] = Field(4096, description="Per row and basis.")
    primitive: Literal["sampler", "estimator"] = Field(
        "sampler", description="The sampler's results are not mitigated."
    )
    resilience_level: Literal[0, 1, 2] = Field(
        1,
        description="The estimator's: none, read-out mitigation, or zero-noise extrapolation too.",
    )
    optimization_level: Literal[0, 1, 2, 3] = Field(1, description="The transpiler's.")

    @property
    def is_simulated(self) -> bool:
        return self.backend.startswith("fake_")


class Hardware(Execution, StudySettings):
    """Evaluates trained circuits on an IBM device, beside the exact simulation."""

    kind: Literal["hardware"] = Field(description="The kind of study.")
    study: str = Field(description="The classify or regress study that trains them.")
    models: Annotated[list[str], *ONE_OR_MORE] | None = Field(
        None, description="By default, all its circuits."
    )
    qubits: Annotated[list[Qubits], *ONE_OR_MORE] | None = Field(
        None, description="By default, all."
    )
    layers: Annotated[list[Layers], *ONE_OR_MORE] | None = Field(
        None, description="By default, all."
    )
    seeds: Annotated[list[Seed], *ONE_OR_MORE] | None = Field(
        None, description="By default, its first."
    )
    rows_per_class: Count = Field(
        5,
        description="Test rows to draw from each class or, in a regression, from each quarter of "
        "the sorted targets. By default a rehearsal with the sampler draws 20 if its widest "
        "circuit has up to 8 wires, and 10 if it has 9.",
    )
    rows_per_job: Count = Field(100, description="More rows of one model make several jobs.")
    spend: Annotated[bool, Field(strict=True)] = Field(
        False, description="Allow jobs on a real device."
    )
    budget_seconds: float = Field(
        0, ge=0, description="QPU seconds for all the jobs that this study ever submits."
    )
    instance: str | None = Field(
        None,
        description="A name or CRN. By default the account's own, or else one on the open plan.",
    )
    resubmit: Annotated[list[str], AS_LIST] = Field(
        [],
        description="The ids of jobs to pay for once more: one that failed, or those of a model "
        "that has been retrained.",
    )

    @property
    def execution(self) -> dict[str, object]:
        unused = {"resilience_level"} if self.primitive == "sampler" else set()
        return self.model_dump(include=Execution.model_fields.keys() - unused)

    @property
    def draws_by_width(self) -> bool:
        """Whether `rehearsed_rows` takes the place of `rows_per_class`."""
        is_quick = self.is_simulated and self.primitive == "sampler"
        return is_quick and "rows_per_class" not in self.model_fields_set
