"""Compiled: the cosine and sine of each gate's angle, as the complex number cos + i sin."""

import math

import numpy as np

from qstudy.simulator.lanes import inlined, kernel, lane_count, real_at, splat, store
from qstudy.simulator.plan import Array

# 2 pi in two parts. The first has 33 bits, so its multiples up to the limit are exact.
_TAU_HIGH, _TAU_LOW = 6.2831853069365025, 2.430840202602477e-10
_REDUCTION_LIMIT = 1e6
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(9)))
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(9)))


@inlined
def _cos_sin(angle: float) -> tuple[float, float]:
    """Good to 1e-15 and, unlike the C library's, free of branches, so that loops vectorise."""
    cycles = np.rint(angle * (1 / math.tau))
    quarter = 0.25 * (angle - cycles * _TAU_HIGH - cycles * _TAU_LOW)
    square = quarter * quarter
    cosine = sine = 0.0
    for power in range(len(_COSINE)):
        cosine, sine = cosine * square + _COSINE[power], sine * square + _SINE[power]
    sine *= quarter
    for _ in range(2):
        cosine, sine = 1 - 2 * sine * sine, 2 * sine * cosine
    return cosine, sine


@kernel
def set_shared_phasors(factors: Array, shared_nodes: int, values: Array, phasors: Array) -> None:
    for index, factor in enumerate(factors):
        if factor.angle < 0:
            store(phasors, index, splat(phasors, 1, 0))
        elif factor.angle < shared_nodes:
            angle = factor.frequency * values[factor.angle, 0]
            cosine, sine = _cos_sin(angle)
            if abs(angle) > _REDUCTION_LIMIT:
                cosine, sine = math.cos(angle), math.sin(angle)
            store(phasors, index, splat(phasors, cosine, sine))


@kernel
def set_varying_phasors(
    factors: Array, start: int, shared_nodes: int, values: Array, lane_bits: int, phasors: Array
) -> None:
    lanes = lane_count(phasors)
    for index in range(start, len(factors)):
        if factors[index].angle < shared_nodes:
            continue
        frequency, angles = factors[index].frequency, values[factors[index].angle]
        phasor = phasors[real_at(phasors, index, 0) :]
        is_large = False
        for sample in range(len(angles)):
            phasor[sample], phasor[sample + lanes] = _cos_sin(frequency * angles[sample])
            is_large |= abs(angles[sample]) > _REDUCTION_LIMIT
        for sample in range(len(angles) if is_large else 0):
            angle = frequency * angles[sample]
            phasor[sample], phasor[sample + lanes] = math.cos(angle), math.sin(angle)
        for lane in range(lanes - 1 if lane_bits else 0, 0, -1):
            phasor[lane], phasor[lane + lanes] = (
                phasor[lane >> lane_bits],
                phasor[(lane >> lane_bits) + lanes],
            )
