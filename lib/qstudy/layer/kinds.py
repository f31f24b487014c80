"""Which kinds of Python value can change, and how to see into each."""

import logging
import random
import re
import sys
import weakref
from collections import deque
from functools import cached_property, partial
from types import (
    BuiltinFunctionType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    SimpleNamespace,
)
from typing import Any, Generic

import numpy as np
import pennylane as qml
import torch

from qstudy.tracing.origins import NUMERICAL_LIBRARIES, is_library
from qstudy.tracing.symbolic import Symbolic

# Modules that read no clock, file or environment. Draws from `random` show in its state.
PURE = NUMERICAL_LIBRARIES | {
    *("builtins", "math", "cmath", "itertools", "functools", "operator", "collections", "typing"),
    *("dataclasses", "enum", "abc", "numbers", "fractions", "decimal", "statistics", "copy", "re"),
    *("string", "bisect", "heapq", "types", "contextlib", "warnings", "logging", "json", "array"),
    *("argparse", "random", "weakref"),
}
IMPURE_MEMBER = re.compile(
    r"open|input|eval|exec|globals|breakpoint|__import__|load|load(txt|mat|_npz)|genfromtxt|"
    r"from_?file|memmap|read_\w+|is_\w+_enabled|initial_seed|get_rng_state"
)
IMMUTABLE = (
    *(type(None), type(...), int, float, complex, str, bytes, range, slice, re.Pattern),
    *(np.generic, np.dtype, np.ufunc, torch.dtype, torch.device, Symbolic, logging.Logger),
    *(type(list.append), type(object.__init__), type(FunctionType.__code__), MemberDescriptorType),
    *(qml.wires.Wires, qml.pauli.PauliWord, qml.X, qml.Y, qml.Z),  # most of a Hamiltonian
)
COLLECTIONS: tuple[type, ...] = (list, set, deque, bytearray, type({}.keys()), type({}.values()))
GENERATORS = (np.random.Generator, np.random.RandomState, random.Random, torch.Generator)


def is_exported(value: Any) -> bool:
    """Whether it is a library's own function, as opposed to one made around the user's values."""
    if (
        not callable(value)
        or isinstance(value, torch.nn.Module)
        or not is_library(type(value).__module__)
    ):
        return False
    module, name = str(getattr(value, "__module__", "")), str(getattr(value, "__name__", ""))
    if module not in sys.modules or not is_library(module):
        return False
    return vars(sys.modules[module]).get(name) is value


def parts_of_wrapper(value: Any) -> list[Any] | None:
    """What a method, a partial function or the like holds. None for any other value."""
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, BuiltinFunctionType) and value.__self__ is not None:
        return [value.__self__]
    if isinstance(value, BuiltinFunctionType) and is_library(value.__module__):
        return []
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, cached_property):
        return [value.func]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, weakref.ref):
        return [value()]
    if isinstance(value, qml.QNode):
        return [value.func, value.device]
    if type(value).__name__ == "_tuplegetter":  # a field of a named tuple
        return []
    if type(value).__name__ == "cython_function_or_method" and is_library(value.__module__):
        return []
    return None


def reads_own_attributes(kind: type) -> bool:
    """Whether it is a library's class with methods, whose lines are not followed."""
    mere_holders = ("builtins", "typing", "abc", "types", "argparse")
    return is_library(kind.__module__) and kind.__module__ not in mere_holders


def has_only_attributes(kind: type) -> bool:
    """Whether all its classes are written in Python, so that none keeps state in C."""
    heap_type, immutable_type = 1 << 9, 1 << 8
    return all(
        base.__flags__ & (heap_type | immutable_type) == heap_type
        and not isinstance(vars(base).get("__new__"), BuiltinFunctionType)
        for base in kind.__mro__
        if base not in (object, SimpleNamespace, Generic)
    )
