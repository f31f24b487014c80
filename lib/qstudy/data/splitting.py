"""Draws one seed's training, validation and test rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.model_selection import train_test_split

from qstudy.config.base import Misplaced
from qstudy.config.splits import PARTS, Split, class_positions
from qstudy.core.hdf5 import Arrays, read
from qstudy.errors import QStudyError

Numbers = NDArray[Any]


def split_dataset(dataset: Arrays, split: Split, seed: int) -> dict[str, NDArray[Any]]:
    """`classes`, each part's `_rows` and `_labels`, and the training rows before their limit."""
    classes, labels = read(dataset["classes"]), read(dataset["labels"])
    if split.classes:
        try:
            kept = class_positions(split.classes, list(classes))
        except Misplaced as fault:
            raise QStudyError(f"split.classes: {fault}") from None
        renumbered = np.full(len(classes), -1)
        renumbered[kept] = range(len(kept))
        classes, labels = classes[kept], renumbered[labels]
    rows = np.flatnonzero(labels >= 0)
    if "parts" in dataset:
        parts = _own(dataset, rows, labels, split, seed)
    elif "groups" in dataset:
        parts = _by_group(rows, read(dataset["groups"])[rows], split, seed)
    elif "held_out" in dataset:
        is_held_out = read(dataset["held_out"])[rows]
        parts = _official(rows[~is_held_out], rows[is_held_out], labels, split, seed)
    else:
        sizes = split.sizes(len(rows))
        rest, test = _cut(rows, sizes["test"], labels, seed)
        parts = (*_cut(rest, sizes["validation"], labels, seed), test)
    if "twins" in dataset:
        parts = _without_twins(*parts, read(dataset["twins"]))

    arrays = {"classes": classes, "unlimited_train_rows": np.sort(parts[0])}
    generators = np.random.default_rng(seed).spawn(len(PARTS))
    for part, numbers, generator in zip(PARTS, parts, generators, strict=True):
        if not len(numbers):
            hint = "; if equal rows are natural, set duplicates: allow" * ("twins" in dataset)
            raise QStudyError(f"the split leaves no {part} rows, of {len(rows)} in all{hint}")
        chosen = even_sample(np.sort(numbers), labels, getattr(split.limits, part), generator)
        arrays |= {f"{part}_rows": chosen, f"{part}_labels": labels[chosen]}
    if len(np.unique(arrays["train_labels"])) < 2:
        raise QStudyError("the training rows hold only one class")
    if "parts" in dataset:
        for absent in classes[np.setdiff1d(labels[rows], labels[parts[0]])]:
            raise QStudyError(
                f"with seed {seed}, the class {absent!r} has no training row; leave it out by "
                "listing the others under split.classes"
            )
    return arrays


def even_sample(
    rows: Numbers, labels: Numbers, limit: int | None, generator: np.random.Generator
) -> Numbers:
    """At most `limit` rows, sorted. Classes take turns, until they run out."""
    if limit is None or limit >= len(rows):
        return rows
    shuffled = generator.permutation(rows)
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    turn = np.arange(len(rows)) - np.searchsorted(labels[by_class], labels[by_class])
    return np.sort(by_class[np.lexsort((generator.random(len(rows)), turn))[:limit]])


def _cut(rows: Numbers, size: int, labels: Numbers, seed: int) -> tuple[Numbers, Numbers]:
    """The rest, and `size` rows with the classes in proportion as far as there are enough."""
    if not 0 < size < len(rows):
        raise QStudyError(f"the split would cut {size} of {len(rows)} rows; change its shares")
    counts = np.bincount(labels[rows])
    strata = np.where(counts[labels[rows]] > 1, labels[rows], counts.argmax())
    has_room = len(np.unique(strata)) <= min(size, len(rows) - size)
    stratify = strata if has_room else None
    rest, part = train_test_split(rows, test_size=size, stratify=stratify, random_state=seed)
    return rest, part


def _official(
    train: Numbers, held_out: Numbers, labels: Numbers, split: Split, seed: int
) -> tuple[Numbers, Numbers, Numbers]:
    if split.held_out == "both":
        return train, *_cut(held_out, len(held_out) // 2, labels, seed)
    if split.held_out == "test":
        return *_cut(train, split.sizes(len(train))["validation"], labels, seed), held_out
    rest, test = _cut(train, split.sizes(len(train))["test"], labels, seed)
    return rest, held_out, test


def _own(
    dataset: Arrays, rows: Numbers, labels: Numbers, split: Split, seed: int
) -> tuple[Numbers, Numbers, Numbers]:
    """The parts that a user marked. Any other is cut from the training rows, in whole groups or
    sets of equal rows, stratified by the commonest class of each."""
    marks = read(dataset["parts"])[rows]
    train, validation, test = (rows[marks == part] for part in range(len(PARTS)))
    key = next((key for key in ("groups", "twins") if key in dataset), None)
    _, units = np.unique(read(dataset[key])[train] if key else train, return_inverse=True)
    majority = csr_array((np.ones(len(train)), (units, labels[train]))).argmax(axis=1)
    rest, sizes = np.arange(len(majority)), split.sizes(len(majority))
    if not len(test):
        rest, cut = _cut(rest, max(1, sizes["test"]), majority, seed)
        test = train[np.isin(units, cut)]
    if not len(validation):
        rest, cut = _cut(rest, max(1, sizes["validation"]), majority, seed)
        validation = train[np.isin(units, cut)]
    return train[np.isin(units, rest)], validation, test


def _by_group(
    rows: Numbers, groups: Numbers, split: Split, seed: int
) -> tuple[Numbers, Numbers, Numbers]:
    names = np.random.default_rng(seed).permutation(np.unique(groups))
    sizes = split.sizes(len(names))
    edges = np.cumsum([max(1, sizes["test"]), max(1, sizes["validation"])])
    test, validation, train = (rows[np.isin(groups, part)] for part in np.split(names, edges))
    return train, validation, test


def _without_twins(
    train: Numbers, validation: Numbers, test: Numbers, twins: Numbers
) -> tuple[Numbers, Numbers, Numbers]:
    """A row that recurs in a later part is dropped from the earlier one."""
    later = twins[np.concatenate([validation, test])]
    unseen = validation[~np.isin(twins[validation], twins[test])]
    return train[~np.isin(twins[train], later)], unseen, test
