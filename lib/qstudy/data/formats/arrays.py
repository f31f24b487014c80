"""A user's arrays."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from qstudy.config.base import nearest
from qstudy.config.own_data import ArrayFile
from qstudy.core.hdf5 import Arrays
from qstudy.core.limits import MAX_ARRAY_BYTES
from qstudy.core.wording import counted
from qstudy.data.formats.parts import unit_pixels
from qstudy.data.labelling import PART_NUMBERS, labelled_rows
from qstudy.errors import QStudyError, TooLargeError


def user_arrays(settings: ArrayFile) -> Arrays:
    with _entries(settings) as entries:
        found = _named_arrays(entries, settings)
    inputs, notes = found.pop("inputs"), list[str]()
    if inputs.dtype.kind not in "biuf" or inputs.ndim < 2:
        raise QStudyError(f"expected rows of numbers, got {inputs.dtype} of shape {inputs.shape}")
    for role, array in found.items():
        found[role] = _one_per_row(array, role, len(inputs))
    arrays = _images(inputs) if settings.images else {"inputs": inputs.astype(_real(inputs))}
    flat = arrays["inputs"].reshape(len(inputs), -1)
    for row in np.flatnonzero((~np.isfinite(flat) if settings.images else np.isinf(flat)).any(1)):
        raise QStudyError(f"row {row} has a number that is not finite")
    if gaps := int(np.isnan(flat).any(axis=1).sum()):
        notes.append(f"Missing numbers, in {counted(gaps, 'row')}, take the training rows' median.")
    own = found["label"], found.get("split"), found.get("group")
    return arrays | labelled_rows(settings, notes, flat, *own)


def _real(inputs: NDArray[Any]) -> Any:
    return np.result_type(inputs.dtype, np.float32)


@contextmanager
def _entries(settings: ArrayFile) -> Iterator[Mapping[str, Any]]:
    """The arrays by name, not yet read."""
    match settings.path.suffix.lower():
        case ".npy":
            names = settings.inputs, settings.label
            arrays = [np.load(path, "r", allow_pickle=False) for path in settings.files_read]
            _require_room(arrays[0].nbytes)
            yield dict(zip(names, arrays, strict=True))
        case ".npz":
            with np.load(settings.path, allow_pickle=False) as archive:
                _require_room(sum(member.file_size for member in archive.zip.infolist()))
                yield archive
        case ".h5" | ".hdf" | ".hdf5":
            with h5py.File(settings.path, "r", locking=False) as file:
                found: dict[str, Any] = {}
                file.visititems(found.__setitem__)
                yield {name: own for name, own in found.items() if isinstance(own, h5py.Dataset)}
        case _:
            raise QStudyError("expected .npz, .npy or .h5")


def _require_room(size: int) -> None:
    if size > MAX_ARRAY_BYTES:
        raise TooLargeError(
            f"its arrays take {size / 2**30:.1f} GiB, past the limit of {MAX_ARRAY_BYTES >> 30}"
        )


def _named_arrays(entries: Mapping[str, Any], settings: ArrayFile) -> dict[str, NDArray[Any]]:
    names = {name.lower(): name for name in entries}

    def read(wanted: str) -> NDArray[Any]:
        if (name := wanted if wanted in entries else names.get(wanted.lower())) is None:
            raise QStudyError(f"no array named {wanted!r}; {nearest(wanted, entries)}")
        entry = entries[name]
        _require_room(math.prod(entry.shape) * entry.dtype.itemsize)
        return np.asarray(entry)

    roles = {role: getattr(settings, role) for role in ("inputs", "label", "split", "group")}
    roles = {role: name for role, name in roles.items() if name}
    parts = [part for part in PART_NUMBERS if f"{settings.inputs.lower()}_{part}" in names]
    if settings.inputs.lower() in names or not parts:
        return {role: read(name) for role, name in roles.items()}
    pieces = {role: [read(f"{name}_{part}") for part in parts] for role, name in roles.items()}
    lengths = [*map(len, pieces["inputs"])]
    if (labelled := [*map(len, pieces["label"])]) != lengths:
        raise QStudyError(f"the parts have {lengths} inputs and {labelled} labels")
    joined = {role: np.concatenate(own) for role, own in pieces.items()}
    return {"split": np.repeat(parts, lengths)} | joined


def _one_per_row(array: NDArray[Any], role: str, rows: int) -> NDArray[Any]:
    if array.shape in ((rows,), (rows, 1)):
        return array.ravel()
    is_table = array.ndim == 2 and len(array) == rows and role == "label"
    if is_table and np.isin(array, (0, 1)).all() and (array.sum(axis=1) == 1).all():
        return array.argmax(axis=1)
    raise QStudyError(
        f"expected a {role} for each of {counted(rows, 'row')}, got shape {array.shape}"
    )


def _images(inputs: NDArray[Any]) -> dict[str, NDArray[Any]]:
    pixels = inputs[..., None] if inputs.ndim == 3 else inputs
    if pixels.ndim != 4 or pixels.shape[3] > pixels.shape[1]:
        raise QStudyError(f"expected rows x height x width x channels, got shape {inputs.shape}")
    if pixels.dtype == np.uint8:
        return {"inputs": pixels, **unit_pixels(pixels.shape[3])}
    return {"inputs": pixels.astype(np.float32)}
