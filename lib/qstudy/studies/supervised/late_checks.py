"""What is left to check of a study once its data are read and its circuits are traced."""

from qstudy.config.base import Section
from qstudy.config.splits import Split


class Draw(Section):
    """One split of a data set, with the most training rows that the study takes."""

    dataset: str
    split: Split
    seed: int
    fold: int | None
    inner_folds: int | None


class CircuitUse(Section):
    name: str
    dataset: str
    started: list[str]  # the weights that have a start of their own
    head: str | None  # if it needs a certain number of measurements


class LateChecks(Section):
    draws: list[Draw]
    circuits: list[CircuitUse]
    kernels: list[str]  # the models that hold a Gram matrix
