"""What each name in a classify study stands for: circuits, baselines and derived controls."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

from pydantic import Field

from qstudy.config.base import Section
from qstudy.config.choices import Choices, candidate_count
from qstudy.config.circuits import CircuitSettings, UserCircuit
from qstudy.config.classify import CONTROLS, Classify, Control, FrontEnd
from qstudy.config.data_forms import Dataset, Encoder
from qstudy.config.splits import Split
from qstudy.config.training import Backend, Device, Precision, without_circuit_keys

Baseline = Literal[
    "linear", "mlp", "baseline", "attention", "logistic", "logistic_cos", "svm", "cnn"
]
BASELINES: tuple[str, ...] = get_args(Baseline)
FITTED = ("logistic", "logistic_cos", "svm")  # by scikit-learn, on fixed features
ON_THE_CIRCUIT = ("circuit", "no_entanglement", "frozen")


class Model(Section):
    kind: Literal["circuit", Baseline, Control]
    training: Choices = Field({})
    circuit: str | None = None  # the name of the circuit that it runs
    inputs: int | None = None  # by default, one per qubit
    head: Literal["linear", "attention"] = "linear"

    @property
    def reads(self) -> tuple[str, ...]:
        """Its input, side by side: the angles, the components before their scaling, or both."""
        if self.head == "attention":
            return ("features", "components") if self.circuit else ("components",)
        return ("components",) if self.kind in ("baseline", "attention") else ("features",)


class Job(Section):
    """Every setting that a run depends on. Those that cannot matter to it keep their defaults."""

    model: Model
    front_end: FrontEnd
    split: Split | None = None  # if it trains a CNN; otherwise its features are split already
    encoder: Encoder | None = None
    simulator: Backend = "qstudy"
    precision: Precision = "float32"
    device: Device = "auto"
    budget: int = 1  # how many settings a model that scikit-learn fits may try


def job_of(study: Classify, model: Model, dataset: Dataset) -> Job:
    own: dict[str, Any] = {"front_end": study.front_end}
    if model.kind == "cnn":
        model = Model(kind="cnn", training=study.pretraining)
    if model.kind == "cnn" or study.front_end == "joint":
        own |= {"split": study.split, "device": study.device}
    if model.kind in FITTED:
        model, own["budget"] = _control(model, model.kind), candidate_count(study.training)
    else:
        own["precision"] = study.precision
    if model.circuit:
        own["simulator"] = study.simulator
    if dataset.form == "texts":
        own["encoder"] = dataset.embedding
    return Job(model=model, **own)


class Lineup(Section):
    """Every model of a study, and the names of each circuit's controls."""

    models: dict[str, Model]
    controls: dict[str, list[str]]


def line_up(study: Classify, circuits: Mapping[str, CircuitSettings]) -> Lineup:
    """`study.front_end` is filled in. Circuits share a control if it would be the same model."""
    models = {name: listed_model(study, name, circuits.get(name)) for name in study.models}
    kinds = [k for k in study.controls if k not in FITTED or study.front_end != "joint"]
    controls: dict[str, list[str]] = {name: [] for name in study.models if name in circuits}
    for kind in sorted(set(kinds), key=CONTROLS.index):
        shared = _control(Model(kind="circuit", training=study.training), kind)
        is_free = kind not in circuits and _control(models.get(kind, shared), kind) == shared
        for name in controls:
            control = _control(models[name], kind)
            own_name = kind if is_free and control == shared else f"{name}.{kind}"
            models.setdefault(own_name, control)
            controls[name].append(own_name)
    return Lineup(models=models, controls=controls)


def listed_model(study: Classify, name: str, circuit: CircuitSettings | None) -> Model:
    training = study.training_of(name)
    if circuit is None:
        return Model.model_validate({"kind": name, "training": training})
    return Model(
        kind="circuit",
        training=training | ({"circuit_start": circuit.start} if circuit.start else {}),
        circuit=name,
        inputs=circuit.inputs if isinstance(circuit, UserCircuit) else None,
        head=circuit.head,
    )


def _control(model: Model, kind: Any) -> Model:
    if kind in ON_THE_CIRCUIT:
        return model.model_copy(update={"kind": kind})
    if kind in FITTED:
        return Model(kind=kind, inputs=model.inputs)
    training = without_circuit_keys(model.training)
    return Model(kind=kind, training=training, inputs=model.inputs, head=model.head)
