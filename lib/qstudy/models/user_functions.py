"""Calls the functions in users' files that build their models."""

import sys
from collections.abc import Callable
from functools import wraps
from inspect import isclass, isfunction
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import nn

from qstudy.config.own_models import ModelFile
from qstudy.core.code_hash import code_hash
from qstudy.core.user_files import errors_located_in, user_file
from qstudy.errors import ChangedFileError, QStudyError
from qstudy.models.blueprint import Setup, UserFunction

USER_MODULE = "qstudy_user_model_"  # how the names of users' modules start in a stored estimator


def described(given: ModelFile) -> UserFunction:
    return UserFunction(file=str(given.file), function=given.function, code=code_hash(given.file))


def load_function(own: UserFunction, setup: Setup) -> Callable[..., Any]:
    path = Path(own.file)
    if not path.is_file() and setup.trusts_files:
        path = setup.study_folder / path
    if not path.is_file():
        message = (
            f"the model is built by {own.file}, which is not in {Path.cwd()}; to run the file in "
            "the study's own folder, pass trust=True"
        )
        raise ChangedFileError(message, own.file)
    if not setup.trusts_files and code_hash(path) != own.code:
        message = f"{path} has changed since training; to run it all the same, pass trust=True"
        raise ChangedFileError(message, own.file)
    with user_file(path) as names:
        function, loaded = names[own.function], dict(sys.modules)
    for name in loaded.keys() - sys.modules.keys():
        _keep_importable(loaded[name], f"{USER_MODULE}{own.code[:12]}")

    @wraps(function)
    def located(*arguments: Any, **options: Any) -> Any:
        with errors_located_in(path, [str(path.resolve())]):
            return function(*arguments, **options)

    return located


def _keep_importable(module: ModuleType, package: str) -> None:
    """A stored estimator names its classes and functions by their module, so that needs a name
    that is the same in every process."""
    name = f"{package}.{module.__name__.rpartition('.')[2]}"
    for value in [*vars(module).values()]:
        if (isclass(value) or isfunction(value)) and value.__module__ == module.__name__:
            value.__module__ = name
    sys.modules[name] = module


def user_module(
    own: UserFunction, setup: Setup, inputs: int | tuple[int, ...], outputs: int
) -> Callable[[], nn.Module]:
    function = load_function(own, setup)

    def build() -> nn.Module:
        if not isinstance(module := function(inputs, outputs), nn.Module):
            kind = type(module).__name__
            raise QStudyError(f"{own.file}: expected {own.function} to give a module, got {kind}")
        return with_all_weights(module, inputs)

    return build


def with_all_weights(module: nn.Module, inputs: int | tuple[int, ...]) -> nn.Module:
    """Lazy layers make their weights when they first see a batch."""
    if any(map(nn.parameter.is_lazy, module.parameters())):
        with torch.no_grad():
            module.eval()(torch.zeros(2, *np.atleast_1d(inputs)))
    return module
