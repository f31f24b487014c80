"""Compiled: evaluates nodes for each sample of a tile, in float64, and differentiates them."""

import numpy as np

from qstudy.simulator.lanes import kernel, lane_count
from qstudy.simulator.plan import OPERATIONS, Array
from qstudy.simulator.reals import (
    add_to_lane,
    add_to_row,
    filled,
    lane_sum,
    load_lane,
    load_row,
    store_lane,
    store_row,
    times_unless_zero,
)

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
    lane_bits: int,
    values: Array,
) -> None:
    """Fill each node's row of `values`. Lanes past the samples repeat the last one."""
    distinct = 1 if samples == 1 else samples << lane_bits
    for index in range(start, stop):
        node = nodes[index]
        a, b = load_row(values, node.a), load_row(values, node.b)
        if node.operation == MUL:
            store_row(values, index, a * b)
        elif node.operation == DIV:
            store_row(values, index, a / b)
        elif node.operation == ADD:
            store_row(values, index, a + b)
        elif node.operation == SUB:
            store_row(values, index, a - b)
        elif node.operation == CONSTANT:
            store_row(values, index, filled(values, node.value))
        else:
            source, column = inputs if node.operation == INPUT else weights, int(node.value)
            for lane in range(distinct - 1, -1, -1):
                if node.operation <= WEIGHT:
                    value = float(source[first_row + (lane >> lane_bits), column])
                else:
                    x, y = load_lane(values, node.a, lane), load_lane(values, node.b, lane)
                    value = with_slopes(node.operation, x, y)[0]
                if lane == distinct - 1:
                    store_row(values, index, filled(values, value))
                else:
                    store_lane(values, index, lane, value)


@kernel
def propagate(
    nodes: Array,
    start: int,
    stop: int,
    input_gradient: Array,
    weight_gradient: Array,
    first_row: int,
    samples: int,
    lane_bits: int,
    values: Array,
    adjoints: Array,
) -> None:
    """Pass the adjoints of these nodes to their operands, and at last to the gradients.

    A sample's adjoint is the sum over its lanes, and a single sample has all lanes. An angle that
    nothing depends on passes nothing back, whatever its slope.
    """
    lanes = lane_count(values)
    width = lanes if samples == 1 else 1 << lane_bits
    for index in range(stop - 1, start - 1, -1):
        node, own = nodes[index], load_row(adjoints, index)
        slope_a = slope_b = filled(values, 1.0)
        if node.operation == MUL:
            slope_a, slope_b = load_row(values, node.b), load_row(values, node.a)
        elif node.operation == DIV:
            slope_a = slope_a / load_row(values, node.b)
            slope_b = slope_a * load_row(values, index) * -1.0
        elif node.operation == SUB:
            slope_b = slope_b * -1.0
        elif node.operation == INPUT or node.operation == WEIGHT:
            gradient = input_gradient if node.operation == INPUT else weight_gradient
            if samples == 1:
                gradient[first_row, int(node.value)] += lane_sum(own)
            else:
                for lane in range(samples * width):
                    row = first_row + (lane >> lane_bits)
                    gradient[row, int(node.value)] += load_lane(adjoints, index, lane)
        elif node.operation != ADD and node.operation != CONSTANT:
            for_a = for_b = 0.0
            for lane in range(samples * width):
                if lane & width - 1 == 0:
                    x, y = load_lane(values, node.a, lane), load_lane(values, node.b, lane)
                    _, for_a, for_b = with_slopes(node.operation, x, y)
                share = load_lane(adjoints, index, lane)
                if share != 0:
                    add_to_lane(adjoints, node.a, lane, share * for_a)
                    add_to_lane(adjoints, node.b, lane, share * for_b)
        if ADD <= node.operation <= DIV:  # these four are numbered in a row
            add_to_row(adjoints, node.a, times_unless_zero(own, slope_a))
            add_to_row(adjoints, node.b, times_unless_zero(own, slope_b))
        store_row(adjoints, index, filled(values, 0.0))
