"""Gradients of a circuit by simultaneous perturbation."""

import numpy as np

from qstudy.simulator.conditions import Runner
from qstudy.tasks.task import Array

# The size of SPSA's perturbation, in radians, and the power by which it shrinks (Spall 1998).
PERTURBATION, PERTURBATION_DECAY = 0.2, 0.101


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
