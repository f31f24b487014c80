"""Calls the functions in users' files that build their models."""

import sys
from collections.abc import Callable
from functools import wraps
from inspect import isclass
from pathlib import Path
from types import ModuleType
from typing import Any

from torch import nn

from qstudy.config.own_models import ModelFile
from qstudy.core.code_hash import code_hash
from qstudy.core.user_files import errors_located_in, user_file
from qstudy.errors import ChangedFileError, QStudyError
from qstudy.models.blueprint import Setup, UserFunction

# A stored estimator names its classes by their module, so a user's file always has this name.
USER_MODULE = "qstudy_user_model"


def described(given: ModelFile) -> UserFunction:
    return UserFunction(file=str(given.file), function=given.function, code=code_hash(given.file))


def load_function(own: UserFunction, setup: Setup) -> Callable[..., Any]:
    path = Path(own.file)
    if not path.is_file():
        message = f"the model is built by {path}, which is not in {Path.cwd()}"
        raise ChangedFileError(message, own.file)
    if not setup.trusts_files and code_hash(path) != own.code:
        message = f"{path} has changed since training; to run it all the same, pass trust=True"
        raise ChangedFileError(message, own.file)
    with user_file(path) as names:
        function, module = names[own.function], ModuleType(USER_MODULE)
        for name, value in names.items():
            if isclass(value) and value.__module__ == names["__name__"]:
                value.__module__ = USER_MODULE
                setattr(module, name, value)
    sys.modules[USER_MODULE] = module

    @wraps(function)
    def located(*arguments: Any, **options: Any) -> Any:
        with errors_located_in(path, [str(path.resolve())]):
            return function(*arguments, **options)

    return located


def user_module(own: UserFunction, setup: Setup, *arguments: Any) -> Callable[[], nn.Module]:
    function = load_function(own, setup)

    def build() -> nn.Module:
        if not isinstance(module := function(*arguments), nn.Module):
            kind = type(module).__name__
            raise QStudyError(f"{own.file}: expected {own.function} to give a module, got {kind}")
        return module

    return build
