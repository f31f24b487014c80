"""How much a circuit's gradients vary over random weights. A small variance is hard to train."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch

from qstudy.circuits.gate_list import GateList
from qstudy.config.conditions import EXACT, Condition
from qstudy.config.training import SMALL_START
from qstudy.core.hdf5 import Arrays
from qstudy.errors import QStudyError
from qstudy.metrics.audit import NO_GRADIENT
from qstudy.metrics.estimates import Estimate
from qstudy.metrics.measuring import Measured
from qstudy.metrics.states import FloatArray
from qstudy.simulator.conditions import simulator_for

RESAMPLES = 400
Draw = tuple[
    FloatArray, FloatArray, Callable[[FloatArray], FloatArray]
]  # inputs, weights, dcost/dz


def _gradients(
    circuit: GateList, draws: Iterator[Draw], condition: Condition, seed: int
) -> FloatArray:
    simulator, shots, found = simulator_for(circuit, condition), np.random.default_rng(seed), []
    for inputs, weights, cost_gradient in draws:
        done = simulator.forward(inputs, weights, generator=shots)
        found.append(simulator.backward(done, cost_gradient(done.outputs), for_inputs=False)[1])
    if not np.isfinite(found).all():
        raise QStudyError(
            "a gradient is not finite; the circuit's arithmetic fails for some inputs"
        )
    return np.array(found)


def summed_output_gradients(
    circuit: GateList,
    draws: int = 100,
    rows: int = 10,
    seed: int = 42,
    condition: Condition = EXACT,
) -> FloatArray:
    """Gradients, of shape (draws, weights), of the sum of all outputs over `rows` inputs.

    Weights are uniform in [0, 2 pi) and inputs are pi sigmoid(N(0, 1)). The random numbers are
    those of K. G. Gündüz (2026), so the defaults give that study's digits.
    """
    generator = torch.Generator().manual_seed(seed)

    def draw() -> Draw:
        _, uniform = (torch.rand(circuit.weight_count, generator=generator) for _ in range(2))
        normal = torch.randn(rows, circuit.input_count, generator=generator)
        return (math.pi * normal.sigmoid()).numpy(), (2 * math.pi * uniform).numpy(), np.ones_like

    return _gradients(circuit, (draw() for _ in range(draws)), condition, seed)


def data_gradients(
    circuit: GateList,
    data: Arrays,
    draws: int,
    rows: int,
    seed: int,
    cost: str,
    near_zero: bool,
    condition: Condition = EXACT,
) -> FloatArray:
    """The same on batches of training rows. The cost is `sum`, or the `loss`: the cross-entropy
    behind a linear layer that is drawn anew each time, as PyTorch starts one."""
    for_rows, for_weights, for_head = np.random.default_rng(seed).spawn(3)
    features, labels, classes = data["train_features"], data["train_labels"], len(data["classes"])

    def draw() -> Draw:
        batch = for_rows.integers(len(labels), size=rows)
        if near_zero:
            weights = for_weights.normal(0, SMALL_START, circuit.weight_count)
        else:
            weights = for_weights.uniform(0, 2 * np.pi, circuit.weight_count)
        head = for_head.uniform(-1, 1, (circuit.output_count + 1, classes))
        head /= math.sqrt(circuit.output_count)

        def loss_gradient(outputs: FloatArray) -> FloatArray:
            odds = np.exp(outputs @ head[:-1] + head[-1])
            errors = odds / odds.sum(1, keepdims=True) - np.eye(classes)[labels[batch]]
            return errors @ head[:-1].T / rows

        return features[batch], weights, loss_gradient if cost == "loss" else np.ones_like

    return _gradients(circuit, (draw() for _ in range(draws)), condition, seed)


def measure_gradients(
    circuit: GateList, data: Arrays, draws: int, rows: int, seed: int, condition: Condition = EXACT
) -> Measured:
    """Each weight's variance over the draws, averaged over the weights. The draws that are kept
    are bootstrap replicates."""
    if not circuit.weight_count:
        raise QStudyError("the circuit has no weights, so it has no gradient")
    published = summed_output_gradients(circuit, draws, rows, seed, condition)
    on_data = partial(data_gradients, circuit, data, draws, rows, seed, condition=condition)
    # Noise can hide a weight that is live, and shots give a gradient to one that is not.
    exact = published if condition.is_exact else summed_output_gradients(circuit, draws, rows, seed)
    is_live = (np.abs(exact) > NO_GRADIENT).any(axis=0)
    gradients = {
        "gradient_variance": published,
        "gradient_variance_live": published[:, is_live] if is_live.any() else published,
        "gradient_variance_on_data": on_data("sum", False),
        "loss_gradient_variance": on_data("loss", False),
        "loss_gradient_variance_near_zero": on_data("loss", True),
    }
    measured = Measured()
    for name, values in gradients.items():
        generator, squares = np.random.default_rng(seed), (values**2).mean(axis=1)
        shares = (
            generator.multinomial(draws, [1 / draws] * draws) / draws for _ in range(RESAMPLES)
        )
        # Resampling shrinks a variance by this factor.
        replicates = np.array([s @ squares - np.mean((s @ values) ** 2) for s in shares])
        measured.draws[name] = replicates * draws / (draws - 1)
        error = float(measured.draws[name].std(ddof=1))
        measured.estimates[name] = Estimate(float(values.var(axis=0).mean()), error)
    measured.estimates["gradient_variance_largest"] = Estimate(published.var(axis=0).max(), None)
    measured.estimates["gradient_mean_absolute"] = Estimate(np.abs(published).mean(), None)
    return measured
