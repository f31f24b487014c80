"""A perceptron with one hidden layer."""

from qstudy.models.layers import Linear, ReLU
from qstudy.models.network_learner import NetworkLearner
from qstudy.training.network import Layer

HIDDEN_UNITS = 32


class Mlp(NetworkLearner):
    label = "MLP"
    description = f"one hidden layer of {HIDDEN_UNITS} with ReLU, on the circuit's features"

    def body(self, width: int) -> tuple[list[Layer], int]:
        return [Linear("hidden", width, HIDDEN_UNITS), ReLU()], HIDDEN_UNITS


LEARNER = Mlp
