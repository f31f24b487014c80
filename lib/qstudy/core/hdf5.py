"""Named arrays in an HDF5 file: the format of data sets, features, checkpoints and models."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from qstudy.core.files import StrPath, atomic, require_version
from qstudy.core.provenance import provenance

FORMAT_VERSION = 1
_LOCKING = False  # files are replaced and never edited, and some cluster file systems have no locks
_BLOCK_BYTES = 1 << 18
Arrays = Mapping[str, NDArray[Any]]


@contextmanager
def writing(path: StrPath, arrays: Arrays) -> Iterator[h5py.File]:
    """A new file with these arrays, to which the block can add one too large for memory."""
    with atomic(path) as draft, h5py.File(draft, "w", locking=_LOCKING) as file:
        file.attrs["format_version"] = FORMAT_VERSION
        file.attrs["provenance"] = json.dumps(provenance())
        add_arrays(file, arrays)
        yield file


def add_arrays(file: h5py.File, arrays: Arrays) -> None:
    for name, array in arrays.items():
        file[name] = array.astype(h5py.string_dtype()) if array.dtype.kind in "UO" else array


def save_arrays(path: StrPath, arrays: Arrays) -> None:
    with writing(path, arrays):
        pass


def open_arrays(path: StrPath) -> h5py.File:
    """The file, with its arrays left on disk."""
    file = h5py.File(path, "r", locking=_LOCKING)
    require_version(path, file.attrs.get("format_version"), FORMAT_VERSION)
    return file


def read(array: Any) -> NDArray[Any]:
    """An array in memory, with text as Python strings."""
    is_stored_text = isinstance(array, h5py.Dataset) and array.dtype.kind == "O"
    return np.asarray(array.asstr()[()], object) if is_stored_text else np.asarray(array)


def read_rows(array: Any, rows: NDArray[Any]) -> NDArray[Any]:
    """These rows of a numeric array, in this order."""
    if isinstance(array, np.ndarray):
        return array[rows]
    found = np.empty((len(rows), *array.shape[1:]), array.dtype)
    # h5py's own selection of scattered rows is far slower than a read for each block that has any.
    order = np.argsort(rows, kind="stable")
    blocks = rows[order] // max(1, _BLOCK_BYTES // max(1, found[:1].nbytes))
    for places in np.split(order, np.flatnonzero(np.diff(blocks)) + 1) if len(rows) else []:
        first, last = rows[places[0]], rows[places[-1]]
        found[places] = array[first : last + 1][rows[places] - first]
    return found


def load_arrays(path: StrPath) -> Arrays:
    with open_arrays(path) as file:
        return {name: read(array) for name, array in file.items()}


def prefixed(prefix: str, arrays: Arrays) -> dict[str, NDArray[Any]]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> dict[str, NDArray[Any]]:
    """The inverse of `prefixed`."""
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}
