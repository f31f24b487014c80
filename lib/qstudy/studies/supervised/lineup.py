"""What each name in a study stands for: circuits, baselines, users' models and derived controls."""

from typing import Any, NamedTuple

from qstudy.config.catalog import Catalog
from qstudy.config.choices import Choices
from qstudy.config.circuits import UserCircuit
from qstudy.config.models import ESTIMATORS, NETWORKS, Model
from qstudy.config.own_models import KernelModel
from qstudy.config.training import without_circuit_keys
from qstudy.studies.supervised.settings import SupervisedSettings

ON_THE_CIRCUIT = ("no_entanglement", "frozen")
BASELINES = tuple(n for n in (*NETWORKS, *ESTIMATORS) if n not in ("circuit", *ON_THE_CIRCUIT))
# A kernel's circuit is not trained, and its machine without a circuit is the tuned RBF kernel's.
_FOR_KERNELS = {"frozen": None, "no_circuit": None, "svm": "rbf"}


class Lineup(NamedTuple):
    models: dict[str, Model]  # the listed ones, then the controls
    controls: dict[str, list[str]]  # of each circuit


def line_up(study: SupervisedSettings, catalog: Catalog) -> Lineup:
    """Circuits share a control if it would be the same model."""
    models = {name: listed_model(study, catalog, name) for name in study.models}
    controls: dict[str, list[str]] = {name: [] for name in models if models[name].circuit}
    for asked in study.controls:
        for name in controls:
            kind = _FOR_KERNELS.get(asked, asked) if models[name].kind == "kernel" else asked
            if kind is None:
                continue
            shared = control_of(Model(kind="circuit", training=study.training), kind)
            is_taken = kind in catalog.all_circuits or kind in catalog.models
            is_free = not is_taken and models.get(kind, shared) == shared
            control = control_of(models[name], kind)
            own_name = kind if is_free and control == shared else f"{name}.{kind}"
            models.setdefault(own_name, control)
            controls[name].append(own_name)
    return Lineup(models, controls)


def listed_model(study: SupervisedSettings, catalog: Catalog, name: str) -> Model:
    training = study.training_of(name)
    if own := catalog.models.get(name):  # models that differ only in their labels are equal
        own = own.model_copy(update={"label": None})
    if isinstance(own, KernelModel):
        model = _on_circuit(catalog, own.circuit, training)
        start = model.training["circuit_start"]
        kept = {"circuit_start": start[0] if isinstance(start, list) else start}
        changes = {"kind": "kernel", "own": own, "training": kept, "head": "linear"}
        return model.model_copy(update=changes | {"features": model.features | own.features})
    if name not in catalog.all_circuits:
        model = Model(kind="own" if own else name, own=own, features=own.features if own else {})
        kept = without_circuit_keys(training) if model.has_epochs else {}
        return model.model_copy(update={"training": kept})
    return _on_circuit(catalog, name, training)


def _on_circuit(catalog: Catalog, name: str, training: Choices) -> Model:
    circuit = catalog.all_circuits[name]
    if not isinstance(circuit.start, dict | None):
        training = training | {"circuit_start": circuit.start}
    return Model(
        kind="circuit",
        training=training,
        circuit=name,
        circuit_settings=circuit.settings,
        features=circuit.features,
        starts=circuit.start if isinstance(circuit.start, dict) else {},
        inputs=circuit.inputs if isinstance(circuit, UserCircuit) else None,
        head=circuit.head,
    )


def control_of(model: Model, kind: str) -> Model:
    """It differs from the model in one thing alone."""
    if kind in ON_THE_CIRCUIT:
        own_kind = f"kernel_{kind}" if model.kind == "kernel" else kind
        return model.model_copy(update={"kind": own_kind})
    alike: dict[str, Any] = {"kind": kind, "inputs": model.inputs, "features": model.features}
    if kind in ESTIMATORS:
        control = Model(kind=kind)
        return control if control.reads_all_columns else Model(**alike)
    head = "linear" if model.head in ("none", "bias", "weighted_fidelity") else model.head
    training = without_circuit_keys(model.training)
    return Model(training=training, head=head, **alike)
