"""Rewrites PennyLane's operations in the terms of the gate list."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import pennylane as qml

from qstudy.circuits.channels import CHANNEL
from qstudy.circuits.gates import ROTATIONS
from qstudy.errors import TraceError
from qstudy.tracing.channels import as_phase_flip, transfer_matrix_of
from qstudy.tracing.evolutions import commuting_rotations
from qstudy.tracing.symbolic import Symbolic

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
        yield from map(
            LabelledGate, ("P", "RY", "P"), [wires] * 3, (delta, theta, phi), strict=True
        )
    elif gates := _as_pauli_rotation(operation) or _as_controlled_gates(operation):
        yield from gates
    elif (parts := _as_simpler_operations(operation)) is not None:
        for part in parts:
            yield from lower_operation(part, any_wire)
    elif isinstance(operation, qml.operation.Channel):
        yield LabelledGate(CHANNEL, wires, transfer_matrix_of(operation))
    elif isinstance(operation, qml.Snapshot | qml.Barrier | qml.WireCut):
        return
    elif isinstance(operation, qml.Projector):
        raise TraceError("it postselects a measurement")
    elif isinstance(operation, qml.operation.StatePrepBase) or not operation.has_decomposition:
        raise TraceError(f"it uses {operation.name} where that is not a sequence of gates")
    else:
        for part in operation.decomposition():
            yield from lower_operation(part, any_wire)


def _as_simpler_operations(operation: Any) -> Iterable[Any] | None:
    if isinstance(operation, qml.PauliError):
        return as_phase_flip(operation)
    if isinstance(operation, qml.BasisState) and not isinstance(operation.data[0], Symbolic):
        return operation.decomposition()  # it flips wires, fresh or not
    if isinstance(operation, qml.ops.Evolution) and isinstance(operation.data[0], Symbolic):
        return commuting_rotations(operation)
    return None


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
