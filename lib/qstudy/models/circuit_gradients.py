"""What the optimisers of a circuit's weights take in place of the plain gradient."""

import numpy as np

from qstudy.circuits.channels import without_channels
from qstudy.circuits.editing import prepared_by_gates
from qstudy.circuits.gate_list import GateList
from qstudy.circuits.readout import plan_readout
from qstudy.config.training import CircuitOptimiser
from qstudy.metrics.fisher import FisherMatrices
from qstudy.simulator.conditions import Runner
from qstudy.simulator.shots.shift_rules import shifts_of
from qstudy.tasks.task import Array

# The size of SPSA's perturbation, in radians, and the power by which it shrinks (Spall 1998).
PERTURBATION, PERTURBATION_DECAY = 0.2, 0.101
# Added to the metric's diagonal, since some directions of the weights do not move the state.
REGULARISATION = 0.01
MOST_ROWS_AT_ONCE = 64


def perturbed_gradients(
    runner: Runner,
    inputs: Array,
    weights: Array,
    output_gradient: Array,
    for_inputs: bool,
    step: int,
    generator: np.random.Generator,
) -> tuple[Array, Array]:
    """SPSA's estimates, from two runs in which every weight moves up or down at random."""
    size = PERTURBATION / (step + 1) ** PERTURBATION_DECAY
    along_weights = generator.choice([-1.0, 1.0], weights.shape)
    along_inputs = generator.choice([-1.0, 1.0], inputs.shape) if for_inputs else 0 * inputs
    above, below = (
        runner.forward(inputs + own * along_inputs, weights + own * along_weights, False, generator)
        for own in (size, -size)
    )
    slopes = np.vecdot(above.outputs - below.outputs, output_gradient) / (2 * size)
    return slopes[:, None] * along_inputs, slopes.sum() * along_weights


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


def circuits_per_row(
    circuit: GateList, optimiser: CircuitOptimiser | None, for_inputs: bool = False
) -> int:
    """That a device would run for one row: to predict it or, with an optimiser, to train on it."""
    bases = len(plan_readout(circuit).bases)
    if optimiser is None:
        return bases
    if optimiser == "spsa":
        return 3 * bases
    shifts = shifts_of(prepared_by_gates(without_channels(circuit)), for_inputs)
    # At the least, one circuit for each distinct entry of the metric.
    entries = circuit.weight_count * (circuit.weight_count + 1) // 2 if optimiser == "qng" else 0
    return bases * (1 + len(shifts)) + entries
