"""Draws how often each outcome occurs."""

import numpy as np

from qstudy.core.numba_cache import compiled_on_call
from qstudy.simulator.plan import Array

# NumPy draws one binomial for each outcome, which costs as much as drawing this many shots.
SHOTS_PER_BINOMIAL = 50


def numbers_needed(outcomes: int, shots: int) -> int:
    return outcomes + (shots if shots < SHOTS_PER_BINOMIAL * outcomes else 0)


def draw_shares(chances: Array, shots: int, generator: np.random.Generator) -> Array:
    """The share of the shots that each outcome gets, for each row of `chances`.

    The outcomes number a power of two. Round-off may leave chances just below 0, or their sum just
    off 1. A NaN spoils its row.
    """
    rows, outcomes = chances.shape
    if shots < SHOTS_PER_BINOMIAL * outcomes:
        words = generator.integers(0, 1 << 64, (rows, (shots + 1) // 2), np.uint64).view(np.uint32)
        shares, room = np.zeros(chances.shape), np.empty(outcomes + shots, np.uint32)
        _search(chances, words, room[:outcomes], room[outcomes:], shares)
        return shares
    chances = np.maximum(chances, 0, dtype=float)
    is_lost = ~np.isfinite(chances).all(1)
    chances[is_lost] = 1
    shares = generator.multinomial(shots, chances / chances.sum(1, keepdims=True)) / shots
    shares[is_lost] = np.nan
    return shares


@compiled_on_call(nogil=True, error_model="numpy")
def _search(chances: Array, words: Array, starts: Array, outcomes: Array, shares: Array) -> None:
    """Gives each outcome its share of 2^31 numbers, and finds each shot's number by bisection. All
    shots take each step together, so that none waits for the one before."""
    share = 1 / len(outcomes)
    for row in range(len(chances)):
        total = below = 0.0
        for chance in chances[row]:
            total += 0 if chance < 0 else chance
        if not np.isfinite(total):
            shares[row] = np.nan
            continue
        scale = 2**31 / total
        for outcome, chance in enumerate(chances[row]):
            starts[outcome] = np.int64(below * scale + 0.5)
            below += max(chance, 0)
        outcomes[:] = 0
        numbers, step = words[row], np.uint32(len(starts) >> 1)
        while step:
            for shot in range(len(outcomes)):
                # Negative, and so all ones when shifted, if the number is at the start or past it.
                gap = np.int64(starts[outcomes[shot] + step]) - np.int64(numbers[shot] >> 1) - 1
                outcomes[shot] += np.uint32(gap >> 63) & step
            step = np.uint32(step >> 1)
        for outcome in outcomes:
            shares[row, outcome] += share
