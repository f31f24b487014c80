"""The arithmetic of a step that NumPy would take many small calls for.

Those calls would take four times as long as a small circuit. Each function here is the entry point
for one precision, and takes exactly the types that it names.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import from_dtype, types

from qstudy.core.numba_cache import compile_once
from qstudy.tasks.task import Array

CROSS_ENTROPY, SQUARED_ERROR, HINGE, REGRESSION = range(4)
LOSSES = {
    ("classification", "cross_entropy"): CROSS_ENTROPY,
    ("classification", "squared_error"): SQUARED_ERROR,
    ("classification", "hinge"): HINGE,
    ("regression", "squared_error"): REGRESSION,
}


@cache
def loss_gradient(dtype: np.dtype[Any]) -> Callable[..., float]:
    real, double = from_dtype(dtype), types.float64
    rows = types.int64[:, :], double[::1], double[::1]
    results = real[:, :, ::1], double[:], double[:, :]
    signature = types.int64, real[:, :, :], *rows, *results
    return compile_once(_loss_gradient, signature, error_model="numpy")


def _loss_gradient(
    kind: int,
    outputs: Array,  # (members, rows, width)
    batches: Array,  # (members, rows): places in the next two
    targets: Array,
    row_weights: Array,
    gradient: Array,  # gets that of each member's mean loss
    totals: Array,  # gets the sum of each member's losses
    sums: Array,  # (members, 2): gains that sum, and that of the task's basic score
) -> float:
    """Returns the sum of `totals`."""
    members, rows, width = outputs.shape
    whole = 0.0
    for member in range(members):
        total = score = 0.0
        for row in range(rows):
            place = batches[member, row]
            target, factor, loss = targets[place], row_weights[place] / rows, 0.0
            if kind == REGRESSION:
                error = outputs[member, row, 0] - target
                gradient[member, row, 0] = 2 * error * factor
                total += error * error * row_weights[place]
                score += abs(error)
                continue
            label, top, highest = int(target), 0, outputs[member, row, 0]
            for own in range(1, width):
                if outputs[member, row, own] > highest:
                    top, highest = own, outputs[member, row, own]
            if kind == CROSS_ENTROPY:
                odds = 0.0
                for own in range(width):
                    gradient[member, row, own] = math.exp(outputs[member, row, own] - highest)
                    odds += gradient[member, row, own]
                share = factor / odds
                for own in range(width):
                    gradient[member, row, own] = gradient[member, row, own] * share - (
                        factor if own == label else 0.0
                    )
                loss = math.log(odds) + (highest - outputs[member, row, label])
            else:
                for own in range(width):
                    sign = 1.0 if own == label else -1.0
                    gap = 1 - sign * outputs[member, row, own]
                    if kind == SQUARED_ERROR:
                        part, slope = gap * gap, 2 * gap
                    else:  # so that NaN passes on to the loss
                        part, slope = (0.0, 0.0) if gap <= 0 else (gap, 1.0)
                    gradient[member, row, own] = -sign * slope * factor / width
                    loss += part / width
            total += loss * row_weights[place]
            score += 1.0 if top == label else 0.0
        totals[member] = total
        sums[member, 0] += total
        sums[member, 1] += score
        whole += total
    return whole


@cache
def adam_step(dtype: np.dtype[Any]) -> Callable[..., None]:
    real = from_dtype(dtype)
    return compile_once(_adam_step, (*[real[:, ::1]] * 5, *[real] * 4), error_model="numpy")


def _adam_step(
    weights: Array,  # all five are (members, weights)
    gradient: Array,
    mean: Array,
    square: Array,
    rates: Array,
    mean_gain: float,
    square_gain: float,
    epsilon: float,
    correction: float,
) -> None:
    for member in range(weights.shape[0]):
        for own in range(weights.shape[1]):
            slope = gradient[member, own]
            first = mean[member, own] + mean_gain * (slope - mean[member, own])
            second = square[member, own] + square_gain * (slope * slope - square[member, own])
            mean[member, own], square[member, own] = first, second
            change = first / (math.sqrt(second) + epsilon)
            weights[member, own] -= change * rates[member, own] * correction
