"""A study of `kind: hardware`."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from qstudy.config.base import AS_LIST, ONE_OR_MORE, Count, Section
from qstudy.config.study import Layers, Qubits, Seed, StudySettings
from qstudy.core.limits import MAX_SHOTS

REHEARSED_ROWS = 20

SECONDS_PER_JOB, SECONDS_PER_EXECUTION = 2, 0.35e-3  # IBM's rough rule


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
        f"the sorted targets. A rehearsal with the sampler draws {REHEARSED_ROWS} by default.",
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

    @model_validator(mode="before")
    @classmethod
    def _rehearse_more_rows(cls, given: object) -> object:
        """The estimator's mitigation takes seconds a row to simulate, so it keeps the default."""
        if not isinstance(given, dict):
            return given
        is_free = str(given.get("backend", "fake_")).startswith("fake_")
        if is_free and given.get("primitive") != "estimator":
            return {"rows_per_class": REHEARSED_ROWS} | given
        return given

    @property
    def compared(self) -> list[str]:
        return self.models or []

    @property
    def execution(self) -> dict[str, object]:
        unused = {"resilience_level"} if self.primitive == "sampler" else set()
        return self.model_dump(include=Execution.model_fields.keys() - unused)
