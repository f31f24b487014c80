"""A study of `kind: trainability`."""

from typing import Annotated, Literal

from pydantic import Field

from qstudy.config.base import ONE_OR_MORE, Count
from qstudy.config.choices import Choices, choices_of
from qstudy.config.metrics import Draws
from qstudy.config.splits import Features, Split
from qstudy.config.study import Sweep
from qstudy.core.limits import MAX_GRADIENT_ROWS


class Trainability(Sweep):
    """Measures the variance of gradients over random weights, with no training."""

    kind: Literal["trainability"] = Field(description="The kind of study.")
    circuits: Annotated[list[str], *ONE_OR_MORE] = Field(
        description="Built-in circuits, and names under `circuits`."
    )
    dataset: str = Field("digits", description="Its training rows give the real loss.")
    split: Split = Field(Split(), description="See below.")
    features: Annotated[Choices, choices_of(Features, ())] = Field(
        {}, validate_default=True, description="See below."
    )
    train_under: Annotated[list[str], *ONE_OR_MORE] = Field(
        ["exact"], description="The [conditions](noise.md) that gradients are taken under."
    )
    draws: Draws = Field(100, description="Random weights per run.")
    rows: Annotated[Count, Field(le=MAX_GRADIENT_ROWS)] = Field(
        10, description="Inputs behind each gradient."
    )
