"""Named arrays in an HDF5 file: the format of data sets, features and trained weights."""

from collections.abc import Mapping
from typing import Any

import h5py
from numpy.typing import NDArray

from qstudy.files import StrPath, atomic, require_version

FORMAT_VERSION = 1
Arrays = Mapping[str, NDArray[Any]]


def save_arrays(path: StrPath, arrays: Arrays) -> None:
    with atomic(path) as draft, h5py.File(draft, "w") as file:
        file.attrs["format_version"] = FORMAT_VERSION
        for name, array in arrays.items():
            file[name] = array.astype(h5py.string_dtype()) if array.dtype.kind == "U" else array


def load_arrays(path: StrPath) -> Arrays:
    with h5py.File(path, "r") as file:
        require_version(path, file.attrs.get("format_version"), FORMAT_VERSION)
        return {
            name: array.asstr()[()].astype(str) if array.dtype.kind == "O" else array[()]
            for name, array in file.items()
        }
