"""The control that asks whether the circuit helps at all."""

from qstudy.models.network_learner import NetworkLearner


class NoCircuit(NetworkLearner):
    label, description = "No circuit", "the same model without its circuit"


LEARNER = NoCircuit
