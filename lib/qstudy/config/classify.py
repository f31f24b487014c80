"""A study of `kind: classify`."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from qstudy.config.base import AS_LIST, ONE_OR_MORE, Count, Misplaced, nearest
from qstudy.config.choices import Choices, candidate_count, candidates, choices_of, listed
from qstudy.config.metrics import ENTANGLEMENT, Entanglement
from qstudy.config.splits import Features, Split
from qstudy.config.study import Study, variant_name
from qstudy.config.training import Backend, Device, Precision, Pretraining, Training

Control = Literal["no_entanglement", "frozen", "no_circuit", "logistic", "svm"]
CONTROLS: tuple[Control, ...] = get_args(Control)
FrontEnd = Literal["none", "joint", "pretrained"]


class Classify(Study):
    """Trains models and their controls, and compares their test scores."""

    kind: Literal["classify"] = Field(description="The kind of study.")
    dataset: str = Field(description="A kind of data set, or a name under `datasets`.")
    models: Annotated[list[str], *ONE_OR_MORE] = Field(
        description="Built-in circuits, names under `circuits`, and "
        "[baselines](training.md#models)."
    )
    controls: Annotated[list[Control], AS_LIST] = Field(
        list(CONTROLS), description="The [controls](training.md#controls) of each circuit."
    )
    front_end: FrontEnd | None = Field(
        None,
        description="A [CNN](training.md#front-ends) ahead of each model: `joint` (the default "
        "for images and EEG), `pretrained` or `none`.",
    )
    split: Split = Field(Split(), description="See below.")
    features: Annotated[Choices, choices_of(Features, ("scaling", "whiten"))] = Field(
        {}, validate_default=True, description="See below."
    )
    training: Annotated[Choices, choices_of(Training)] = Field(
        {}, validate_default=True, description="See below."
    )
    overrides: dict[str, Annotated[Choices, choices_of(Training, with_defaults=False)]] = Field(
        {}, description="Keys of `training` that differ for a model and its controls, by its name."
    )
    pretraining: Annotated[Choices, choices_of(Pretraining)] = Field(
        {}, validate_default=True, description="See below."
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
    def compared(self) -> list[str]:
        return self.models

    @property
    def variants(self) -> list[str]:
        if not listed(self.features):
            return [""]
        return [variant_name(f.scaling, f.whiten) for f in candidates(Features, self.features)]

    @property
    def taken(self) -> list[str]:
        """The entanglement metrics of its circuits."""
        return [name for name in ENTANGLEMENT if name not in self.skip]

    def training_of(self, model: str) -> Choices:
        return self.training | self.overrides.get(model, {})

    @model_validator(mode="after")
    def _check_overrides(self) -> Self:
        budget = candidate_count(self.training)
        for model in self.overrides:
            if model not in self.models:
                raise Misplaced(f"not in models; {nearest(model, self.models)}", "overrides", model)
            if (own := candidate_count(self.training_of(model))) != budget:
                message = f"this model would try {own} settings and the others {budget}; "
                raise Misplaced(message + "give all the same number", "overrides", model)
        return self
