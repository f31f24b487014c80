"""Numba's cache on disk, made safe for jobs that share it."""

import hashlib
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numba import njit, typeof

from qstudy.core.private import numba_processor, quicken_cache


def compile_once(
    function: Callable[..., Any], signature: tuple[Any, ...], sources: bytes = b"", **options: Any
) -> Callable[..., Any]:
    """The entry point, which takes exactly these types. `sources` is code that it calls.

    Numba names its files after the function. Under one name, two processes that compile at once
    for other types or processors would overwrite each other's code.
    """
    digest = hashlib.sha256(f"{numba_processor()}{signature}".encode() + sources).hexdigest()
    function.__qualname__ = f"{function.__name__}_{digest[:16]}"
    dispatcher = njit(cache=True, **options)(function)
    quicken_cache(dispatcher)
    return dispatcher.compile(signature)


def compiled_on_call(
    uses: Sequence[ModuleType] = (), **options: Any
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """In place of `njit(cache=True, **options)`. It `uses` these modules' compiled code."""
    sources = b"".join(Path(inspect.getfile(module)).read_bytes() for module in uses)

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        entry_points: dict[tuple[Any, ...], Callable[..., Any]] = {}

        def call(*arguments: Any) -> Any:
            if (kinds := tuple(map(_kind, arguments))) not in entry_points:
                types = tuple(map(typeof, arguments))
                entry_points[kinds] = compile_once(function, types, sources, **options)
            return entry_points[kinds](*arguments)

        return call

    return decorate


def _kind(argument: Any) -> Any:
    """All that settles a Numba type. On arrays `typeof` is slow, and other threads wait for it."""
    if isinstance(argument, np.ndarray):
        return argument.dtype, argument.ndim, argument.flags.num
    return typeof(argument)
