"""Runs compiled code, which releases the GIL, on several threads."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from functools import cache, lru_cache

from threadpoolctl import ThreadpoolController

_CORES = os.process_cpu_count() or 1
_local, _mapping = threading.local(), threading.Lock()


def thread_limit() -> int:
    """The cores this process may use, capped by NUMBA_NUM_THREADS and OMP_NUM_THREADS as they are
    now. It is 1 within `map_on_threads`, whose threads already fill the cores."""
    if getattr(_local, "is_mapping", False):
        return 1
    limit = _CORES
    for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        if (asked := os.environ.get(name, "").split(",")[0]).isdigit():
            limit = min(limit, int(asked))
    return max(1, limit)


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool per process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(_CORES, thread_name_prefix="qstudy")


def on_threads(work: Callable[[int], bool], threads: int) -> bool:
    """Call `work(thread)` on each thread, this one too; say if all returned true."""
    others = [_pool(os.getpid()).submit(work, thread) for thread in range(1, threads)]
    return all([work(0), *(other.result() for other in others)])


def map_on_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], most: int | None = None
) -> list[Result]:
    """The results in order. Each thread takes the next item that is left.

    BLAS and our own kernels keep to one thread meanwhile: BLAS's idle threads spin, and would take
    the cores from ours.
    """
    threads = min(thread_limit(), len(items), most or len(items))
    if threads <= 1 or not _mapping.acquire(blocking=False):
        return [function(item) for item in items]
    waiting, results = list(reversed(range(len(items)))), dict[int, Result]()
    taking = threading.Lock()

    def work() -> None:
        _local.is_mapping = True
        try:
            while True:
                with taking:
                    if not waiting:
                        return
                    number = waiting.pop()
                results[number] = function(items[number])
        finally:  # after an error or Ctrl-C, the other threads begin nothing more
            _local.is_mapping = False
            with taking:
                waiting.clear()

    try:
        with one_blas_thread():
            others = [_pool(os.getpid()).submit(work) for _ in range(threads - 1)]
            try:
                work()
            finally:
                wait(others)
    finally:
        _mapping.release()
    for other in others:
        other.result()
    return [results[number] for number in range(len(items))]


def one_blas_thread() -> AbstractContextManager[object]:
    """For work that takes turns between small calls of BLAS and `map_on_threads`."""
    return _libraries(len(sys.modules)).limit(limits=1, user_api="blas")


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """The search takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()
