"""Users' own models: an estimator that is named by its class, or whatever their file builds."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from inspect import signature
from pathlib import Path
from typing import Any

import torch
from torch import nn

from qstudy.config.own_models import SklearnModel, fault_of_task
from qstudy.core.user_files import errors_located_in
from qstudy.errors import QStudyError
from qstudy.models.blueprint import Blueprint, Setup, UserFunction
from qstudy.models.estimator_learner import EstimatorLearner
from qstudy.models.layers import Module
from qstudy.models.network_learner import NetworkLearner
from qstudy.models.user_functions import load_function, with_all_weights
from qstudy.training.learner import Fit, Learner, Member, Objective, Settings
from qstudy.training.network import Network, Weights
from qstudy.training.rows import Rows


def own_learner(blueprint: Blueprint, setup: Setup) -> Learner:
    if isinstance(own := blueprint.own, UserFunction):
        return _of_file(own, blueprint, setup)
    assert own
    return OwnEstimator(blueprint, setup, SklearnModel(sklearn=own).estimator_class(), own)


def _of_file(own: UserFunction, blueprint: Blueprint, setup: Setup) -> Learner:
    function = load_function(own, setup)
    arguments = signature(function).parameters
    takes_all = any(one.kind is one.VAR_KEYWORD for one in arguments.values())

    def build(**settings: Any) -> Any:
        """Settings go to the function if it takes them, and otherwise to its estimator."""
        taken = {key: settings.pop(key) for key in [*settings] if takes_all or key in arguments}
        built = function(blueprint.width, blueprint.outputs, **taken)
        if settings and not hasattr(built, "set_params"):
            raise QStudyError(f"{own.file}: {own.function} takes no argument {min(settings)!r}")
        return built.set_params(**settings) if settings else built

    with torch.random.fork_rng([]):
        example = build(**blueprint.options or setup.grid[0])
    name = f"{own.function} in {own.file}"
    if isinstance(example, nn.Module):
        return OwnNetwork(blueprint, setup, build, name)
    if all(hasattr(example, method) for method in ("fit", "predict", "get_params")):
        if fault := fault_of_task(example, blueprint.task):
            raise QStudyError(f"{name} {fault}")
        return OwnEstimator(blueprint, setup, build, name)
    raise QStudyError(
        f"{own.file}: expected {own.function} to give a PyTorch module or a scikit-learn "
        f"estimator, got {type(example).__name__}"
    )


def _errors_named(blueprint: Blueprint) -> AbstractContextManager[None]:
    """By the estimator's class, or by the user's file and line."""
    path = Path(own.file if isinstance(own := blueprint.own, UserFunction) else str(own))
    return errors_located_in(path, [str(path.resolve())])


def _inputs(blueprint: Blueprint) -> str:
    return "all columns" if blueprint.reads_all_columns else "the circuit's features"


class OwnEstimator(EstimatorLearner):
    label = ""  # the user's name for it stands

    def __init__(self, blueprint: Blueprint, setup: Setup, build: Any, name: str) -> None:
        super().__init__(blueprint, setup)
        self._build, self.description = build, f"the estimator {name}, on {_inputs(blueprint)}"

    def candidates(self, rows: Rows) -> list[Settings]:
        return self.setup.grid

    def make(self, settings: Settings, rows: Rows) -> Any:
        return self._build(**settings)

    def fit(self, members: Sequence[Member], objective: Objective) -> Iterator[tuple[int, Fit]]:
        with _errors_named(self.blueprint):
            yield from super().fit(members, objective)


class OwnNetwork(NetworkLearner):
    label = ""

    def __init__(self, blueprint: Blueprint, setup: Setup, build: Any, name: str) -> None:
        super().__init__(blueprint, setup)
        self._build, self.description = build, f"the network {name}, on {_inputs(blueprint)}"

    def network(self, options: Settings) -> Network:
        def make(_: Weights) -> nn.Module:
            return with_all_weights(self._build(**options), self.blueprint.width)

        return self.finished([Module("module", make, self.blueprint.outputs)])

    def fit(self, members: Sequence[Member], objective: Objective) -> Iterator[tuple[int, Fit]]:
        with _errors_named(self.blueprint):
            yield from super().fit(members, objective)


LEARNER = own_learner
