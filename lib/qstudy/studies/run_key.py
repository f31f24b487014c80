"""The axes of a run, its folder and its columns.

An axis that a study does not vary is None, and stays out of both paths and tables.
"""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

# The axes that have a folder of their own, with the start of its name.
_BEFORE_SEED = {"dataset": "data-", "train_rows": "rows", "train_under": "trained-"}
_AFTER_SEED = {"fold": "fold", "test_under": "tested-"}
_NUMBERS = {"seed", "qubits", "layers", "train_rows", "fold", "inputs"}
_NAME = r"[A-Za-z][A-Za-z0-9_.-]*"
_VARIANT = r"(?:_(?P<scaling>[a-z]+)_(?P<whiten>whitened|unwhitened))?"


def _axis(axis: str, start: str, before: str = "", after: str = "") -> str:
    value = r"\d+" if axis in _NUMBERS else _NAME
    return f"(?:{before}{start}(?P<{axis}>{value}){after})?"


_RUN = re.compile(
    rf"(?P<model>{_NAME})/q(?P<qubits>\d+)_l(?P<layers>\d+){_VARIANT}/"
    + "".join(_axis(*own, after="/") for own in _BEFORE_SEED.items())
    + r"seed(?P<seed>\d+)"
    + "".join(_axis(*own, before="/") for own in _AFTER_SEED.items())
)
_CLOUD_RUN = re.compile(rf"(?P<model>{_NAME})/(?P<dataset>{_NAME})/seed(?P<seed>\d+)")
_FEATURES = re.compile(
    _axis("model", "for-", after="/")
    + "".join(_axis(axis, _BEFORE_SEED[axis], after="/") for axis in ("dataset", "train_rows"))
    + rf"n(?P<inputs>\d+){_VARIANT}_seed(?P<seed>\d+)(?:_fold(?P<fold>\d+))?"
)
# For Snakemake's wildcards, which cannot hold named groups.
# A run's pattern leaves out the folder of a test, which the rule that tests it names itself.
RUN_PATTERN, CLOUD_RUN_PATTERN, FEATURES_PATTERN = (
    re.sub(r"\?P<\w+>", "?:", own.pattern.removesuffix(_axis("test_under", "tested-", "/")))
    for own in (_RUN, _CLOUD_RUN, _FEATURES)
)


@dataclass(frozen=True)
class RunKey:
    """
    >>> key = RunKey("qcnn", seed=7, qubits=8, layers=2, train_rows=100, fold=3)
    >>> key.folder, RunKey.parse(key.folder) == key
    ('qcnn/q8_l2/rows100/seed7/fold3', True)
    """

    model: str
    seed: int
    qubits: int = 0  # 0 in a manifold study, as are the layers
    layers: int = 0
    scaling: str | None = None
    whiten: bool | None = None
    dataset: str | None = None
    train_rows: int | None = None
    train_under: str | None = None
    fold: int | None = None  # from 1
    test_under: str | None = None

    @classmethod
    def parse(cls, folder: str) -> Self:
        return cls(**_values(_RUN.fullmatch(folder) or _CLOUD_RUN.fullmatch(folder)))

    @classmethod
    def parse_features(cls, name: str) -> tuple[Self, int]:
        """The axes that features depend on, and how many features there are."""
        values = _values(_FEATURES.fullmatch(name))
        count = values.pop("inputs")
        return cls(values.pop("model", ""), **values), count

    @property
    def folder(self) -> str:
        if not self.qubits:
            return f"{self.model}/{self.dataset}/seed{self.seed}"
        size = f"q{self.qubits}_l{self.layers}{self._variant}"
        before, after = self._folders(_BEFORE_SEED), self._folders(_AFTER_SEED)
        return "/".join([self.model, size, *before, f"seed{self.seed}", *after])

    def features_name(self, count: int, owner: str | None = None) -> str:
        """`owner` is the model whose own settings they follow, if not the study's."""
        fold = f"_fold{self.fold}" if self.fold else ""
        folders = replace(self, train_under=None)._folders(_BEFORE_SEED)
        if owner:
            folders.insert(0, f"for-{owner}")
        return "/".join([*folders, f"n{count}{self._variant}_seed{self.seed}{fold}"])

    @property
    def columns(self) -> dict[str, Any]:
        """What tells this run apart in a table."""
        columns = {axis: value for axis, value in vars(self).items() if value is not None}
        if not self.qubits:
            del columns["qubits"], columns["layers"]
        return columns

    @property
    def circuit(self) -> tuple[str, int, int]:
        return self.model, self.qubits, self.layers

    @property
    def _variant(self) -> str:
        if self.scaling is None:
            return ""
        return f"_{self.scaling}_{'whitened' if self.whiten else 'unwhitened'}"

    def _folders(self, axes: dict[str, str]) -> list[str]:
        values = vars(self)
        return [
            f"{start}{values[axis]}" for axis, start in axes.items() if values[axis] is not None
        ]

    def __str__(self) -> str:
        axes = [f"{axis.replace('_', ' ')} {value}" for axis, value in self.columns.items()]
        return f"{self.model} ({', '.join(axes[1:])})"


def _values(found: re.Match[str] | None) -> dict[str, Any]:
    assert found, "a wildcard's constraint lets through only what parses"
    given = {axis: text for axis, text in found.groupdict().items() if text is not None}
    values: dict[str, Any] = {a: int(text) if a in _NUMBERS else text for a, text in given.items()}
    if "whiten" in values:
        values["whiten"] = values["whiten"] == "whitened"
    return values
