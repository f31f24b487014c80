"""What each name in a study stands for: circuits, baselines, users' models and derived controls."""

from typing import NamedTuple

from qstudy.config.catalog import Catalog
from qstudy.config.circuits import UserCircuit
from qstudy.config.models import ESTIMATORS, NETWORKS, Model
from qstudy.config.training import without_circuit_keys
from qstudy.studies.supervised.settings import SupervisedSettings

ON_THE_CIRCUIT = ("no_entanglement", "frozen")
BASELINES = tuple(n for n in (*NETWORKS, *ESTIMATORS) if n not in ("circuit", *ON_THE_CIRCUIT))


class Lineup(NamedTuple):
    models: dict[str, Model]  # the listed ones, then the controls
    controls: dict[str, list[str]]  # of each circuit


def line_up(study: SupervisedSettings, catalog: Catalog) -> Lineup:
    """Circuits share a control if it would be the same model."""
    models = {name: listed_model(study, catalog, name) for name in study.models}
    controls: dict[str, list[str]] = {name: [] for name in models if models[name].circuit}
    for kind in study.controls:
        shared = control_of(Model(kind="circuit", training=study.training), kind)
        is_taken = kind in catalog.all_circuits or kind in catalog.models
        is_free = not is_taken and models.get(kind, shared) == shared
        for name in controls:
            control = control_of(models[name], kind)
            own_name = kind if is_free and control == shared else f"{name}.{kind}"
            models.setdefault(own_name, control)
            controls[name].append(own_name)
    return Lineup(models, controls)


def listed_model(study: SupervisedSettings, catalog: Catalog, name: str) -> Model:
    training = study.training_of(name)
    if (circuit := catalog.all_circuits.get(name)) is None:
        own = catalog.models.get(name)
        model = Model(kind="own" if own else name, own=own)
        kept = without_circuit_keys(training) if model.has_epochs else {}
        return model.model_copy(update={"training": kept})
    if not isinstance(circuit.start, dict | None):
        training = training | {"circuit_start": circuit.start}
    return Model(
        kind="circuit",
        training=training,
        circuit=name,
        starts=circuit.start if isinstance(circuit.start, dict) else {},
        inputs=circuit.inputs if isinstance(circuit, UserCircuit) else None,
        head=circuit.head,
    )


def control_of(model: Model, kind: str) -> Model:
    """It differs from the model in one thing alone."""
    if kind in ON_THE_CIRCUIT:
        return model.model_copy(update={"kind": kind})
    if kind in ESTIMATORS:
        control = Model(kind=kind)
        return control if control.reads_all_columns else Model(kind=kind, inputs=model.inputs)
    head = "linear" if model.head == "none" else model.head
    training = without_circuit_keys(model.training)
    return Model(kind=kind, training=training, inputs=model.inputs, head=head)
