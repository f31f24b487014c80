"""Compiled: evaluates nodes for each sample of a tile, in float64, and differentiates them."""

import numpy as np

from qstudy.simulator.lanes import inlined, kernel
from qstudy.simulator.plan import OPERATIONS, Array

# fmt: off
(
    CONSTANT, INPUT, WEIGHT,
    SIN, COS, TAN, ASIN, ACOS, ATAN, SINH, COSH, TANH, EXP, LOG, SQRT, SIGMOID, ABS, RELU,
    DETACH, FLOOR, ROUND, SINGLE,
    ADD, SUB, MUL, DIV, POW, ATAN2, REMAINDER, GT, EQ, MASK, CLAMP_MIN, CLAMP_MAX, MAXIMUM, MINIMUM,
) = range(len(OPERATIONS))
# fmt: on


@kernel
def with_slopes(operation: int, a: float, b: float) -> tuple[float, float, float]:
    """The value and the derivatives in a and in b."""
    if operation == ADD:
        return a + b, 1.0, 1.0
    if operation == SUB:
        return a - b, 1.0, -1.0
    if operation == MUL:
        return a * b, b, a
    if operation == DIV:
        return a / b, 1 / b, -a / (b * b)
    if operation == SIN:
        return np.sin(a), np.cos(a), 0.0
    if operation == COS:
        return np.cos(a), -np.sin(a), 0.0
    if operation == TAN:
        return np.tan(a), 1 + np.tan(a) ** 2, 0.0
    if operation == ASIN:
        return np.arcsin(a), 1 / np.sqrt(1 - a * a), 0.0
    if operation == ACOS:
        return np.arccos(a), -1 / np.sqrt(1 - a * a), 0.0
    if operation == ATAN:
        return np.arctan(a), 1 / (1 + a * a), 0.0
    if operation == SINH:
        return np.sinh(a), np.cosh(a), 0.0
    if operation == COSH:
        return np.cosh(a), np.sinh(a), 0.0
    if operation == TANH:
        value = np.tanh(a)
        return value, 1 - value * value, 0.0
    if operation == EXP:
        return np.exp(a), np.exp(a), 0.0
    if operation == LOG:
        return np.log(a), 1 / a, 0.0
    if operation == SQRT:
        return np.sqrt(a), 0.5 / np.sqrt(a), 0.0
    if operation == SIGMOID:
        value = 1 / (1 + np.exp(-a))
        return value, value * (1 - value), 0.0
    if operation == ABS:
        return abs(a), 1.0 * (a > 0) - (a < 0), 0.0
    if operation == RELU:
        return 0.0 if a < 0 else a, 1.0 * (a > 0), 0.0
    if operation == POW:
        value = a**b
        return value, b * a ** (b - 1) if b else 0.0, value * np.log(a) if a else 0.0
    if operation == ATAN2:
        square = a * a + b * b
        return np.arctan2(a, b), b / square if square else 0.0, -a / square if square else 0.0
    if operation == REMAINDER:
        return a % b, 1.0, -(a // b)
    if operation == DETACH:
        return a, 0.0, 0.0
    if operation == FLOOR:
        return np.floor(a), 0.0, 0.0
    if operation == ROUND:
        return np.rint(a), 0.0, 0.0
    if operation == SINGLE:
        return float(np.float32(a)), 0.0, 0.0
    if operation == GT:
        return 1.0 * (a > b), 0.0, 0.0
    if operation == EQ:
        return 1.0 * (a == b), 0.0, 0.0
    if operation == MASK:
        return (a, 1.0, 0.0) if b != 0 else (0.0, 0.0, 0.0)
    if np.isnan(a) or np.isnan(b):
        return np.nan, 0.0, 0.0
    if a == b and operation >= MAXIMUM:
        return a, 0.5, 0.5
    takes_b = a < b if operation in (CLAMP_MIN, MAXIMUM) else a > b
    return (b, 0.0, 1.0) if takes_b else (a, 1.0, 0.0)


@kernel
def evaluate(
    nodes: Array,
    start: int,
    stop: int,
    inputs: Array,
    weights: Array,
    first_row: int,
    samples: int,
    values: Array,
) -> None:
    """Fill `values[node]`. Slots past `samples` repeat the last sample."""
    for index in range(start, stop):
        node, own = nodes[index], values[index]
        a, b = values[node.a], values[node.b]
        # The commonest operations have loops of their own, which vectorise.
        if node.operation == MUL:
            for sample in range(len(own)):
                own[sample] = a[sample] * b[sample]
        elif node.operation == DIV:
            for sample in range(len(own)):
                own[sample] = a[sample] / b[sample]
        elif node.operation in (ADD, SUB):
            sign = 1.0 if node.operation == ADD else -1.0
            for sample in range(len(own)):
                own[sample] = a[sample] + sign * b[sample]
        elif node.operation == CONSTANT:
            own[:] = node.value
        else:
            source, column = inputs if node.operation == INPUT else weights, int(node.value)
            for sample in range(samples if node.operation <= WEIGHT else 0):
                own[sample] = source[first_row + sample, column]
            for sample in range(samples if node.operation > WEIGHT else 0):
                own[sample] = with_slopes(node.operation, a[sample], b[sample])[0]
            own[samples:] = own[samples - 1]


@inlined
def _add_product(total: Array, adjoint: Array, slope: Array, samples: int) -> None:
    """An angle that nothing depends on passes nothing back, whatever its slope."""
    for sample in range(samples):
        total[sample] += adjoint[sample] * slope[sample] if adjoint[sample] != 0 else 0.0


@kernel
def propagate(
    nodes: Array,
    start: int,
    stop: int,
    values: Array,
    adjoints: Array,
    first_row: int,
    samples: int,
    input_gradient: Array,
    weight_gradient: Array,
) -> None:
    """Pass the adjoints of these nodes to their operands, and at last to the gradients."""
    for index in range(stop - 1, start - 1, -1):
        node, own = nodes[index], adjoints[index]
        a, b, for_a, for_b = values[node.a], values[node.b], adjoints[node.a], adjoints[node.b]
        if node.operation in (INPUT, WEIGHT):
            gradient = input_gradient if node.operation == INPUT else weight_gradient
            for sample in range(samples):
                gradient[first_row + sample, int(node.value)] += own[sample]
        elif node.operation == MUL:
            _add_product(for_a, own, b, samples)
            _add_product(for_b, own, a, samples)
        elif node.operation == DIV:
            for sample in range(samples):
                own[sample] = own[sample] / b[sample] if own[sample] != 0 else 0.0
            for sample in range(samples):
                for_a[sample] += own[sample]
                own[sample] = -own[sample]
            _add_product(for_b, own, values[index], samples)
        elif node.operation in (ADD, SUB):
            sign = 1.0 if node.operation == ADD else -1.0
            for sample in range(samples):
                for_a[sample] += own[sample]
            for sample in range(samples):
                for_b[sample] += sign * own[sample]
        elif node.operation != CONSTANT:
            for sample in range(samples):
                if own[sample] != 0:
                    _, slope_a, slope_b = with_slopes(node.operation, a[sample], b[sample])
                    for_a[sample] += own[sample] * slope_a
                    for_b[sample] += own[sample] * slope_b
        own[:] = 0


@kernel
def pool_samples(adjoints: Array, stop: int) -> None:
    """Move each node's adjoints into its first slot."""
    for index in range(stop):
        total = 0.0
        for sample in range(adjoints.shape[1]):
            total += adjoints[index, sample]
        adjoints[index, 0] = total
