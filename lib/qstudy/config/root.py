"""The whole configuration, and the checks that span its sections."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from qstudy.config.base import Misplaced, Name, Section, nearest
from qstudy.config.circuits import BUILTIN_CIRCUITS, CircuitSettings, Qcnn, input_count
from qstudy.config.classify import BASELINES, Classify, Features
from qstudy.config.datasets import BUILTIN_DATASETS, Digits
from qstudy.config.metrics import Metrics
from qstudy.limits import max_qcnn_layers

AnyStudy = Annotated[Classify | Metrics, Field(discriminator="kind")]
_MAY_BE_BLANK = BeforeValidator(lambda given: {} if given is None else given)


class Config(Section):
    """The top level of `config.yaml`."""

    datasets: Annotated[dict[Name, Digits], _MAY_BE_BLANK] = Field(
        {}, description="Data sets, by a name of your choice."
    )
    circuits: Annotated[dict[Name, CircuitSettings], _MAY_BE_BLANK] = Field(
        {}, description="Circuits, by a name of your choice."
    )
    studies: dict[Name, AnyStudy] = Field(
        min_length=1, description="Studies. Each name is a target and a folder in `results/`."
    )

    @property
    def all_datasets(self) -> dict[str, Digits]:
        return BUILTIN_DATASETS | self.datasets

    @property
    def all_circuits(self) -> dict[str, CircuitSettings]:
        return BUILTIN_CIRCUITS | self.circuits

    @property
    def quickstart(self) -> list[str]:
        """The studies marked `quickstart`, or all of them if none is."""
        marked = [name for name, study in self.studies.items() if study.quickstart]
        return marked or list(self.studies)

    def features_of(self, study: Classify) -> Features:
        """A study's feature settings, with the data set's default filled in."""
        if study.features.standardise is not None:
            return study.features
        default = not self.all_datasets[study.dataset].columns_share_a_unit
        return study.features.model_copy(update={"standardise": default})

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name in self.circuits.keys() & set(BASELINES):
            raise Misplaced("that is a baseline's name; choose another", "circuits", name)
        for section, names in [
            ("datasets", list(self.all_datasets)),
            ("circuits", list(self.all_circuits)),
            ("studies", list(self.studies)),
        ]:
            seen: dict[str, str] = {}
            for name in names:
                if (twin := seen.setdefault(name.lower(), name)) != name:
                    message = f"shares a folder with {twin!r} where letter case is ignored"
                    raise Misplaced(message, section, name)
        for name, study in self.studies.items():
            try:
                self._check_models(study)
                if isinstance(study, Classify):
                    self._check_data(study)
            except Misplaced as fault:
                raise Misplaced(str(fault), "studies", name, *fault.place) from None
        return self

    def _check_models(self, study: Classify | Metrics) -> None:
        noun, baselines = ("model", BASELINES) if isinstance(study, Classify) else ("circuit", ())
        for name in study.compared:
            circuit = self.all_circuits.get(name)
            if circuit is None and name not in baselines:
                hint = nearest(name, [*self.all_circuits, *baselines])
                raise Misplaced(f"unknown {noun} {name!r}; {hint}", f"{noun}s")
            if isinstance(circuit, Qcnn):
                _check_qcnn_size(name, min(study.qubits), max(study.layers))

    def _check_data(self, study: Classify) -> None:
        if (dataset := self.all_datasets.get(study.dataset)) is None:
            hint = nearest(study.dataset, self.all_datasets)
            raise Misplaced(f"unknown data set {study.dataset!r}; {hint}", "dataset")
        sizes = study.split.sizes(dataset.row_count)
        for part, rows in sizes.items():
            if rows < dataset.class_count:
                message = f"{part} gets {rows} rows, fewer than the {dataset.class_count} classes"
                raise Misplaced(message, "split")
        for model in study.models:
            circuit = self.all_circuits.get(model)
            available = min(dataset.column_count, sizes["train"] - 1)
            if (needed := input_count(circuit, max(study.qubits))) > available:
                message = f"{model} takes {needed} features, but the data give at most {available}"
                raise Misplaced(message, "models")


def _check_qcnn_size(model: str, qubits: int, layers: int) -> None:
    if qubits < 2:
        raise Misplaced(f"{model} needs at least 2 qubits", "qubits")
    if layers > (most := max_qcnn_layers(qubits)):
        raise Misplaced(
            f"{model} halves its wires in each layer, so {qubits} qubits allow at most {most} "
            f"layer{'s' * (most > 1)}, not {layers}",
            "layers",
        )
