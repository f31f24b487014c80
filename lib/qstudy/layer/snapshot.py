"""Remembers values, and says quickly whether any has changed."""

from collections.abc import Callable, Collection
from itertools import chain
from operator import call, is_
from typing import Any, NamedTuple

from qstudy.tracing.origins import Line

_SCALARS = (int, float, complex, str, range)


class Variable(NamedTuple):
    """The name under which the circuit reaches a value, and a line that uses that name."""

    name: str
    line: Line | None
    is_generator: bool = False  # of random numbers


class Snapshot:
    """It is asked on every call of a layer, so its loops run inside `map` and `all`."""

    def __init__(self) -> None:
        self._readers: list[Callable[[], Any]] = []
        self._objects: list[Any] = []
        self._collections: list[Collection[Any]] = []
        self._lengths: list[int] = []
        self._items: list[Any] = []
        self._content_readers: list[Callable[[], Any]] = []
        self._contents: list[Any] = []
        self._variables: dict[int, Variable] = {}  # by the id of a reader or a collection

    def __len__(self) -> int:
        return len(self._readers) + len(self._items) + len(self._contents)

    def keep_object(self, read: Callable[[], Any], variable: Variable) -> None:
        """`read` must go on giving the very same object, or equal numbers."""
        self._objects.append(read())
        self._readers.append(read)
        self._variables[id(read)] = variable

    def keep_items(self, collection: Collection[Any], variable: Variable) -> None:
        """It must go on holding the very same objects."""
        self._collections.append(collection)
        self._lengths.append(len(collection))
        self._items += collection
        self._variables[id(collection)] = variable

    def keep_content(self, read: Callable[[], Any], variable: Variable) -> None:
        """`read` must go on giving an equal value."""
        self._contents.append(read())
        self._content_readers.append(read)
        self._variables[id(read)] = variable

    def has_changed(self) -> bool:
        is_untouched = (
            all(map(is_, map(call, self._readers), self._objects, strict=True))
            and (not self._contents or [*map(call, self._content_readers)] == self._contents)
            and (
                not self._lengths
                or (
                    [*map(len, self._collections)] == self._lengths
                    and all(
                        map(is_, chain.from_iterable(self._collections), self._items, strict=True)
                    )
                )
            )
        )
        return not is_untouched and self.changed() is not None

    def changed(self) -> Variable | None:
        """The first variable that has changed."""
        for read, old in zip(self._readers, self._objects, strict=True):
            if not _is_same(read(), old):
                return self._variables[id(read)]
        start = 0
        for collection, length in zip(self._collections, self._lengths, strict=True):
            if not _is_same([*collection], self._items[start : start + length]):
                return self._variables[id(collection)]
            start += length
        for read, old in zip(self._content_readers, self._contents, strict=True):
            if read() != old:
                return self._variables[id(read)]
        return None


def _is_same(new: Any, old: Any) -> bool:
    """A model may set `self.wires = list(range(n))` anew on every call."""
    if new is old or type(new) is not type(old):
        return new is old
    if type(new) in (list, tuple):
        return len(new) == len(old) and all(map(_is_same, new, old, strict=True))
    return type(new) in _SCALARS and new == old
