"""Compiled: the cosine and sine of each gate's angle, as the phasor cos + i sin."""

import math
from typing import Any

from qstudy.simulator.lanes import inlined, kernel, lane_count, real_at, store
from qstudy.simulator.plan import Array
from qstudy.simulator.reals import all_within, load_lane, load_row, rint, to_complex

# 2 pi in two parts. The first has 33 bits, so its multiples up to the limit are exact.
_TAU_HIGH, _TAU_LOW = 6.2831853069365025, 2.430840202602477e-10
REDUCTION_LIMIT = 1e6
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(9)))
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(9)))


@inlined
def cos_sin(angle: Any) -> tuple[Any, Any]:
    """Of a float or of all lanes, without branches. Good to 1e-15 below `REDUCTION_LIMIT`."""
    cycles = rint(angle * (1 / math.tau))
    quarter = (angle - cycles * _TAU_HIGH - cycles * _TAU_LOW) * 0.25
    square = quarter * quarter
    cosine, sine = square * _COSINE[0] + _COSINE[1], square * _SINE[0] + _SINE[1]
    for power in range(2, len(_COSINE)):
        cosine, sine = cosine * square + _COSINE[power], sine * square + _SINE[power]
    sine = sine * quarter
    for _ in range(2):
        cosine, sine = sine * sine * -2.0 + 1.0, sine * cosine * 2.0
    return cosine, sine


@inlined
def set_phasor(angles: Array, row: int, frequency: float, phasors: Array, index: int) -> None:
    angle = load_row(angles, row) * frequency
    cosine, sine = cos_sin(angle)
    store(phasors, index, to_complex(phasors, cosine, sine))
    if all_within(angle, REDUCTION_LIMIT):
        return
    for lane in range(lane_count(phasors)):
        large, at = frequency * load_lane(angles, row, lane), real_at(phasors, index, lane)
        if abs(large) >= REDUCTION_LIMIT:
            phasors[at], phasors[at + lane_count(phasors)] = math.cos(large), math.sin(large)


@kernel
def set_phasors(
    factors: Array,
    start: int,
    stop: int,
    first_node: int,
    last_node: int,
    values: Array,
    phasors: Array,
) -> None:
    """For those of these gates whose angles are in this range of nodes."""
    for index in range(start, stop):
        factor = factors[index]
        if first_node <= factor.angle < last_node:
            set_phasor(values, factor.angle, factor.frequency, phasors, index)
