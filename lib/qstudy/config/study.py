"""What every kind of study has: a sweep over models, sizes and seeds."""

from collections.abc import Iterable
from itertools import product
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field

from qstudy.config.base import ONE_OR_MORE, Count, Section
from qstudy.core.limits import MAX_LAYERS, MAX_WIDTH

Qubits = Annotated[Count, Field(le=MAX_WIDTH)]
Layers = Annotated[Count, Field(le=MAX_LAYERS)]
Seed = Annotated[int, Field(strict=True, ge=0, lt=2**32)]

VARIANT_PATTERN = "(?:_[a-z]+_(?:un)?whitened)?"


def variant_name(scaling: str, whiten: bool) -> str:
    """The end of a folder's name, in a study that sweeps the features."""
    return f"_{scaling}_{'whitened' if whiten else 'unwhitened'}"


def variant_settings(variant: str) -> dict[str, Any]:
    if not variant:
        return {}
    _, scaling, whitened = variant.split("_")
    return {"scaling": scaling, "whiten": whitened == "whitened"}


class Run(NamedTuple):
    model: str
    qubits: int
    layers: int
    seed: int
    variant: str = ""

    @classmethod
    def of(cls, wildcards: Any) -> Self:
        sizes = int(wildcards.qubits), int(wildcards.layers), int(wildcards.seed)
        return cls(wildcards.model, *sizes, wildcards.variant)

    @property
    def columns(self) -> dict[str, Any]:
        """What tells this run apart in a table."""
        sizes = {"qubits": self.qubits, "layers": self.layers}
        return {"model": self.model, "seed": self.seed, **sizes, **variant_settings(self.variant)}

    def __str__(self) -> str:
        variant = self.variant.replace("_", ", ")
        return (
            f"{self.model} ({self.qubits} qubits, {self.layers} layers{variant}, seed {self.seed})"
        )


class Study(Section):
    """Keys of classify, metrics and trainability studies: each model, size and seed is a run."""

    qubits: Annotated[list[Qubits], *ONE_OR_MORE] = Field([8], description="One width or a list.")
    layers: Annotated[list[Layers], *ONE_OR_MORE] = Field([2], description="One depth or a list.")
    seeds: Annotated[list[Seed], *ONE_OR_MORE] = Field(
        [1, 2, 3], description="A seed fixes everything that is random in a run."
    )
    quickstart: bool = Field(False, description="Make this study part of the default target.")

    @property
    def compared(self) -> list[str]:
        """The names of the models that it lists."""
        raise NotImplementedError

    @property
    def variants(self) -> list[str]:
        return [""]

    @property
    def runs_per_model(self) -> int:
        return len(self.qubits) * len(self.layers) * len(self.seeds) * len(self.variants)

    def runs_of(self, models: Iterable[str]) -> list[Run]:
        sweep = product(models, self.qubits, self.layers, self.seeds, self.variants)
        return [Run(*run) for run in sweep]
