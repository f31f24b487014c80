"""Rewrites PennyLane's operations and measurements in the terms of the gate list."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml

from qstudy.circuits.gate_list import Measurement, PauliTerm
from qstudy.circuits.gates import ROTATIONS
from qstudy.errors import TraceError
from qstudy.tracing.symbolic import constant_array

PENNYLANE_GATES: dict[str, Any] = {
    **{name: getattr(qml, name) for name in ("X", "Y", "Z", "H", "S", "T", "SX", "SWAP")},
    **{name: getattr(qml, name) for name in ("CY", "CZ", "CH", "RX", "RY", "RZ")},
    **{name: getattr(qml, name) for name in ("CRX", "CRY", "CRZ")},
    **{f"R{axis}{axis}": getattr(qml, f"Ising{axis}{axis}") for axis in "XYZ"},
    "CX": qml.CNOT,
    "P": qml.PhaseShift,
    "CP": qml.ControlledPhaseShift,
}
_NAMES = {operation: name for name, operation in PENNYLANE_GATES.items()}


class LabelledGate(NamedTuple):
    """A gate whose wires are still the user's labels and whose angle is still a tensor."""

    name: str
    wires: tuple[Hashable, ...]
    angle: Any = None


def lower_operation(operation: Any, any_wire: Hashable) -> Iterator[LabelledGate]:
    wires = tuple(operation.wires)
    if name := _NAMES.get(type(operation)):
        yield LabelledGate(name, wires, *operation.data)
    elif isinstance(operation, qml.GlobalPhase):
        yield LabelledGate("GPHASE", wires[:1] or (any_wire,), *operation.data)
    elif isinstance(operation, qml.U3):
        theta, phi, delta = operation.data
        yield from map(LabelledGate, ("P", "RY", "P"), [wires] * 3, (delta, theta, phi))
    elif gates := _as_pauli_rotation(operation) or _as_controlled_gates(operation):
        yield from gates
    elif isinstance(operation, qml.Snapshot | qml.Barrier | qml.WireCut):
        return
    elif isinstance(operation, qml.Projector):
        raise TraceError("it postselects a measurement")
    elif isinstance(operation, qml.operation.StatePrepBase) or not operation.has_decomposition:
        raise TraceError(f"it uses {operation.name} where that is not a sequence of gates")
    else:
        for part in operation.decomposition():
            yield from lower_operation(part, any_wire)


def _as_pauli_rotation(operation: Any) -> list[LabelledGate]:
    if not isinstance(operation, qml.PauliRot | qml.MultiRZ):
        return []
    word = operation.hyperparameters.get("pauli_word", "Z" * len(operation.wires))
    wires = tuple(wire for wire, letter in zip(operation.wires, word, strict=True) if letter != "I")
    name = "R" + word.replace("I", "")
    return [LabelledGate(name, wires, *operation.data)] if name in ROTATIONS else []


def _as_controlled_gates(operation: Any) -> list[LabelledGate]:
    """Controlled one-wire rotations. PennyLane's own rules need the values of the angles."""
    if not isinstance(operation, qml.ops.op_math.Controlled) or len(operation.base.wires) != 1:
        return []
    controls = tuple(operation.control_wires)
    factors = list(lower_operation(operation.base, operation.base.wires[0]))
    if any(gate.angle is None for gate in factors):
        return []
    on_zero = [wire for wire, on in zip(controls, operation.control_values, strict=True) if not on]
    flips = [LabelledGate("X", (wire,)) for wire in on_zero]
    return [*flips, *(part for gate in factors for part in _controlled(gate, controls)), *flips]


def _controlled(rotation: LabelledGate, controls: tuple[Hashable, ...]) -> list[LabelledGate]:
    name, target, angle = rotation
    if not controls:
        return [rotation]
    if name == "GPHASE":
        return _controlled(LabelledGate("P", controls[-1:], -angle), controls[:-1])
    if len(controls) == 1:
        return [LabelledGate(f"C{name}", controls + target, angle)]
    if name == "P":
        parts = LabelledGate("RZ", target, angle), LabelledGate("GPHASE", target, -angle / 2)
        return [gate for part in parts for gate in _controlled(part, controls)]
    # Between two flips a half turn back goes forward instead.
    pauli = qml.Z if name == "RX" else qml.X
    flip = list(lower_operation(qml.ctrl(pauli(target), controls), target[0]))
    return [
        LabelledGate(name, target, angle / 2),
        *flip,
        LabelledGate(name, target, -angle / 2),
        *flip,
    ]


def lower_measurement(measurement: Any, numbers: Mapping[Hashable, int], shown: int) -> Measurement:
    """`shown` is how many wires a measurement that names none covers."""
    wires = tuple(numbers[wire] for wire in measurement.wires)
    kind = type(measurement)
    if kind is qml.measurements.ExpectationMP:
        return Measurement("expval", wires, tuple(_pauli_terms(measurement, numbers)))
    if kind is qml.measurements.ProbabilityMP and measurement.obs is None:
        return Measurement("probs", wires or tuple(range(shown)))
    if kind is qml.measurements.StateMP:
        return Measurement("state", tuple(range(len(numbers))))
    raise TraceError(
        f"it returns {measurement}; expected qml.expval, qml.probs of wires or qml.state"
    )


def _pauli_terms(measurement: Any, numbers: Mapping[Hashable, int]) -> Iterator[PauliTerm]:
    observable = measurement.obs
    if observable is None:  # a function of mid-circuit outcomes
        sentence = _decompose(np.diag(measurement.eigvals()), measurement.wires)
    else:
        for parameter in observable.data:
            constant_array(parameter)
        sentence = observable.pauli_rep or _decompose(qml.matrix(observable), observable.wires)
    for word, coefficient in sentence.items():
        value = complex(constant_array(coefficient))
        if abs(value.imag) > 1e-12:
            raise TraceError(f"its observable {observable} is not Hermitian")
        yield PauliTerm(value.real, "".join(word.values()), tuple(numbers[wire] for wire in word))


def _decompose(matrix: Any, wires: Any) -> Any:
    return qml.pauli_decompose(constant_array(matrix), wire_order=wires, pauli=True)
