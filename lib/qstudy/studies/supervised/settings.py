"""The settings that classify and regress studies share."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, TypeAdapter, model_validator

from qstudy.config.base import AS_LIST, DISTINCT, ONE_OR_MORE, Count, Faults, nearest
from qstudy.config.choices import Choices, choices_of
from qstudy.config.metrics import ENTANGLEMENT, Entanglement
from qstudy.config.own_models import FrontEnd
from qstudy.config.splits import Features, Split, Tuning
from qstudy.config.study import Qubits, Sweep
from qstudy.config.training import Backend, Device, Precision, Pretraining, Training
from qstudy.tasks import score_names

_WIDTHS = TypeAdapter[list[int]](Annotated[list[Qubits], *ONE_OR_MORE])
_UNWRAPPED = BeforeValidator(lambda own: own[0] if isinstance(own, list) and len(own) == 1 else own)


def _check_qubits(given: Any) -> Any:
    """One message for a wrong value, where the union would give one for each of its members."""
    return given if given == "columns" else _WIDTHS.validate_python(given)


class SupervisedSettings(Sweep):
    """Keys of classify and regress studies."""

    kind: Literal["classify", "regress"]
    dataset: Annotated[str | Annotated[list[str], Field(min_length=1), DISTINCT], _UNWRAPPED] = (
        Field(description="A kind of data set, or a name under `datasets`; or a list of them.")
    )
    models: Annotated[list[str], *ONE_OR_MORE] = Field(
        description="Built-in circuits, [baselines](training.md#models), and names under "
        "`circuits` or `models`."
    )
    controls: Sequence[str] = ()  # each kind names its own
    qubits: Annotated[list[Qubits] | Literal["columns"], PlainValidator(_check_qubits)] = Field(  # type: ignore[assignment]
        [8],
        description="One width or a list; or, with bundled and generated data sets, `columns`, for "
        "as many as each has columns.",
    )
    score: str | None = Field(
        None,
        description="The [score](training.md#scores) that picks epochs and settings, and heads the "
        "report. By default `accuracy`, `balanced_accuracy` where classes are unbalanced, or `r2`.",
    )
    front_end: FrontEnd | None = Field(
        None,
        description="A [network](training.md#front-ends) ahead of each model: `joint` (the default "
        "for images and EEG), `pretrained`, `none`, or `{file: my_net.py}`.",
    )
    split: Split = Field(Split(), description="See below.")
    tuning: Tuning = Field(Tuning(), description="See below.")
    features: Annotated[Choices, choices_of(Features, ("scaling", "whiten"))] = Field(
        {}, validate_default=True, description="See below."
    )
    training: Annotated[Choices, choices_of(Training, with_defaults=False)] = Field(
        {}, description="See below."
    )
    overrides: dict[str, Annotated[Choices, choices_of(Training, with_defaults=False)]] = Field(
        {}, description="Keys of `training` that differ for a model and its controls, by its name."
    )
    pretraining: Annotated[Choices, choices_of(Pretraining)] = Field(
        {}, validate_default=True, description="See below."
    )
    train_under: Annotated[list[str], *ONE_OR_MORE] = Field(
        ["exact"], description="The [conditions](noise.md) that circuits are trained under."
    )
    test_under: Annotated[list[str], *ONE_OR_MORE] | None = Field(
        None,
        description="The conditions that each is tested under. By default, that of its training.",
    )
    simulator: Backend = Field("qstudy", description="Ours, or one of PennyLane's devices.")
    precision: Precision = Field("float32", description="Of features, weights and our simulator.")
    device: Device = Field("auto", description="Where a front end runs; `auto` takes a GPU if any.")
    skip: Annotated[list[Entanglement], AS_LIST] = Field(
        [],
        description="Entanglement metrics not to take of the trained circuits, of "
        f"{', '.join(f'`{name}`' for name in ENTANGLEMENT)}.",
    )
    measured_rows: Count = Field(100, description="Test rows on which those metrics are taken.")

    @property
    def taken(self) -> list[str]:
        """The entanglement metrics of its circuits."""
        return [name for name in ENTANGLEMENT if name not in self.skip]

    def training_of(self, model: str) -> Choices:
        return self.training | self.overrides.get(model, {})

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        faults, scores = Faults(), score_names(self.kind)
        if self.score not in (None, *scores):
            faults.add(f"unknown score {self.score!r}; {nearest(self.score, scores)}", "score")
        sections = {("training",): self.training, ("pretraining",): self.pretraining}
        for model, own in self.overrides.items():
            sections["overrides", model] = own  # type: ignore[index]
            if model not in self.models:
                faults.add(f"not in models; {nearest(model, self.models)}", "overrides", model)
        monitors = ["score", "loss", *scores]
        allowed = {"monitor": monitors, "plateau_monitor": monitors}
        if self.kind == "regress":
            allowed["loss"] = ["squared_error"]
        for place, section in sections.items():
            for key, names in allowed.items():
                values = section.get(key)
                for value in values if isinstance(values, list) else [values]:
                    if value not in (None, *names):
                        faults.add(f"unknown value {value!r}; {nearest(value, names)}", *place, key)
        faults.raise_any()
        return self
