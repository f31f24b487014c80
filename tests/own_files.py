"""Converts a user's file, and reads new rows for it."""

import json

import numpy as np
from qstudy.config.datasets import parse_dataset
from qstudy.core.hdf5 import load_arrays
from qstudy.data.converting import convert
from qstudy.data.new_rows import NewRows


def converted(path, kind="table", task="classification", **keys):
    keys = ({"label": "kind"} if kind == "table" else {}) | keys
    target = path.with_name("out.h5")
    convert(parse_dataset({"kind": kind, "path": path, **keys}), {}, target, task=task)
    return load_arrays(target)


def of_text(folder, text, name="a.csv", /, **keys):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return converted(folder / name, **keys)


def of_frame(folder, frame, **keys):
    return of_text(folder, frame.to_csv(index=False), "wine.csv", **keys)


def notes(data):
    return " ".join(data["notes"])


def columns(data):
    return json.loads(data["columns"].item())


def new_rows(data, given, **arguments):
    reader = NewRows(
        data["inputs"].shape[1:],
        has_pixels="mean" in data,
        columns=columns(data) if "columns" in data else None,
        allows_gaps=True,
        reading=data["reading"].item() if "reading" in data else None,
        **arguments,
    )
    return np.concatenate([*reader.batches(given)])
