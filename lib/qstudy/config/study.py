"""What every kind of study has: a sweep over models, sizes and seeds."""

from itertools import product
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator

from qstudy.config.base import ONE_OR_MORE, Count, Section
from qstudy.limits import MAX_LAYERS, MAX_RUNS, MAX_WIRES

Qubits = Annotated[Count, Field(le=MAX_WIRES)]
Layers = Annotated[Count, Field(le=MAX_LAYERS)]
Seed = Annotated[int, Field(strict=True, ge=0, lt=2**32)]


class Run(NamedTuple):
    model: str
    qubits: int
    layers: int
    seed: int

    @classmethod
    def of(cls, wildcards: Any) -> Self:
        return cls(
            wildcards.model, int(wildcards.qubits), int(wildcards.layers), int(wildcards.seed)
        )


class Study(Section):
    """Keys of every study. It runs each model at each size with each seed."""

    qubits: Annotated[list[Qubits], *ONE_OR_MORE] = Field([8], description="One width or a list.")
    layers: Annotated[list[Layers], *ONE_OR_MORE] = Field([2], description="One depth or a list.")
    seeds: Annotated[list[Seed], *ONE_OR_MORE] = Field(
        [1, 2, 3], description="A seed fixes everything that is random in a run."
    )
    quickstart: bool = Field(False, description="Make this study part of the default target.")

    @property
    def compared(self) -> list[str]:
        """The names of its models."""
        raise NotImplementedError

    @property
    def runs(self) -> list[Run]:
        return [Run(*run) for run in product(self.compared, self.qubits, self.layers, self.seeds)]

    @model_validator(mode="after")
    def _limit_runs(self) -> Self:
        count = len(self.compared) * len(self.qubits) * len(self.layers) * len(self.seeds)
        if count > MAX_RUNS:
            raise ValueError(f"this is {count:,} runs; the limit is {MAX_RUNS:,} per study")
        return self
