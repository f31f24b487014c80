"""Finds all that a circuit function read besides its arguments, since a trace freezes it.

The walk starts at the function. It follows the user's code by the names on the lines that ran, and
takes a library's objects whole. Whatever it meets must be of a kind that can be watched.
"""

import pickle
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from operator import attrgetter, methodcaller
from types import (
    CellType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    ModuleType,
)
from typing import Any, cast

import numpy as np
import pennylane as qml
import torch

from qstudy.errors import TraceError
from qstudy.layer import kinds
from qstudy.layer.names import used_names
from qstudy.layer.snapshot import Snapshot, Variable
from qstudy.tracing.observation import Observation
from qstudy.tracing.origins import Line, is_library

MOST_WATCHED_VALUES, MOST_WATCHED_BYTES = 200_000, 64 << 20

_SIZE_NAMES = {"shape", "size", "len", "numel", "nelement"}
_MISSING, _EMPTY_CELL = object(), CellType()


class Reachable:
    """`snapshot` holds what can be watched, and `fault` says if that is not all."""

    def __init__(self, function: Callable[..., Any], seen: Observation) -> None:
        self._seen = seen
        self._attributes: dict[str, Line] = {}
        self._closure_names: dict[str, Line] = {}
        self._globals: set[str] = set()
        self._takes_all = False
        self.fault: TraceError | None
        self._run_names = {code.co_name for code, _ in seen.lines.values()}
        # A later function may name an attribute of an object that was met earlier.
        known = None
        while known != self._names_known():
            known = self._names_known()
            self.snapshot, self.fault = Snapshot(), None
            self._walk(function)
        self.may_read_batch_size = not _SIZE_NAMES.isdisjoint({*self._attributes, *self._globals})

    def _names_known(self) -> tuple[int, int, bool]:
        return len(self._attributes), len(self._closure_names), self._takes_all

    def _walk(self, function: Callable[..., Any]) -> None:
        visited: dict[Any, Any] = {}
        self._bound: set[tuple[int, str]] = set()
        self._waiting: list[tuple[Any, Variable]] = [(function, Variable("its function", None))]
        while self._waiting:
            value, self._variable = self._waiting.pop()
            if id(value) not in visited and value is not _MISSING:
                visited[id(value)] = value
                self._visit(value)
            if len(self.snapshot) > MOST_WATCHED_VALUES:
                self._refuse("is too large to watch for changes")
                return

    def _refuse(self, reason: str = "cannot be watched for changes") -> None:
        name, line, _ = self._variable
        self.fault = self.fault or TraceError(f"it uses `{name}`, which {reason}", line)

    def _follow(self, values: Iterable[Any]) -> None:
        self._waiting += [(value, self._variable) for value in values]

    def _bind(self, owner: Any, name: str, read: Callable[[], Any], line: Line | None) -> None:
        if (id(owner), name) not in self._bound:
            self._bound.add((id(owner), name))
            variable = Variable(name, line) if line else self._variable
            self.snapshot.keep_object(read, variable)
            self._waiting.append((read(), variable))

    def _bind_attributes(
        self, owner: Any, namespace: Mapping[str, Any], names: Collection[str]
    ) -> None:
        for name in [name for name in namespace if name in names]:
            read = partial(namespace.get, name, _MISSING)
            self._bind(owner, name, read, self._attributes.get(name))

    def _visit(self, value: Any) -> None:
        if isinstance(value, kinds.IMMUTABLE) or type(value) is object:
            return
        if isinstance(value, ModuleType):
            self._visit_module(value)
        elif isinstance(value, type):
            self._visit_class(value)
        elif kinds.is_exported(value):
            self._require_pure(value.__module__, value.__name__)
        elif isinstance(value, FunctionType):
            self._visit_function(value)
        elif isinstance(value, torch.Tensor | np.ndarray):
            self._visit_array(value)
        elif isinstance(value, qml.devices.Device):
            self._bind(value, "wires", partial(getattr, value, "wires"), None)
        elif (parts := kinds.parts_of_wrapper(value)) is not None:
            self._follow(parts)
        elif hasattr(type(value), "cache_info"):  # functools.cache: a cleared one may differ
            self.snapshot.keep_content(lambda: value.cache_info()[1:], self._variable)
            self._follow([value.__wrapped__])
        else:
            self._visit_object(value)

    def _require_pure(self, module: str, member: str = "") -> None:
        package = module.partition(".")[0].lstrip("_")
        if package not in kinds.PURE or kinds.IMPURE_MEMBER.fullmatch(member):
            self._refuse()

    def _visit_module(self, module: ModuleType) -> None:
        if not is_library(module.__name__):
            names = vars(module) if self._takes_all else {*self._attributes, *self._run_names}
            self._bind_attributes(module, vars(module), [n for n in names if n != "__builtins__"])
            return
        self._require_pure(module.__name__)
        for name in (self._attributes.keys() & vars(module).keys()) - self._run_names:
            member, variable = vars(module)[name], Variable(name, self._attributes[name])
            is_submodule = isinstance(member, ModuleType) and member.__name__.endswith(f".{name}")
            if is_submodule or kinds.IMPURE_MEMBER.fullmatch(name) or member is torch.Generator:
                self._waiting.append((member, variable))

    def _visit_class(self, kind: type) -> None:
        if (
            kind is torch.Generator
            and "seed" in self._attributes
            and "manual_seed" not in self._attributes
        ):
            self._refuse("draws a fresh random seed")
        if is_library(kind.__module__):
            self._require_pure(kind.__module__, kind.__name__)
            return
        for base in (own for own in kind.__mro__ if not is_library(own.__module__)):
            names = {*self._attributes, *self._run_names}
            if self._takes_all:
                names |= {name for name in vars(base) if not name.startswith(("__", "_abc"))}
            self._bind_attributes(base, vars(base), names - {"__dict__"})

    def _visit_function(self, function: FunctionType) -> None:
        code, namespace = function.__code__, function.__globals__
        # A library's wrapper, such as the result of qml.adjoint, holds the user's function.
        is_wrapper = is_library(namespace.get("__name__"))
        for kind, name, line in () if is_wrapper else used_names(code, namespace, self._seen):
            if kind == "global":
                self._globals.add(name)
                if name in namespace:
                    self._bind(namespace, name, partial(namespace.get, name, _MISSING), line)
                else:
                    builtin = cast(Any, function).__builtins__.get(name)
                    self._waiting.append((builtin, Variable(name, line)))
            elif kind == "module":
                for own in {name, name.partition(".")[0]}:
                    self._follow_module(own, namespace.get("__package__"), line)
            elif kind == "any attribute":
                self._takes_all = True
            else:
                names = self._closure_names if kind == "closure" else self._attributes
                names.setdefault(name, line)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if (is_wrapper or name in self._closure_names) and cell != _EMPTY_CELL:
                read = partial(getattr, cell, "cell_contents")
                self._bind(cell, name, read, None if is_wrapper else self._closure_names[name])
        if not is_wrapper:
            self._bind_attributes(function, vars(function), self._attributes)
        if self._seen.lines_of(code):  # a notebook's autoreload swaps the code in place
            self.snapshot.keep_object(partial(getattr, function, "__code__"), self._variable)
            self._follow([function.__defaults__, function.__kwdefaults__])

    def _follow_module(self, name: str, package: str | None, line: Line) -> None:
        for own in (name, f"{package}.{name}".rstrip(".")):  # an absolute or a relative import
            self._waiting.append((sys.modules.get(own), Variable(name, line)))

    def _visit_array(self, array: Any) -> None:
        keep = partial(self.snapshot.keep_content, variable=self._variable)
        if isinstance(array, torch.Tensor) and id(array) not in self._seen.read_tensors:
            keep(lambda: (array.shape, array.dtype, array.requires_grad))
        elif isinstance(array, torch.Tensor) and array.layout != torch.strided:
            self._refuse()
        elif array.nbytes > MOST_WATCHED_BYTES:
            self._refuse("is too large to watch for changes")
        elif isinstance(array, torch.Tensor):
            keep(lambda: (array.shape, array.requires_grad, _bytes(array)))
            if "grad" in self._attributes:
                self._refuse("has a gradient that cannot be watched for changes")
        else:
            keep(lambda: (array.shape, array.tobytes()))
            self._follow(array.flat if array.dtype == object else ())

    def _visit_object(self, value: Any) -> None:
        kind, module = type(value), type(value).__module__
        if isinstance(value, dict | MappingProxyType):
            # Through dict's own views, since a subclass may compute its items.
            own = dict if isinstance(value, dict) else MappingProxyType
            self._visit_collections(own.keys(value), own.values(value))  # type: ignore[arg-type]
        elif isinstance(value, kinds.COLLECTIONS):
            self._visit_collections(cast(Collection[Any], value))
        elif isinstance(value, tuple | frozenset):
            self._follow(value)
        elif module.startswith("pandas") or not kinds.has_only_attributes(kind):
            self._visit_opaque(value)
            return
        self._follow([kind])
        # What a library's code reads of its own objects is not known, so all of it counts.
        is_whole = self._takes_all or any(map(kinds.reads_own_attributes, kind.__mro__))
        if isinstance(value, torch.nn.Module):
            is_whole = self._takes_all or id(value) in self._seen.called_modules
        self._visit_attributes(value, is_whole)

    def _visit_collections(self, *collections: Collection[Any]) -> None:
        for collection in collections:
            self.snapshot.keep_items(collection, self._variable)
            self._follow(item for item in collection if not isinstance(item, kinds.IMMUTABLE))

    def _visit_opaque(self, value: Any) -> None:
        """An object that keeps its state in C shows it only by pickling. Nothing is unpickled."""
        self._takes_all |= isinstance(value, attrgetter | methodcaller)
        if not is_library(type(value).__module__):
            self._refuse()
        self._require_pure(type(value).__module__)
        variable = self._variable._replace(is_generator=isinstance(value, kinds.GENERATORS))
        try:
            if self.fault is None and len(pickle.dumps(value)) <= MOST_WATCHED_BYTES:
                self.snapshot.keep_content(partial(pickle.dumps, value), variable)
                return
        except Exception:  # what pickling raises is up to the object
            pass
        self._refuse()

    def _visit_attributes(self, value: Any, is_whole: bool) -> None:
        for base in type(value).__mro__:
            for name, member in vars(base).items() if "__slots__" in vars(base) else ():
                is_read = is_whole or name in self._attributes
                if isinstance(member, MemberDescriptorType) and is_read:
                    read = partial(getattr, value, name, _MISSING)
                    self._bind(value, name, read, self._attributes.get(name))
        if (attributes := getattr(value, "__dict__", None)) is None:
            return
        if isinstance(value, qml.qnn.TorchLayer):  # its own state is none of the circuit's
            names = {*self._attributes, *(attributes if is_whole else ())} - {"_traces"}
            self._follow([value.qnode])
        elif is_whole:
            self._visit_collections(attributes.values())
            return
        else:
            names = {*self._attributes}
        self._bind_attributes(value, attributes, names)
        if absent := names - attributes.keys():  # one that is set later would hide the class's
            self.snapshot.keep_object(partial(attributes.keys().isdisjoint, absent), self._variable)
        for group in ("_parameters", "_buffers", "_modules"):
            members = attributes.get(group, {}) if isinstance(value, torch.nn.Module) else {}
            if hasattr(type(value), "__getitem__"):  # a ModuleList or the like
                self._follow([members])
            else:
                self._bind_attributes(members, members, names)


def _bytes(tensor: torch.Tensor) -> bytes:
    return (
        (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True).tobytes()
    )
