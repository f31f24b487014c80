"""Numba's cache on disk, made safe for jobs that share it."""

import hashlib
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import njit, typeof
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys


class _QuickCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba would first import its whole compiler, which takes a third of a short job."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def compile_once(
    function: Callable[..., Any], signature: tuple[Any, ...], sources: bytes = b"", **options: Any
) -> Callable[..., Any]:
    """The entry point, which takes exactly these types. `sources` is code that it calls.

    Numba names its files after the function. Under one name, two processes that compile at once
    for other types or processors would overwrite each other's code.
    """
    processor = cpu_target.target_context.codegen().magic_tuple()
    digest = hashlib.sha256(f"{processor}{signature}".encode() + sources).hexdigest()
    function.__qualname__ = f"{function.__name__}_{digest[:16]}"
    dispatcher = njit(**options)(function)
    dispatcher._cache = _QuickCache(function)
    return dispatcher.compile(signature)


def compiled_on_call(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """In place of `njit(cache=True, **options)`."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for_types = cache(lambda *types: compile_once(function, types, **options))
        return lambda *arguments: for_types(*map(typeof, arguments))(*arguments)

    return decorate
