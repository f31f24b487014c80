"""The linear baseline of the study of encodings."""

from qstudy.models.network_learner import NetworkLearner


class Baseline(NetworkLearner):
    label, description = "Linear, unscaled", "a linear layer on the features before their scaling"
    reads = ("components",)


LEARNER = Baseline
