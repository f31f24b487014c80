"""The `models` section, and the files that hold users' PyTorch modules."""

from importlib import import_module
from importlib.util import find_spec
from inspect import signature
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from qstudy.config.base import Label, Misplaced, Section, nearest
from qstudy.config.choices import Choices, Grid, choices_of, combinations
from qstudy.config.python_files import check_defines
from qstudy.config.shipped import CodeFile
from qstudy.config.splits import OwnFeatures

KERNEL_GRID = {"C": [0.1, 1.0, 10.0, 100.0], "bandwidth": [0.1, 0.2, 0.5, 1.0], "gamma": [0.1, 1.0]}
RBF_GRID = {"C": KERNEL_GRID["C"], "gamma": [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0]}
DIAGNOSED_ROWS, GEOMETRIC_RIDGE = 300, 0.01


class ModelFile(Section):
    """A Python file of your own, whose function makes a PyTorch module or an estimator."""

    file: CodeFile = Field(description="Relative to the working directory.")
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


_HeadName = Literal["linear", "matrix", "attention", "none", "bias", "weighted_fidelity"]
Head = Annotated[_HeadName | ModelFile, name_or_file(*get_args(_HeadName))]
FrontEnd = Annotated[
    Literal["none", "joint", "pretrained"] | ModelFile, name_or_file("none", "joint", "pretrained")
]


class NamedModel(Section):
    """Keys of every entry under `models`."""

    label: Label = None
    settings: Grid = Field(
        {},
        description="Its arguments. A list is several values to try; write an argument that is "
        "itself a list as a list of lists.",
    )
    features: OwnFeatures = {}  # noqa: RUF012

    @property
    def grid(self) -> list[dict[str, Any]]:
        return combinations(self.settings)

    def check_task(self, kind: str) -> None:
        """Refuse a model that cannot serve a study of this kind, as far as that shows already."""


class KernelSettings(Section):
    """Any key may be a list of values to try."""

    C: float = Field(1, gt=0, description="The support vector machine's penalty on errors.")
    bandwidth: float = Field(1, gt=0, description="Multiplies the circuit's inputs.")
    gamma: float = Field(1, gt=0, description="Of a projected kernel.")


class KernelModel(NamedModel):
    """A support vector machine on the [kernel](kernels.md) of a circuit."""

    kernel: Literal["fidelity", "projected"] = Field(description="The kind of kernel.")
    circuit: str = Field(description="A built-in circuit, or a name under `circuits`.")
    settings: Annotated[Choices, choices_of(KernelSettings, with_defaults=False)] = Field(
        {},
        description="One value or a list for `C`, `bandwidth` and, of a projected kernel, `gamma`. "
        f"A key that is not given tries {', '.join(f'{k} {v}' for k, v in KERNEL_GRID.items())}.",
    )

    @property
    def grid(self) -> list[dict[str, Any]]:
        usual = dict(KERNEL_GRID)
        if self.kernel == "fidelity":
            del usual["gamma"]
        return combinations(usual | self.settings)

    @model_validator(mode="after")
    def _check_gamma(self) -> Self:
        if self.kernel == "fidelity" and "gamma" in self.settings:
            raise Misplaced("a fidelity kernel has none; tune `bandwidth`", "settings", "gamma")
        return self


class OwnModel(NamedModel):
    """Keys of every [model of your own](training.md#your-own-models)."""

    reads: Literal["features", "all_columns"] = Field(
        "features", description="The circuit's features, or all of the data set's columns."
    )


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
        takes_all = any(own.kind is own.VAR_KEYWORD for own in arguments.values())
        if not takes_all and (unknown := [key for key in self.settings if key not in arguments]):
            message = f"{self.sklearn} has no such argument; {nearest(unknown[0], arguments)}"
            raise Misplaced(message, "settings", unknown[0])
        for settings in self.grid:
            try:
                estimator = self.estimator_class()(**settings)
                if hasattr(estimator, "_parameter_constraints"):  # scikit-learn's own have them
                    estimator._validate_params()
            except (TypeError, ValueError) as error:
                raise Misplaced(str(error), "settings") from None
        return self

    def check_task(self, kind: str) -> None:
        if not find_spec("sklearn"):
            return
        if fault := fault_of_task(self.estimator_class()(**self.grid[0]), kind):
            raise Misplaced(f"{self.sklearn} {fault}", "models")


def fault_of_task(estimator: Any, kind: str) -> str | None:
    """Why the estimator cannot serve a study of this kind. One that names no role is let pass."""
    if not hasattr(estimator, "predict"):
        return "has no method `predict`"
    tags = getattr(estimator, "__sklearn_tags__", None)
    role = tags().estimator_type if tags else None
    if role in (None, {"classify": "classifier", "regress": "regressor"}[kind]):
        return None
    return f"is a {role.replace('_', ' ')}, and cannot {kind}"


class FileModel(OwnModel, ModelFile):
    """A PyTorch module or an estimator that a file of your own builds."""


def _source(given: Any) -> str | None:
    keys = vars(given) if isinstance(given, Section) else given if isinstance(given, dict) else ()
    return next((f"<{key}>" for key in ("sklearn", "file", "kernel") if key in keys), None)


ModelSettings = Annotated[
    Annotated[SklearnModel, Tag("<sklearn>")]
    | Annotated[FileModel, Tag("<file>")]
    | Annotated[KernelModel, Tag("<kernel>")],
    Discriminator(
        _source,
        custom_error_type="model_source",
        custom_error_message="expected 'sklearn', 'file' or 'kernel' as a key",
    ),
]
