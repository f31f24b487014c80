"""Runs compiled code, which releases the GIL, on several threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from numba import config


def thread_limit() -> int:
    """The cores this process may use, capped by NUMBA_NUM_THREADS and OMP_NUM_THREADS."""
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0]
    limit: int = config.NUMBA_NUM_THREADS
    return max(1, min(limit, int(asked))) if asked.isdigit() else limit


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool per process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(config.NUMBA_NUM_THREADS, thread_name_prefix="qstudy")


def on_threads(work: Callable[[int], bool], threads: int) -> bool:
    """Call `work(thread)` on each thread, this one too; say if all returned true."""
    others = [_pool(os.getpid()).submit(work, thread) for thread in range(1, threads)]
    return all([work(0), *(other.result() for other in others)])
