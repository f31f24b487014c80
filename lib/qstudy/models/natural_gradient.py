"""The quantum natural gradient of a circuit's weights."""

import numpy as np

from qstudy.circuits.channels import without_channels
from qstudy.circuits.gate_list import GateList
from qstudy.metrics.fisher import FisherMatrices
from qstudy.tasks.task import Array

# Added to the metric's diagonal, since some directions of the weights do not move the state.
REGULARISATION = 0.01
MOST_ROWS_AT_ONCE = 64


class NaturalGradient:
    """Divides a gradient by the Fubini-Study metric of the rows' noiseless states, averaged."""

    def __init__(self, circuit: GateList) -> None:
        self._fisher = FisherMatrices(without_channels(circuit), MOST_ROWS_AT_ONCE)

    def __call__(self, inputs: Array, weights: Array, gradient: Array) -> Array:
        x, total = inputs.astype(float), np.zeros((len(weights), len(weights)))
        step = self._fisher.pieces[0].stop
        for own in (x[start : start + step] for start in range(0, len(x), step)):
            total += sum(self._fisher(own, np.tile(weights.astype(float), (len(own), 1))))
        metric = total / (4 * len(x)) + REGULARISATION * np.eye(len(weights))
        return np.linalg.solve(metric, gradient)
