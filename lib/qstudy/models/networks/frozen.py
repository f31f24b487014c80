"""The control that asks whether training the circuit helps."""

from qstudy.models.networks.circuit import Variational


class Frozen(Variational):
    label, description = "Frozen", "the circuit, fixed at the weights that it starts from"
    is_frozen = True


LEARNER = Frozen
