"""A support vector machine on a kernel, as a model of a study."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from qstudy.config.own_models import DIAGNOSED_ROWS
from qstudy.core.hdf5 import Arrays
from qstudy.core.limits import check_gram_size
from qstudy.core.progress import Progress
from qstudy.models.blueprint import Blueprint, Setup
from qstudy.models.kernels import diagnostics
from qstudy.models.kernels.kernel import Kernel, semidefinite
from qstudy.models.kernels.machine import fit_machine, machine_loss, machine_outputs
from qstudy.tasks.task import Array
from qstudy.training.learner import Fit, Learner, Member, Objective, Predictor, Settings
from qstudy.training.rows import Inputs, Rows

ROWS_AT_ONCE = 4_096
_Fold = tuple[Rows, Rows | None]


@dataclass
class KernelMachine:
    kernel: Kernel
    stored: Arrays  # the machine, its support vectors' points, and the kernel's settings
    outputs: int

    def __call__(self, inputs: Inputs) -> Array:
        generator, found = self._generator(), []
        for start in range(0, inputs.shape[0], ROWS_AT_ONCE):
            gram = self._gram(
                inputs[start : start + ROWS_AT_ONCE], self.stored["support"], generator
            )
            found.append(machine_outputs(gram, self.stored, self.outputs))
        return np.concatenate(found)

    def arrays(self) -> Arrays:
        return self.stored

    def gram_of(self, inputs: Array) -> Array:
        gram = self._gram(inputs, None, self._generator())
        return semidefinite(gram) if self.kernel.is_sampled else gram

    def _generator(self) -> np.random.Generator:
        """Other shots than in training, and the same at each call."""
        return np.random.default_rng([int(self.stored["seed"]), 1])

    def _gram(self, rows: Array, others: Array | None, generator: np.random.Generator) -> Array:
        if others is not None and not len(others):  # a regression of one constant
            return np.empty((len(rows), 0))
        kernel, weights = self.kernel, self.stored["circuit"]
        points = kernel.points(self.stored["bandwidth"] * rows.astype(float), weights, generator)
        compared = kernel.compare(points, others, weights, generator)
        return kernel.gram(compared, float(self.stored["gamma"]))


class _Compared:
    """The distinct rows of some folds, each simulated once and compared with all the others."""

    def __init__(
        self, kernel: Kernel, folds: Sequence[_Fold], weights: Array, seed: int, bandwidth: float
    ) -> None:
        rows, self.places = _distinct(folds)
        check_gram_size(len(rows), len(rows))
        generator = np.random.default_rng(seed)
        self.points = kernel.points(bandwidth * rows, weights, generator)
        self._kernel, self._table = kernel, kernel.compare(self.points, None, weights, generator)

    def gram(self, rows: Rows, train: Rows, gamma: float) -> Array:
        chosen = np.empty((len(rows), len(train)))
        for own, place in zip(chosen, self.places[rows], strict=True):  # faster than np.ix_
            self._table[place].take(self.places[train], out=own, mode="clip")
        gram = self._kernel.gram(chosen, gamma)
        return semidefinite(gram) if rows is train and self._kernel.is_sampled else gram


def _distinct(folds: Sequence[_Fold]) -> tuple[Array, dict[Rows, Array]]:
    parts = list(dict.fromkeys(part for fold in folds for part in fold if part is not None))
    table = np.concatenate([part.inputs[:] for part in parts], dtype=float)
    rows, places = np.unique(table, axis=0, return_inverse=True)
    edges = np.cumsum([len(part) for part in parts])[:-1]
    return rows, dict(zip(parts, np.split(places, edges), strict=True))


class KernelLearner(Learner):
    """A model's file sets `kernel`."""

    kernel: Kernel

    def __init__(self, blueprint: Blueprint, setup: Setup) -> None:
        self.blueprint, self.setup = blueprint, setup

    def circuit_weights(self, seed: int) -> Array:
        return np.empty(0)

    def candidates(self, rows: Rows) -> list[Settings]:
        return self.setup.grid

    def fit(self, members: Sequence[Member], objective: Objective) -> Iterator[tuple[int, Fit]]:
        # Members by the states that they need, then by their rows, then by gamma.
        tree = defaultdict[tuple[int, float], dict[_Fold, dict[float, list[int]]]](dict)
        for place, (tried, seed, train, validation, *_) in enumerate(members):
            by_gamma = tree[seed, tried.get("bandwidth", 1)].setdefault((train, validation), {})
            by_gamma.setdefault(tried.get("gamma", 1), []).append(place)
        progress = Progress(self.setup.label, len(members))
        for (seed, bandwidth), by_fold in tree.items():
            weights = self.circuit_weights(seed)
            shared = {"circuit": weights, "seed": np.array(seed), "bandwidth": np.array(bandwidth)}
            for folds in self._sharing_rows(list(by_fold)):
                compared = _Compared(self.kernel, folds, weights, seed, bandwidth)
                for places in (own for fold in folds for own in by_fold[fold].values()):
                    fits = self._fits([members[p] for p in places], compared, shared, objective)
                    for place, fit in zip(places, fits, strict=True):
                        yield place, fit
                        progress.step(f"bandwidth {bandwidth:g}")
                del compared  # before the next takes as much again

    def restore(self, arrays: Arrays) -> KernelMachine:
        return KernelMachine(self.kernel, arrays, self.blueprint.outputs)

    def diagnose(self, predictor: Predictor, train: Rows) -> dict[str, float | Array]:
        assert isinstance(predictor, KernelMachine)
        generator = np.random.default_rng(int(predictor.stored["seed"]))
        chosen = generator.permutation(len(train))[:DIAGNOSED_ROWS]
        inputs, targets = train.inputs[chosen].astype(float), train.targets[chosen, None]
        if self.blueprint.classes:
            targets = (targets == np.unique(targets)).astype(float)
        gram = predictor.gram_of(inputs)
        found: dict[str, float | Array] = {
            "kernel_alignment": diagnostics.alignment(gram, targets),
            "kernel_variance": diagnostics.off_diagonal_variance(gram),
            "kernel_spectrum": diagnostics.spectrum(gram),
        }
        if self.blueprint.circuit:
            classical = diagnostics.tuned_rbf(inputs, targets)
            found["geometric_difference"] = diagnostics.geometric_difference(gram, classical)
        return found

    def _sharing_rows(self, folds: list[_Fold]) -> list[list[_Fold]]:
        """All folds together if they part the same rows, as they do where no scaling is fitted.
        Under shots each draws its own, as it would alone."""
        most = max(len(train) + len(validation or ()) for train, validation in folds)
        check_gram_size(most, most)
        if len(folds) > 1 and not self.setup.condition.shots and len(_distinct(folds)[0]) <= most:
            return [folds]
        return [[fold] for fold in folds]

    def _fits(
        self, members: list[Member], compared: _Compared, shared: Arrays, objective: Objective
    ) -> Iterator[Fit]:
        """Of members that differ in C alone."""
        (tried, _, train, validation, *_), task = members[0], objective.task
        points = compared.points[compared.places[train]]
        gamma = tried.get("gamma", 1) / self.kernel.spread(points)
        gram, outputs = compared.gram(train, train, gamma), self.blueprint.outputs
        beside = compared.gram(validation, train, gamma) if validation else gram
        row_weights = None
        if objective.is_balanced:
            row_weights = task.row_weights(train.targets, train.targets, True)
        for member in members:
            support, machine = fit_machine(
                gram, train.targets, member.tried["C"], row_weights, not self.blueprint.classes
            )
            stored = {**shared, **machine, "gamma": np.array(gamma), "support": points[support]}
            fit = Fit(self.restore(stored), dict(member.tried), math.nan)
            count = machine["coefficients"].size + machine["intercepts"].size
            fit.metrics = {"weights": count, "circuit_weights": 0}
            if validation:
                found = machine_outputs(beside[:, support], machine, outputs)
                for name in {task.basic_score, objective.score}:
                    score = task.scores[name](validation.targets, found)
                    fit.metrics[f"validation_{name}"] = score
                fit.score = fit.metrics[f"validation_{objective.score}"]
                fit.loss = machine_loss(found, validation.targets)
            yield fit
