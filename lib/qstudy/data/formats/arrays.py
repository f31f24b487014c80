"""A user's arrays."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qstudy.config.base import nearest
from qstudy.config.own_data import ArrayFile
from qstudy.config.table_format import TableFormat
from qstudy.core.hdf5 import save_arrays
from qstudy.core.wording import counted
from qstudy.data.array_files import in_memory, named_arrays
from qstudy.data.cells import Cells
from qstudy.data.formats.parts import Conversion, unit_pixels
from qstudy.data.labelling import (
    PART_NUMBERS,
    Outcome,
    class_outcome,
    labelled_rows,
    target_outcome,
)
from qstudy.data.numbers import read_numbers, stray_word
from qstudy.data.problems import Problems
from qstudy.data.reading import Reading
from qstudy.data.spelling import some
from qstudy.errors import QStudyError


def convert(dataset: ArrayFile, job: Conversion) -> None:
    notes = list[str]()
    if dataset.path.suffix.lower() == ".npy":
        files = (np.load(path, "r", allow_pickle=False) for path in dataset.files_read)
        found = _by_role(
            dict(zip((dataset.inputs, dataset.label), files, strict=True)), dataset, notes
        )
    else:
        with named_arrays(dataset.path) as entries:
            found = _by_role(entries, dataset, notes)
    inputs = found.pop("inputs")
    if inputs.dtype.kind not in "biuf" or not inputs.ndim:
        raise QStudyError(f"expected rows of numbers, got {inputs.dtype} of shape {inputs.shape}")
    if job.task == "classification":
        found["label"] = _from_one_hot(found["label"])
    if inputs.ndim == 2 and len(inputs) != found["label"].size == inputs.shape[1]:
        notes.append("The inputs have a column for each label, and were transposed.")
        inputs = inputs.T
    found = {role: _one_per_row(array, role, len(inputs)) for role, array in found.items()}
    if job.task == "classification":
        outcome = class_outcome(found["label"], dataset, notes)
    else:
        outcome = target_outcome(_targets(found["label"]), notes)
    arrays = _images(inputs) if dataset.images else _features(inputs, dataset, outcome, notes)
    flat = arrays["inputs"].reshape(len(inputs), -1)
    if (is_bad := (~np.isfinite(flat) if dataset.images else np.isinf(flat)).any(axis=1)).any():
        raise QStudyError(f"row {is_bad.argmax()} has a number that is not finite")
    if gaps := int(np.isnan(flat).any(axis=1).sum()):
        notes.append(f"Missing numbers, in {counted(gaps, 'row')}, take the training rows' median.")
    own = found.get("split"), found.get("group")
    save_arrays(job.target, arrays | labelled_rows(dataset, notes, flat, outcome, *own))


def _by_role(
    entries: Mapping[str, Any], settings: ArrayFile, notes: list[str]
) -> dict[str, NDArray[Any]]:
    """The inputs, labels, split and groups, joined from their parts if the file has those."""
    roles = {role: getattr(settings, role) for role in ("inputs", "label", "split", "group")}
    names = {role: _parts_of(name, entries) for role, name in roles.items() if name}
    problems = Problems()
    for role, own in names.items():
        if not own:
            problems.add(f"no array named {roles[role]!r}; {nearest(roles[role], entries)}")
    problems.raise_any()
    # Beside x_train, an x is all of the rows. Beside x_test alone, it is the training rows.
    parts = [part for part in names["inputs"] if part in names["label"]]
    if any(PART_NUMBERS.get(part) == 0 for part in parts):
        parts = [part for part in parts if part]
    if settings.split and "" in names["inputs"]:
        parts = [""]
    for role, own in names.items():
        if absent := [part for part in parts or names["inputs"] if part not in own]:
            problems.add(f"{names['inputs'][absent[0]]!r} has no array for its `{role}`")
    problems.raise_any()
    used = {own[part] for own in names.values() for part in parts}
    if unused := [name for name in entries if name not in used]:
        notes.append(f"Arrays that were not read: {some(unused)}.")
    pieces = {
        role: [in_memory(entries[own[part]]) for part in parts] for role, own in names.items()
    }
    if parts == [""]:
        return {role: own[0] for role, own in pieces.items()}
    lengths = [*map(len, pieces["inputs"])]
    if (labelled := [*map(len, pieces["label"])]) != lengths:
        raise QStudyError(f"the parts have {lengths} inputs and {labelled} labels")
    joined = {role: np.concatenate(own) for role, own in pieces.items()}
    return {"split": np.repeat([part or "train" for part in parts], lengths)} | joined


def _parts_of(wanted: str, entries: Iterable[str]) -> dict[str, str]:
    """The entries such as x, x_test, Xtest, test_x or test/x, by their part, which x lacks."""
    found = {}
    for part in ("", *PART_NUMBERS):
        name, gap = re.escape(wanted), "[ _./-]?" if part else ""
        pattern = re.compile(f"{name}{gap}{part}|{part}{gap}{name}", re.IGNORECASE)
        if matches := [entry for entry in entries if pattern.fullmatch(entry)]:
            found[part] = max(matches, key=lambda entry: wanted in entry)
    return found


def _from_one_hot(labels: NDArray[Any]) -> NDArray[Any]:
    is_table = labels.ndim == 2 and min(labels.shape) > 1 and labels.dtype.kind in "biuf"
    if is_table and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
        return labels.argmax(axis=1)
    return labels


def _one_per_row(array: NDArray[Any], role: str, rows: int) -> NDArray[Any]:
    if array.shape in ((rows,), (rows, 1), (1, rows)):
        return array.ravel()
    raise QStudyError(
        f"expected a {role} for each of {counted(rows, 'row')}, got shape {array.shape}"
    )


def _targets(labels: NDArray[Any]) -> NDArray[np.float64]:
    table = Cells.of_frame(pd.DataFrame({"label": labels.tolist()}))
    numbers = read_numbers(table, ["label"], TableFormat())
    if len(words := np.flatnonzero(numbers.is_word)):
        raise QStudyError(
            f"`label`: {stray_word(table, 'label', words)}. To predict classes, use a study of "
            "`kind: classify`"
        )
    return numbers.values[:, 0]


def _features(
    inputs: NDArray[Any], settings: ArrayFile, outcome: Outcome, notes: list[str]
) -> dict[str, NDArray[Any]]:
    inputs = inputs.astype(np.result_type(inputs.dtype, np.float32), copy=False)
    if inputs.ndim == 1:
        inputs = inputs[:, None]
    flat, kept = inputs.reshape(len(inputs), -1), settings.columns
    if max(kept, default=0) >= flat.shape[1]:
        raise QStudyError(f"`columns`: expected positions below {flat.shape[1]}, got {max(kept)}")
    if not kept and inputs.ndim == 2:
        is_copy = outcome.is_copied_by(inputs)
        if is_copy.all():
            raise QStudyError("each column is the label under another name; `columns` keeps one")
        if is_copy.any():
            copies = some(np.flatnonzero(is_copy))
            notes.append(f"Columns left out as the label under another name: {copies}.")
            kept = np.flatnonzero(~is_copy).tolist()
    if not kept:
        return {"inputs": inputs}
    reading = Reading(array_width=flat.shape[1], array_columns=kept)
    return {"inputs": flat[:, kept]} | reading.entry()


def _images(inputs: NDArray[Any]) -> dict[str, NDArray[Any]]:
    pixels = inputs[..., None] if inputs.ndim == 3 else inputs
    if pixels.ndim != 4 or pixels.shape[3] > pixels.shape[1]:
        raise QStudyError(f"expected rows x height x width x channels, got shape {inputs.shape}")
    if pixels.dtype == np.uint8:
        return {"inputs": pixels, **unit_pixels(pixels.shape[3])}
    return {"inputs": pixels.astype(np.float32)}
