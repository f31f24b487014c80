"""Opens files of named arrays: NumPy's, MATLAB's and HDF5. Nothing is unpickled."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat, whosmat

from qstudy.core.limits import MAX_ARRAY_BYTES
from qstudy.errors import QStudyError, TooLargeError


@contextmanager
def named_arrays(path: Path) -> Iterator[Mapping[str, Any]]:
    """The arrays by name, perhaps not yet read."""
    match path.suffix.lower():
        case ".npz":
            with np.load(path, allow_pickle=False) as archive:
                require_room(sum(member.file_size for member in archive.zip.infolist()))
                yield archive
        case ".mat" if not h5py.is_hdf5(path):
            require_room(sum(8 * math.prod(shape) for _, shape, _ in whosmat(path)))
            yield dict(_of_matlab(loadmat(path, simplify_cells=True)))
        case ".mat":  # version 7.3, which stores the axes in reverse
            with h5py.File(path, "r", locking=False) as file:
                found = _data_sets(file).items()
                yield {name: in_memory(own).T.squeeze() for name, own in found if name[0] != "#"}
        case ".h5" | ".hdf" | ".hdf5":
            with h5py.File(path, "r", locking=False) as file:
                yield _data_sets(file)
        case _:
            raise QStudyError("expected .npz, .npy, .mat or .h5")


def in_memory(entry: Any) -> NDArray[Any]:
    require_room(math.prod(entry.shape) * entry.dtype.itemsize)
    return entry.toarray() if hasattr(entry, "toarray") else np.asarray(entry)


def require_room(size: int) -> None:
    if size > MAX_ARRAY_BYTES:
        raise TooLargeError(
            f"its arrays take {size / 2**30:.1f} GiB, past the limit of {MAX_ARRAY_BYTES >> 30}"
        )


def _data_sets(file: h5py.File) -> dict[str, h5py.Dataset]:
    found: dict[str, Any] = {}
    file.visititems(found.__setitem__)
    return {name: own for name, own in found.items() if isinstance(own, h5py.Dataset)}


def _of_matlab(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A struct's fields are named as `data/x`."""
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _of_matlab(value, f"{prefix}{name}/")
        elif hasattr(value, "shape"):
            yield prefix + name, value
