"""The control that asks whether a quantum kernel does better than the usual classical one."""

from qstudy.config.choices import combinations
from qstudy.config.own_models import RBF_GRID
from qstudy.models.blueprint import Blueprint, Setup
from qstudy.models.kernels.kernel import Kernel
from qstudy.models.kernels.learner import KernelLearner
from qstudy.training.learner import Settings
from qstudy.training.rows import Rows


class Rbf(KernelLearner):
    label = "RBF kernel"
    description = "a support vector machine on the circuit's features, with tuned C and gamma"

    def __init__(self, blueprint: Blueprint, setup: Setup) -> None:
        super().__init__(blueprint, setup)
        self.kernel = Kernel(blueprint.width)

    def candidates(self, rows: Rows) -> list[Settings]:
        return combinations(RBF_GRID)


LEARNER = Rbf
