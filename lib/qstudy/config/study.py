"""What the settings of every kind of study have."""

from typing import Annotated

from pydantic import Field

from qstudy.config.base import ONE_OR_MORE, Count, Section
from qstudy.core.limits import MAX_LAYERS, MAX_WIDTH

Qubits = Annotated[Count, Field(le=MAX_WIDTH)]
Layers = Annotated[Count, Field(le=MAX_LAYERS)]
Seed = Annotated[int, Field(strict=True, ge=0, lt=2**32)]


class StudySettings(Section):
    """Keys of every study."""

    kind: str
    quickstart: bool = Field(False, description="Make this study part of the default target.")
    labels: dict[str, str] = Field(
        {},
        description="What figures, tables and sentences call a model, by its name. These come "
        "before a circuit's or model's own `label`, and before those of the studies that a "
        "hardware or overview study reads.",
    )


class Sweep(StudySettings):
    """Keys of classify, regress, metrics and trainability studies: each model, size and seed is a
    run."""

    qubits: Annotated[list[Qubits], *ONE_OR_MORE] = Field([8], description="One width or a list.")
    layers: Annotated[list[Layers], *ONE_OR_MORE] = Field([2], description="One depth or a list.")
    seeds: Annotated[list[Seed], *ONE_OR_MORE] = Field(
        [1, 2, 3], description="A seed fixes everything that is random in a run."
    )
