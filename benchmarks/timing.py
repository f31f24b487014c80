"""The best time of repeated calls. The peers' Python 3.11 imports this too."""

import math
import time
from collections.abc import Callable
from typing import Any


def best_of(
    work: Callable[[], Any], seconds: float = 1, least: int = 1, most: float = math.inf
) -> tuple[float, Any]:
    """The best time in ms of the calls that start within `seconds`, and the last result."""
    best, calls, deadline = math.inf, 0, time.perf_counter() + seconds
    while calls < least or (calls < most and time.perf_counter() < deadline):
        start = time.perf_counter()
        result = work()
        best, calls = min(best, time.perf_counter() - start), calls + 1
    return 1e3 * best, result
