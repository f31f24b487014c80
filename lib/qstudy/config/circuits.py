"""The `circuits` section."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    Discriminator,
    Field,
    Tag,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from qstudy.config.base import AS_LIST, Count, Label, Misplaced, Section, missing_file, nearest
from qstudy.config.choices import Grid, combinations
from qstudy.config.own_models import Head
from qstudy.config.python_files import check_defines
from qstudy.config.shipped import CodeFile
from qstudy.config.splits import OwnFeatures
from qstudy.config.starts import Start, check_start
from qstudy.core.limits import MAX_LAYERS

INPUT_NAMES = ("x", "input", "inputs")
Readout = Literal["pauli", "xyz", "z", "first_z"]
Entanglement = Literal["full", "linear", "circular"]
_READOUT = (
    "Measure Pauli products on the wires left, X, Y and Z on each of them, Z on each, or Z on "
    "wire 0 alone."
)
_ENTANGLEMENT = "Two-wire gates join all pairs, neighbours, or neighbours in a ring."


class Circuit(Section):
    """Keys of every circuit. All but `label` and `settings` matter in training alone."""

    label: Label = None
    start: Start | dict[str, Start] | None = Field(
        None,
        description="Its own `training.circuit_start`, or a start for each named weight, as in "
        "`{scale: ones}`. Weights that are not named keep the study's start.",
    )
    head: Head = Field(
        "linear",
        description="What turns the measurements into the model's outputs: a `linear` layer; "
        "a `matrix`, which has no bias; `attention`, a linear layer on the unscaled features "
        "weighted by their softmax; `none`, to use them directly; `bias`, to add a trained number "
        "to each; [`weighted_fidelity`](benchmark.md#features-that-any-study-can-use); or "
        "`{file: my_head.py}`, a [module of your own](training.md#your-own-models).",
    )
    settings: Grid = Field(
        {},
        description="Arguments of the function that builds it. `layers` here takes the place of "
        "the study's. A list is several values for a model's search to try; audits, drawings and "
        "studies that do not train take the first.",
    )
    features: OwnFeatures = {}  # noqa: RUF012

    module: ClassVar[str] = ""  # in circuits/builtin

    @field_validator("start", mode="before")
    @classmethod
    def _check_starts(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given if given is None else check_start(given)
        for name, start in given.items():
            try:
                check_start(start)
            except ValueError as error:
                raise Misplaced(str(error), name) from None
        return given

    @property
    def structure(self) -> dict[str, Any]:
        """The settings that its gates depend on, with the first value of each list."""
        return self.structures[0]

    @property
    def structures(self) -> list[dict[str, Any]]:
        fixed = self.model_dump(mode="json", exclude=set(Circuit.model_fields))
        return [fixed | {"settings": own} if own else fixed for own in combinations(self.settings)]

    def depths(self, usual: list[int]) -> list[int]:
        """The layers that it is built with, in a study that has these."""
        if "layers" not in self.settings:
            return usual
        return [own["layers"] for own in combinations(self.settings)]

    @model_validator(mode="after")
    def _check_settings(self) -> Self:
        for own in combinations(self.settings):
            layers = own.pop("layers", 1)
            if type(layers) is not int or not 1 <= layers <= MAX_LAYERS:
                message = f"expected a whole number from 1 to {MAX_LAYERS:,}, got {layers!r}"
                raise Misplaced(message, "settings", "layers")
            if own and self.module:
                self._check_builtin_arguments(own)
        return self

    def _check_builtin_arguments(self, arguments: dict[str, Any]) -> None:
        keys = [key for key in type(self).model_fields if key not in Circuit.model_fields]
        for key, value in arguments.items():
            if key not in keys[1:]:  # the first is `builtin`
                raise Misplaced(
                    f"unknown key; {nearest(key, ['layers', *keys[1:]])}", "settings", key
                )
            try:
                self.model_validate(self.model_dump(include={*keys}) | {key: value})
            except ValidationError as error:
                raise Misplaced(f"{value!r}: {error.errors()[0]['msg']}", "settings", key) from None


class Qcnn(Circuit):
    """A quantum convolutional network."""

    builtin: Literal["qcnn", "dilated_qcnn_published"] = Field(description="The wiring.")
    pooling: bool = Field(True, description="`false` leaves the convolutions alone.")
    readout: Readout = Field("pauli", description=_READOUT)

    module = "qcnn"


class DilatedQcnn(Qcnn):
    """A quantum convolutional network whose blocks skip wires."""

    builtin: Literal["dilated_qcnn"] = Field(description="The wiring.")  # type: ignore[assignment]
    distance: Count = Field(2, description="How many active wires apart a block's two wires are.")


class StronglyEntangling(Circuit):
    """Angle encoding, then strongly entangling layers."""

    builtin: Literal["strongly_entangling"] = Field(description="The circuit.")
    rotation: Literal["X", "Y"] = Field("X", description="The axis that encodes each input.")
    readout: Readout = Field("z", description=_READOUT)

    module = "strongly_entangling"


class Encoding(Circuit):
    """An encoding, then RY RZ on each wire, repeated after each of `layers` chains of CZ."""

    builtin: Literal["enc_angle", "enc_dense", "enc_iqp", "enc_reupload"] = Field(
        description="The encoding. `enc_dense` puts `qubits` features on half as many wires."
    )
    input_scale: float = Field(1, description="Multiplies every input angle.")

    module = "encodings"


class FeatureMap(Circuit):
    """A circuit without weights, for a kernel. `layers` counts its repeats."""

    builtin: Literal["iqp", "zz_feature_map"] = Field(description="The map.")
    input_scale: float = Field(1, description="Multiplies every input angle.")
    entanglement: Entanglement = Field("full", description=_ENTANGLEMENT)
    readout: Readout = Field("xyz", description=_READOUT)

    module = "feature_maps"


class HardwareEfficient(Circuit):
    """RY encoding, then rotations on each wire, repeated after each of `layers` of entanglers."""

    builtin: Literal["hardware_efficient"] = Field(description="The circuit.")
    rotations: Annotated[list[Literal["X", "Y", "Z"]], AS_LIST] = Field(
        ["Y", "Z"], min_length=1, description="The axes of the rotations on each wire, in order."
    )
    entangler: Literal["CX", "CZ"] = Field("CX", description="The two-wire gate.")
    entanglement: Entanglement = Field("linear", description=_ENTANGLEMENT)
    readout: Readout = Field("z", description=_READOUT)

    module = "hardware_efficient"


class Sim(Circuit):
    """RY encoding, then layers of one of the circuits of Sim, Johnson and Aspuru-Guzik (2019)."""

    builtin: Literal["sim"] = Field(description="The family.")
    number: Annotated[Count, Field(le=19)] = Field(description="From 1 to 19, as in the paper.")
    readout: Readout = Field("z", description=_READOUT)

    module = "sim"


class UserCircuit(Circuit):
    """A PennyLane function or a Qiskit circuit from a Python file, or an OpenQASM or QPY file."""

    file: CodeFile = Field(
        description="A `.py`, `.qasm` or `.qpy` file, relative to the working directory."
    )
    function: str = Field(
        "build",
        description="The [function](circuits.md#your-own) of `qubits` and `layers` that builds it.",
    )
    inputs: Count | None = Field(None, description="Features it takes; by default one per qubit.")
    input_names: Annotated[list[str], AS_LIST] = Field(
        list(INPUT_NAMES),
        description="In Qiskit and OpenQASM, the parameters or vectors that are inputs, in order. "
        "All others are weights.",
    )

    @property
    def is_python(self) -> bool:
        return self.file.suffix.lower() not in (".qasm", ".qasm2", ".qasm3", ".qpy")

    @model_validator(mode="after")
    def _find_function(self) -> Self:
        if not self.file.is_file():
            raise Misplaced(missing_file(self.file), "file")
        if self.is_python:
            check_defines(self.file, self.function)
        elif self.settings:
            raise Misplaced("only a Python file has a function to take them", "settings")
        return self


def _source(given: Any) -> str | None:
    keys = vars(given) if isinstance(given, Section) else given if isinstance(given, dict) else ()
    return next((f"<{key}>" for key in ("builtin", "file") if key in keys), None)


_Builtin = Annotated[
    Qcnn | DilatedQcnn | StronglyEntangling | HardwareEfficient | Encoding | FeatureMap | Sim,
    Field(discriminator="builtin"),
]
CircuitSettings = Annotated[
    Annotated[_Builtin, Tag("<builtin>")] | Annotated[UserCircuit, Tag("<file>")],
    Discriminator(_source),
]
parse_circuit = TypeAdapter[CircuitSettings](CircuitSettings).validate_python

_ENCODINGS = ("enc_angle", "enc_dense", "enc_iqp", "enc_reupload")
_NETWORKS = ("qcnn", "dilated_qcnn", "dilated_qcnn_published", "strongly_entangling")
_PRESETS = {
    **{name: {"builtin": name} for name in (*_NETWORKS, *_ENCODINGS)},
    **{name: {"builtin": name} for name in ("hardware_efficient", "iqp", "zz_feature_map")},
    **{f"{name}_rand": {"builtin": name, "start": "uniform"} for name in _ENCODINGS},
    **{f"sim_{number}": {"builtin": "sim", "number": number} for number in range(1, 20)},
    "quantum": {"builtin": "enc_angle"},
    "quantum_random": {"builtin": "enc_angle", "start": "uniform"},
    **{
        f"qattn_{name}": {"builtin": f"enc_{name}", "head": "attention"}
        for name in ("angle", "iqp", "reupload")
    },
}
BUILTIN_CIRCUITS = {name: parse_circuit(settings) for name, settings in _PRESETS.items()}


def input_count(circuit: CircuitSettings | None, qubits: int) -> int:
    """Features that a model takes. A baseline, which has no circuit, gets one per qubit too."""
    return circuit.inputs or qubits if isinstance(circuit, UserCircuit) else qubits
