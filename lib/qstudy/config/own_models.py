"""The `models` section, and the files that hold users' PyTorch modules."""

from importlib import import_module
from importlib.util import find_spec
from inspect import signature
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from qstudy.config.base import Misplaced, Section, nearest
from qstudy.config.choices import candidate_count, listed
from qstudy.config.python_files import check_defines
from qstudy.core.limits import MAX_CANDIDATES


class ModelFile(Section):
    """A Python file of your own, whose function makes a PyTorch module or an estimator."""

    file: Path = Field(description="Relative to the working directory.")
    function: str = Field("build", description="The function of `inputs` and `outputs` to call.")

    @model_validator(mode="after")
    def _find_function(self) -> Self:
        check_defines(self.file, self.function)
        return self


def name_or_file(*names: str) -> BeforeValidator:
    """One message for a wrong value, where the union would give one for each of its members."""

    def validate(given: Any) -> Any:
        if isinstance(given, dict):
            return ModelFile.model_validate(given)
        if isinstance(given, ModelFile) or given in names:
            return given
        raise ValueError(f"unknown value {given!r}; {nearest(given, [*names, '{file: ...}'])}")

    return BeforeValidator(validate)


Head = Annotated[
    Literal["linear", "attention", "none"] | ModelFile, name_or_file("linear", "attention", "none")
]
FrontEnd = Annotated[
    Literal["none", "joint", "pretrained"] | ModelFile, name_or_file("none", "joint", "pretrained")
]


class OwnModel(Section):
    """Keys of every [model of your own](training.md#your-own-models)."""

    settings: dict[str, Any] = Field(
        {},
        description="Its arguments. A list is several values to try; write an argument that is "
        "itself a list as a list of lists.",
    )
    reads: Literal["features", "all_columns"] = Field(
        "features", description="The circuit's features, or all of the data set's columns."
    )

    @property
    def grid(self) -> list[dict[str, Any]]:
        lists = listed(self.settings)
        return [
            self.settings | dict(zip(lists, own, strict=True)) for own in product(*lists.values())
        ]

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        if not (count := candidate_count(self.settings)):
            raise Misplaced("expected at least one entry in each list", "settings")
        if count > MAX_CANDIDATES:
            message = f"this is {count:,} combinations; the limit is {MAX_CANDIDATES:,}"
            raise Misplaced(message, "settings")
        return self

    def check_task(self, kind: str) -> None:
        """Refuse a model that cannot serve a study of this kind, as far as that shows already."""


class SklearnModel(OwnModel):
    """An estimator of scikit-learn, or of any library that follows its interface."""

    sklearn: str = Field(description="Its class, such as `sklearn.svm.SVC`.")

    def estimator_class(self) -> Any:
        module, _, name = self.sklearn.rpartition(".")
        try:
            names = import_module(module)
        except (ImportError, ValueError, TypeError) as error:
            raise Misplaced(f"cannot import {self.sklearn!r}: {error}", "sklearn") from None
        found = getattr(names, name, None)
        if not (isinstance(found, type) and hasattr(found, "fit") and hasattr(found, "get_params")):
            others = [other for other in dir(names) if other[0].isupper()]
            raise Misplaced(
                f"{module} has no estimator {name!r}; {nearest(name, others)}", "sklearn"
            )
        return found

    @model_validator(mode="after")
    def _check_estimator(self) -> Self:
        if not find_spec("sklearn"):  # under conda, the launcher need not have it
            return self
        arguments = signature(self.estimator_class()).parameters
        if any(own.kind is own.VAR_KEYWORD for own in arguments.values()):
            return self
        if unknown := [key for key in self.settings if key not in arguments]:
            message = f"{self.sklearn} has no such argument; {nearest(unknown[0], arguments)}"
            raise Misplaced(message, "settings", unknown[0])
        return self

    def check_task(self, kind: str) -> None:
        other = {"classify": "Regressor", "regress": "Classifier"}[kind]
        if find_spec("sklearn"):
            mixin = getattr(import_module("sklearn.base"), f"{other}Mixin")
            if issubclass(self.estimator_class(), mixin):
                raise Misplaced(f"{self.sklearn} is a {other.lower()}, and cannot {kind}", "models")


class FileModel(OwnModel, ModelFile):
    """A PyTorch module or an estimator that a file of your own builds."""


def _source(given: Any) -> str | None:
    keys = vars(given) if isinstance(given, Section) else given if isinstance(given, dict) else ()
    return next((f"<{key}>" for key in ("sklearn", "file") if key in keys), None)


ModelSettings = Annotated[
    Annotated[SklearnModel, Tag("<sklearn>")] | Annotated[FileModel, Tag("<file>")],
    Discriminator(
        _source,
        custom_error_type="model_source",
        custom_error_message="expected 'sklearn' or 'file' as a key",
    ),
]
