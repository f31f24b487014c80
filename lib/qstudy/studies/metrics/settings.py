"""The settings of a study of `kind: metrics`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from qstudy.config.base import ONE_OR_MORE, Misplaced
from qstudy.config.metrics import Sampling
from qstudy.config.study import Sweep


class Metrics(Sampling, Sweep):
    """Measures circuits on random inputs and weights, with no data and no training."""

    kind: Literal["metrics"] = Field(description="The kind of study.")
    circuits: Annotated[list[str], *ONE_OR_MORE] = Field(
        description="Built-in circuits, and names under `circuits`."
    )

    @model_validator(mode="after")
    def _check_work(self) -> Self:
        if not self.taken:
            raise Misplaced("every metric is skipped", "skip")
        return self
