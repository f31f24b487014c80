"""A user's table."""

import json

import numpy as np
import pandas as pd

from qstudy.config.own_data import Table
from qstudy.core.hdf5 import Arrays
from qstudy.core.limits import MAX_PCA_BYTES
from qstudy.core.wording import counted
from qstudy.data.columns import as_features, categories_of, is_row_number
from qstudy.data.labelling import as_texts, labelled_rows, some
from qstudy.data.tables import column, read_table
from qstudy.errors import QStudyError, TooLargeError


def table_arrays(settings: Table) -> Arrays:
    given = {role: getattr(settings, role) for role in ("label", "split", "group", "text")}
    given = {role: str(name) for role, name in given.items() if name is not None}
    frame = read_table(settings.path, settings.table, settings.header, given.values())
    roles = {role: column(frame, name) for role, name in given.items()}
    if roles["label"] in (roles.get(role) for role in ("split", "group", "text")):
        raise QStudyError(f"the label, {roles['label']!r}, cannot serve as anything else")
    labels, notes = frame[roles["label"]], list[str]()
    if "text" in roles:
        texts = frame[roles["text"]].fillna("").astype(str).str.strip()
        arrays: Arrays = {"inputs": texts.to_numpy(object)}
        labels = labels.where(texts != "")
    else:
        arrays = _features(frame, _feature_names(frame, settings, roles, notes), settings, notes)
    own = (frame[roles[role]] if role in roles else None for role in ("split", "group"))
    return dict(arrays) | labelled_rows(settings, notes, arrays["inputs"], labels, *own)


def _feature_names(
    frame: pd.DataFrame, settings: Table, roles: dict[str, str], notes: list[str]
) -> list[str]:
    named = [column(frame, name) for name in settings.columns]
    if roles["label"] in named:
        raise QStudyError(f"the label, {roles['label']!r}, is among the `columns`")
    taken = {*roles.values()} - {*named} | {column(frame, name) for name in settings.ignore}
    labels = pd.factorize(as_texts(frame[roles["label"]]))[0]
    reasons = {
        "empty or constant": lambda values: values.nunique() < 2,
        "row numbers or identifiers": lambda values: not named and is_row_number(values),
        "the label under another name": lambda values: (
            not named and np.array_equal(pd.factorize(values)[0], labels)
        ),
    }
    names = [name for name in named or frame if name not in taken]
    for reason, applies in reasons.items():
        if dropped := dict.fromkeys(name for name in names if applies(frame[name])):
            notes.append(f"Columns left out as {reason}: {some(dropped)}.")
            names = [name for name in names if name not in dropped]
    if not names:
        raise QStudyError(" ".join(["no column is left for the features.", *notes]))
    return names


def _features(frame: pd.DataFrame, names: list[str], settings: Table, notes: list[str]) -> Arrays:
    columns = {name: categories_of(frame[name], settings.ignore_case, notes) for name in names}
    width = sum(len(categories or "1") for categories in columns.values())
    if (size := 8 * width * len(frame)) > MAX_PCA_BYTES:
        raise TooLargeError(
            f"{counted(len(frame), 'row')} of {width:,} features would take {size / 2**30:.1f} "
            f"GiB, past the limit of {MAX_PCA_BYTES >> 30}"
        )
    inputs = as_features(frame, columns)
    notes.append(f"The features are the columns {some(names, 20)}.")
    if worded := [name for name, categories in columns.items() if categories]:
        notes.append(f"Each category of {some(worded)} is a column of 0 and 1.")
    if gaps := int(np.isnan(inputs).any(axis=1).sum()):
        notes.append(f"Missing numbers, in {counted(gaps, 'row')}, take the training rows' median.")
    return {"inputs": inputs, "columns": np.array(json.dumps(columns))}
