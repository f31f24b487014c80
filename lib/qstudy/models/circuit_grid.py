"""A model whose circuit has several settings to try, such as its layers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from qstudy.core.hdf5 import Arrays
from qstudy.errors import QStudyError
from qstudy.models.blueprint import Blueprint, Setup
from qstudy.models.learners import learner_for
from qstudy.tasks.task import Array
from qstudy.training.learner import Fit, Learner, Member, Objective, Predictor, Settings
from qstudy.training.rows import Rows


class CircuitGrid(Learner):
    """Has a learner for each of the circuits. Settings that give equal gates are trained once."""

    def __init__(self, grid: list[Settings], blueprints: list[Blueprint], setup: Setup) -> None:
        self._grid, self._blueprints = grid, blueprints
        self._learners = {
            place: learner_for(own, setup)
            for place, own in enumerate(blueprints)
            if blueprints.index(own) == place
        }
        self._first_equal = [blueprints.index(own) for own in blueprints]
        for name in ("label", "description", "has_epochs", "has_logits", "reads"):
            setattr(self, name, getattr(self._learners[0], name))

    def blueprint_of(self, tried: Settings) -> Blueprint:
        return self._blueprints[self._place(tried)]

    def candidates(self, rows: Rows) -> list[Settings]:
        others = self._learners[0].candidates(rows)
        if shared := others[0].keys() & self._grid[0].keys():
            raise QStudyError(f"both the circuit and its model try {min(shared)!r}; rename one")
        return [own | of_circuit for own, of_circuit in product(others, self._grid)]

    def fit(self, members: Sequence[Member], objective: Objective) -> Iterator[tuple[int, Fit]]:
        equal = defaultdict[int, dict[str, list[int]]](lambda: defaultdict(list))
        for place, member in enumerate(members):
            circuit = self._first_equal[self._place(member.tried)]
            same = member.tried | self._grid[circuit], member.seed, member.epochs, member.key
            equal[circuit][repr(same)].append(place)
        for circuit, by_rest in equal.items():
            groups = list(by_rest.values())
            for group, fit in self._learners[circuit].fit(
                [members[g[0]] for g in groups], objective
            ):
                for place in groups[group]:
                    own = self._grid[self._place(members[place].tried)]
                    yield place, replace(fit, settings=fit.settings | own)

    def restore(self, arrays: Arrays) -> Predictor:
        raise NotImplementedError("a stored model has the blueprint of the circuit that was chosen")

    def diagnose(self, predictor: Predictor, train: Rows) -> dict[str, float | Array]:
        return self._learners[0].diagnose(predictor, train)

    def _place(self, tried: Settings) -> int:
        return self._grid.index({key: tried[key] for key in self._grid[0]})
