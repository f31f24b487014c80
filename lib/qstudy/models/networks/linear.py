"""The head alone."""

from qstudy.models.network_learner import NetworkLearner


class LinearModel(NetworkLearner):
    label, description = "Linear", "a linear layer on the circuit's features"


LEARNER = LinearModel
