"""Draws the training, validation and test rows of one seed and fold."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qstudy.config.base import Misplaced
from qstudy.config.splits import PARTS, Split, class_positions
from qstudy.core.hdf5 import Arrays, read
from qstudy.data.splitters.in_time_order import InTimeOrder
from qstudy.data.splitters.splitter import Rows, Splitter
from qstudy.data.splitters.stratified import Stratified
from qstudy.data.splitters.subjects import Subjects
from qstudy.errors import QStudyError
from qstudy.tasks import task_for

Parts = dict[str, Rows]


def split_dataset(
    dataset: Arrays,
    split: Split,
    seed: int,
    fold: int | None = None,
    inner_folds: int | None = None,
    exact_rows: int | None = None,
    shuffle: bool = True,
) -> list[dict[str, NDArray[Any]]]:
    """The split, and then each of its inner folds, which take the place of its validation part.

    Each has its parts' `_rows` and `_labels` or `_targets`, and the training rows before their
    limit. The first also has the `classes`, and describes itself in `split`. Folds count from 1.
    `exact_rows` is the size that the run is listed under in a learning curve. Without `shuffle`,
    the inner folds follow the order of the rows.
    """
    splits = _Draw(dataset, split, seed, fold, inner_folds).splits(shuffle)
    if exact_rows and (count := len(splits[0]["train_rows"])) < exact_rows:
        raise QStudyError(
            f"split.limits.train: {exact_rows:,} is more than the {count:,} training rows"
        )
    return splits


def splitter_for(dataset: Arrays, strata: NDArray[Any]) -> Splitter:
    if "time" in dataset:
        return InTimeOrder(read(dataset["time"]), strata, "blocks", "in time order")
    is_own = "parts" in dataset
    if "groups" in dataset and is_own:
        return Stratified(read(dataset["groups"]), strata, "groups", "in whole groups")
    if "groups" in dataset:
        return Subjects(read(dataset["groups"]), strata, "groups", "by subject")
    units = read(dataset["twins"]) if is_own and "twins" in dataset else np.arange(len(strata))
    manner = "at random, stratified by class" if "labels" in dataset else "at random"
    return Stratified(units, strata, "rows", manner)


@dataclass
class _Draw:
    dataset: Arrays
    split: Split
    seed: int
    fold: int | None
    inner_folds: int | None

    def __post_init__(self) -> None:
        self.task = task_for("classify" if "labels" in self.dataset else "regress")
        self.targets, self.classes = read(self.dataset[self.task.targets]), None
        if "labels" in self.dataset:
            self.classes, self.targets = _kept_classes(self.dataset, self.split)
            self.rows, strata = np.flatnonzero(self.targets >= 0), self.targets
        else:
            self.rows = np.flatnonzero(~np.isnan(self.targets))
            strata = np.zeros(len(self.targets), int)
        self.splitter = splitter_for(self.dataset, strata)

    def splits(self, shuffle: bool) -> list[dict[str, NDArray[Any]]]:
        parts = self._without_duplicates(self._cross_validated() if self.fold else self._held_out())
        outer = self._limited(parts)
        self._check_classes(parts["train"], outer["train"])
        found = [self._arrays(outer, np.sort(parts["train"])) | self._description(outer)]
        if self.inner_folds:
            seed = self.seed if shuffle else None
            for rest, own in self._folds(outer["train"], self.inner_folds, seed, "tuning.folds"):
                inner = self._without_duplicates({"train": rest, "validation": own})
                if self.classes is not None and len(np.unique(self.targets[inner["train"]])) < 2:
                    raise QStudyError("tuning.folds: one would learn from one class; use fewer")
                found.append(self._arrays(inner, inner["train"]))
        return found

    @cached_property
    def _given(self) -> Parts:
        """The rows that the data set itself assigns to each part."""
        marks = np.zeros(len(self.rows), int)
        if "parts" in self.dataset:
            marks = read(self.dataset["parts"])[self.rows]
        elif "held_out" in self.dataset and not self.fold:
            part = "validation" if self.split.held_out == "validation" else "test"
            marks[read(self.dataset["held_out"])[self.rows]] = PARTS.index(part)
        return {part: self.rows[marks == number] for number, part in enumerate(PARTS)}

    def _held_out(self) -> Parts:
        parts = dict(self._given)
        if self.split.held_out == "both" and (count := len(parts["test"])):
            halves = self.splitter.cut(parts["test"], [count // 2 / count], self.seed)
            parts["validation"], parts["test"] = halves
        missing = [part for part in ("test", "validation") if not len(parts[part])]
        if self.inner_folds:
            parts["train"] = np.concatenate([parts["train"], parts.pop("validation")])
        missing = [part for part in missing if part in parts]
        shares = [getattr(self.split, part) for part in missing]
        cut = self.splitter.cut(parts["train"], shares, self.seed)
        return parts | dict(zip(["train", *missing], cut, strict=True))

    def _cross_validated(self) -> Parts:
        assert self.fold and self.split.folds
        if len(self._given["train"]) < len(self.rows):
            raise QStudyError(
                "split.folds: the data set marks its own parts. Remove `folds`, or the data set's "
                "`split`; `tuning.folds` cross-validates within the training rows"
            )
        folds = self._folds(self.rows, self.split.folds, self.seed, "split.folds")
        train, test = folds[self.fold - 1]
        if self.inner_folds:
            return {"train": train, "test": test}
        train, validation = self.splitter.cut(train, [self.split.validation], self.seed)
        return {"train": train, "validation": validation, "test": test}

    def _folds(self, rows: Rows, count: int, seed: int | None, key: str) -> list[tuple[Rows, Rows]]:
        if self.classes is not None:
            counts = np.bincount(self.targets[rows], minlength=len(self.classes))
            if counts.min() < count:
                raise QStudyError(
                    f"{key}: {count} folds need as many rows of each class, and "
                    f"{self.classes[counts.argmin()]!r} has {counts.min()}"
                )
        try:
            return self.splitter.folds(rows, count, seed)
        except QStudyError as error:
            raise QStudyError(f"{key}: {error}") from None

    def _without_duplicates(self, parts: Parts) -> Parts:
        """A row that recurs in a later part is removed from the earlier one."""
        if "twins" not in self.dataset or not self.splitter.is_random:
            return parts
        duplicates, kept = read(self.dataset["twins"]), dict[str, Rows]()
        for part in (part for part in reversed(PARTS) if part in parts):
            later = duplicates[np.concatenate([self.rows[:0], *kept.values()])]
            kept[part] = parts[part][~np.isin(duplicates[parts[part]], later)]
        return kept

    def _limited(self, parts: Parts) -> Parts:
        limits, found = self.split.limits, {}
        generators = np.random.default_rng(self.seed).spawn(len(PARTS))
        for part, generator in zip(PARTS, generators, strict=True):
            if part not in parts:
                continue
            rows, limit = np.sort(parts[part]), getattr(limits, part)
            if not len(rows):
                message = f"the split leaves no {part} rows, of {len(self.rows)} in all"
                if "twins" in self.dataset:
                    message += "; if equal rows are natural, set duplicates: allow"
                raise QStudyError(message)
            if limit and limit < len(rows):
                rows = self.splitter.sample(rows, limit, limits.even_classes, generator)
            found[part] = rows
        return found

    def _check_classes(self, unlimited: Rows, train: Rows) -> None:
        if self.classes is None:
            return
        if len(np.unique(self.targets[train])) < 2:
            raise QStudyError("the training rows hold only one class")
        absent = np.setdiff1d(self.targets[self.rows], self.targets[unlimited])
        if "parts" in self.dataset and len(absent):
            raise QStudyError(
                f"with seed {self.seed}, the class {self.classes[absent[0]]!r} has no training "
                "row; leave it out by listing the others under split.classes"
            )

    def _arrays(self, parts: Parts, unlimited: Rows) -> dict[str, NDArray[Any]]:
        arrays = {"unlimited_train_rows": unlimited}
        for part, rows in parts.items():
            arrays |= {f"{part}_rows": rows, f"{part}_{self.task.targets}": self.targets[rows]}
        return arrays

    def _description(self, parts: Parts) -> dict[str, NDArray[Any]]:
        splitter, test, given = self.splitter, parts["test"], self._given
        is_fixed = len(given["test"]) or not splitter.is_random
        is_even = self.split.limits.even_classes and self.split.limits.test
        facts = {
            "test_rows": "fixed" if is_fixed else "resampled",
            "unit": splitter.unit,
            "pool": splitter.count(given["test"] if len(given["test"]) else given["train"]),
            "test": splitter.count(test),
            "description": self._sentence(),
            # From all rows, so that every seed and fold has the same one.
            "default_score": self.task.basic_score
            if is_even and self.classes is not None
            else self.task.default_score(self.targets[self.rows]),
            "positive": self.task.positive_class(self.targets[self.rows]),
        }
        arrays = {"split": np.array(json.dumps(facts))}
        if splitter.unit != "rows":
            arrays["test_units"] = splitter.test_units(test)
        return arrays if self.classes is None else arrays | {"classes": self.classes}

    def _sentence(self) -> str:
        manner, folds = self.splitter.manner, self.split.folds
        if self.fold and self.splitter.is_random:
            return f"Each seed divided all rows into {folds} folds {manner}, and tested on each."
        if self.fold:
            return f"{folds} rolling folds were tested, each after training on the rows before it."
        if len(self._given["train"]) < len(self.rows):
            return f"The parts that the data set fixes were kept, and any other was cut {manner}."
        return f"{'Each seed' if self.splitter.is_random else 'We'} split the rows {manner}."


def _kept_classes(dataset: Arrays, split: Split) -> tuple[NDArray[Any], NDArray[Any]]:
    """The classes that the study names, and each row's place among them, or -1."""
    classes, labels = read(dataset["classes"]), read(dataset["labels"])
    if not split.classes:
        return classes, labels
    try:
        kept = class_positions(split.classes, list(classes))
    except Misplaced as fault:
        raise QStudyError(f"split.classes: {fault}") from None
    renumbered = np.full(len(classes), -1)
    renumbered[kept] = range(len(kept))
    return classes[kept], np.where(labels < 0, -1, renumbered[labels])
