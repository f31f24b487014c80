"""How a model is trained."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from qstudy.config.base import Count, Section
from qstudy.config.starts import Start

Backend = Literal["qstudy", "default.qubit", "lightning.qubit"]
Precision = Literal["float32", "float64"]
Device = Literal["auto", "cpu", "cuda"]
CircuitOptimiser = Literal["adam", "spsa", "qng"]

PLAIN_STEP_RATE = 0.1  # for optimisers that do not scale each step as Adam does
SEARCHED_RATES = (0.01, 0.05, 0.2)
SMALL_START = 0.1  # the standard deviation of a small start


class Training(Section):
    """Training with Adam. Any key may be a list: each model then tries every combination, and only
    the one with its best validation score is tested."""

    epochs: Count = Field(60, description="The most passes over the training rows.")
    patience: Count = Field(20, description="Stop after this many epochs without a better one.")
    epoch_steps: Count | None = Field(
        None,
        description="An epoch is so many batches, drawn with replacement, and not one pass over "
        "the rows.",
    )
    convergence: Annotated[Count, Field(ge=2, le=100_000)] | None = Field(
        None,
        description="Stop when the mean batch loss of the latest so many steps is within half a "
        "standard error of that of the same number before, and keep the last weights. It takes "
        "the place of `patience`. A setting that does not converge is chosen only if none does.",
    )
    monitor: str = Field(
        "score",
        description="What picks the epoch, on the validation rows: the study's `score`, the "
        "`loss`, or another score by its name.",
    )
    loss: Literal["cross_entropy", "squared_error", "hinge"] | None = Field(
        None,
        description="By default `cross_entropy` for classes and `squared_error` for regression. "
        "For classes, `squared_error` and `hinge` take +1 and -1 as targets.",
    )
    batch_size: Count = Field(32, description="Rows per step.")
    learning_rate: float = Field(
        0.05,
        gt=0,
        description="For classical weights. Where it is not given, a model without a joint front "
        "end tries 0.01, 0.05 and 0.2.",
    )
    circuit_learning_rate: float | None = Field(
        0.01, gt=0, description="For the circuit's weights; `null` gives them `learning_rate`."
    )
    circuit_optimiser: CircuitOptimiser = Field(
        "adam",
        description="For the circuit's weights: Adam, [SPSA or the quantum natural gradient]"
        f"(noise.md#optimisers). With those, the default rate is {PLAIN_STEP_RATE}.",
    )
    front_end_learning_rate: float | None = Field(
        None,
        gt=0,
        description="For a joint front end. By default 0.001, and less in proportion for images "
        "past 32 x 32 pixels, which that rate drives into the flat ends of the tanh.",
    )
    plateau: Count | None = Field(
        None, description="Halve all rates after this many epochs without a gain of 0.01 %."
    )
    plateau_monitor: str = Field("score", description="What `plateau` watches, as for `monitor`.")
    weight_decay: float = Field(0, ge=0, description="Adam's L2 penalty, on all weights.")
    kernel_penalty: float = Field(
        0,
        ge=0,
        description="Adds this times the sum of the squared convolution kernels to the loss.",
    )
    dropout: float = Field(0, ge=0, lt=1, description="The share dropped before the last layer.")
    circuit_start: Start = Field(
        "normal",
        description="Circuit weights start `normal`, as N(0, 1); `uniform`, as U[0, 2 pi); `unit`, "
        f"as U[0, 1); `small`, as N(0, {SMALL_START}^2); `scaled`, as N(0, 1 / n^2) for a weight "
        "whose last axis has length n; at `zero` or `ones`; or at a number.",
    )


def without_circuit_keys(choices: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in choices.items() if not key.startswith("circuit_")}


class Pretraining(Training):
    """How a `pretrained` front end learns. It takes the keys of `training`, with these defaults."""

    epochs: Count = Field(20, description="As above.")
    patience: Count = Field(3, description="As above.")
    monitor: str = Field("loss", description="As above.")
    batch_size: Count = Field(64, description="As above.")
    learning_rate: float = Field(0.001, gt=0, description="For all its weights.")
    kernel_penalty: float = Field(0.001, ge=0, description="As above.")
    dropout: float = Field(0.3, ge=0, lt=1, description="After the convolutions.")
