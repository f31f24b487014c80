"""Watches what a circuit function reads besides its arguments, since a trace freezes all of it."""

import dis
import random
import sys
from collections.abc import Callable, Iterator
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import torch

_LIBRARIES = {"pennylane", "torch", "numpy", "scipy", "autograd", *sys.stdlib_module_names}
_SIZE_NAMES = {"shape", "size", "len", "numel"}
_MISSING = object()


class Captured:
    """A snapshot of the globals, closure variables and attributes that a function's code names.

    It follows the user's own functions and objects, and stops at libraries.
    """

    def __init__(self, function: Callable[..., Any] | None) -> None:
        self._names: set[str] = set()
        self._bindings: dict[Any, tuple[Callable[[], Any], Any]] = {}
        self._contents: dict[int, tuple[Callable[[], Any], Any]] = {}
        # A later function may name an attribute of an object that was met earlier.
        known = -1
        while known < len(self._names):
            known = len(self._names)
            self._seen: dict[int, Any] = {}
            self._visit(function)
        self.may_read_batch_size = not _SIZE_NAMES.isdisjoint(self._names)

    def has_changed(self) -> bool:
        # Plain loops: this runs on every call of the layer.
        for read, value in self._bindings.values():
            if read() is not value:
                return True
        for read, value in self._contents.values():  # noqa: SIM110
            if read() != value:
                return True
        return False

    def _bind(self, key: Any, read: Callable[[], Any]) -> None:
        self._bindings[key] = read, read()
        self._visit(read())

    def _bind_names(self, namespace: Any, names: set[str]) -> None:
        for name in names & namespace.keys():
            self._bind((id(namespace), name), partial(namespace.get, name, _MISSING))

    def _watch(self, value: Any, read: Callable[[], Any]) -> None:
        self._contents[id(value)] = read, read()

    def _visit(self, value: Any) -> None:
        if id(value) in self._seen:
            return
        self._seen[id(value)] = value
        if isinstance(value, FunctionType):
            self._visit_function(value)
        elif isinstance(value, MethodType):
            self._visit((value.__func__, value.__self__))
        elif isinstance(value, partial):
            self._visit((value.func, value.args, value.keywords))
        elif isinstance(value, property):
            self._visit(value.fget)
        elif isinstance(value, staticmethod | classmethod):
            self._visit(value.__func__)
        elif isinstance(value, tuple | list | set | dict):
            items = value.values() if isinstance(value, dict) else value
            if not isinstance(value, tuple):
                self._watch(value, lambda: [*map(id, value), *map(id, items)])
            for item in [*value, *items]:
                self._visit(item)
        elif isinstance(value, torch.Tensor):
            self._watch(value, lambda: (value.requires_grad, _bytes(value)))
        elif isinstance(value, np.ndarray):
            self._watch(value, value.tobytes)
        elif read_state := _random_state_reader(value):
            self._watch(value, read_state)
        elif not isinstance(value, ModuleType | type) or not _is_library(value):
            self._visit_object(value)

    def _visit_function(self, function: FunctionType) -> None:
        if not _is_library(function):
            instructions = list(_instructions(function.__code__))
            # Constants too, for getattr(value, "name").
            named = (i.argval for i in instructions if i.opcode in (*dis.hasname, *dis.hasconst))
            self._names |= {name for name in named if isinstance(name, str)}
            read_globals = {i.argval for i in instructions if i.opname == "LOAD_GLOBAL"}
            self._bind_names(function.__globals__, read_globals)
            self._visit((function.__defaults__, function.__kwdefaults__))
        # A library's wrapper, such as the result of qml.adjoint, holds the user's function.
        for cell in function.__closure__ or ():
            self._bind(id(cell), partial(getattr, cell, "cell_contents", _MISSING))

    def _visit_object(self, value: Any) -> None:
        attributes = getattr(value, "__dict__", {})
        names = self._names | {"__call__", "__getitem__", "forward"}
        if isinstance(value, torch.nn.Module):
            for group in ("_parameters", "_buffers", "_modules"):
                is_opaque = _is_library(type(value))
                self._bind_names(attributes[group], {*attributes[group]} if is_opaque else names)
            names |= {"training"} if _is_library(type(value)) else set()
        self._bind_names(attributes, names)
        if not isinstance(value, type | ModuleType):  # a new attribute may hide one of the class
            self._watch(value, attributes.__len__)
        for base in value.__bases__ if isinstance(value, type) else [type(value)]:
            self._visit(base)
        for name in names.intersection(getattr(type(value), "__slots__", ())):
            self._bind((id(value), name), partial(getattr, value, name, _MISSING))


def global_random_state() -> tuple[Any, ...]:
    return random.getstate(), repr(np.random.get_state()), _bytes(torch.get_rng_state())


def _random_state_reader(value: Any) -> Callable[[], Any] | None:
    if isinstance(value, np.random.Generator):
        return lambda: repr(value.bit_generator.state)
    if isinstance(value, np.random.RandomState):
        return lambda: repr(value.get_state())
    if isinstance(value, torch.Generator):
        return lambda: _bytes(value.get_state())
    return value.getstate if type(value) is random.Random else None


def _bytes(tensor: torch.Tensor) -> bytes:
    return tensor.numpy(force=True).tobytes()


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _is_library(value: Any) -> bool:
    if isinstance(value, FunctionType):
        module = value.__globals__.get("__name__", "")
    else:
        module = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return module.partition(".")[0] in _LIBRARIES
