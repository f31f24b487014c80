"""The noise that `qml.add_noise` and `qml.noise.insert` attach to a QNode or to its device."""

from collections.abc import Callable, Hashable
from operator import is_
from typing import Any

import pennylane as qml

from qstudy.circuits.channels import without_channels
from qstudy.circuits.gate_list import GateList
from qstudy.errors import TraceError

MOST_MIXED_WIRES = 6  # past this, `default.mixed` would take seconds or hours for a check
_ADD_NOISE, _INSERT = qml.add_noise.tape_transform, qml.noise.insert.tape_transform


def is_transformed(device: Any) -> bool:
    return type(device).__name__ == "TransformedDevice"


class Noise:
    """Applies a QNode's transforms to a tape, whose parameters may have no values."""

    def __init__(self, qnode: Any) -> None:
        transforms = list(qnode.compile_pipeline)
        if is_transformed(qnode.device):
            transforms += qnode.device.preprocess_transforms()
        functions = [transform.tape_transform for transform in transforms]
        adds_noise = _ADD_NOISE in functions or _INSERT in functions
        # Noise may be added after a device's own steps, which change no result.
        if functions and not (adds_noise and all(map(_is_known, functions))):
            raise TraceError("a transform is applied to it")
        self._steps = [(own.tape_transform, own.args, own.kwargs) for own in transforms]
        # What a trace freezes, besides what the function reads.
        self.settings = [own[1:] for own in self._steps if own[0] in (_ADD_NOISE, _INSERT)]

    def __call__(self, tape: Any) -> Any:
        for function, args, kwargs in self._steps:
            if function is _ADD_NOISE:
                tape = _with_model(tape, *args, **kwargs)
            else:
                (tape,), _ = function(tape, *args, **kwargs)
        return tape

    def around(self, function: Callable[..., Any], has_channels: bool = True) -> Callable[..., Any]:
        """The function with this noise in it or, without `has_channels`, with no channel at all."""
        if has_channels and not self._steps:
            return function

        @qml.transform
        def rewritten(tape: Any) -> tuple[list[Any], Callable[[Any], Any]]:
            with qml.QueuingManager.stop_recording():
                operations = self(tape).operations
            if not has_channels:
                operations = [
                    own for own in operations if not isinstance(own, qml.operation.Channel)
                ]
            return [tape.copy(operations=operations)], lambda results: results[0]

        return rewritten(function)


def _is_known(function: Callable[..., Any]) -> bool:
    known = _ADD_NOISE, _INSERT, qml.defer_measurements.tape_transform
    return function in known or function.__module__ == qml.devices.preprocess.__name__


def _with_model(tape: Any, noise_model: Any, level: Any = "user") -> Any:
    """As `qml.add_noise`, which would hash and compare the values of the parameters."""
    (tape,), _ = _ADD_NOISE(tape, qml.NoiseModel({}), level)  # only expands templates

    def added(rules: dict[Any, Any], target: Any) -> list[list[Any]]:
        noises = (
            qml.tape.make_qscript(noise) for applies, noise in rules.items() if applies(target)
        )
        return [noise(target, **noise_model.metadata).operations for noise in noises]

    operations = []
    for operation in tape.operations:
        own = [operation]
        for noise in added(noise_model.model_map, operation):
            # A rule that applies the operation itself says where its noise goes.
            place = next((n for n, other in enumerate(noise) if _is_copy(other, operation)), None)
            own = [*own, *noise] if place is None else [*noise[:place], *own, *noise[place + 1 :]]
        operations += own
    closing = [
        [part for noise in added(noise_model.meas_map, measurement) for part in noise]
        for measurement in tape.measurements
    ]
    return tape.copy(operations=operations + _shared_closing(tape, closing))


def _is_copy(a: Any, b: Any) -> bool:
    return (type(a), a.wires) == (type(b), b.wires) and all(map(is_, a.data, b.data, strict=False))


def _shared_closing(tape: Any, closing: list[list[Any]]) -> list[Any]:
    """One list of operations that gives each measurement its own read-out noise."""
    if all(own == closing[0] for own in closing):
        return closing[0]
    by_wire: dict[Hashable, list[Any]] = {}
    for measurement, operations in zip(tape.measurements, closing, strict=True):
        for wire in measurement.wires or tape.wires:
            own = [operation for operation in operations if wire in operation.wires]
            if by_wire.setdefault(wire, own) != own or any(len(part.wires) > 1 for part in own):
                raise TraceError("its noise model reads one wire with different errors")
    return [operation for own in by_wire.values() for operation in own]


def checkable(qnode: Any, circuit: GateList) -> tuple[Any, GateList]:
    """A QNode that is exact and quick to run, and the gate list that should give its results.

    A wide noisy circuit is checked without its channels, whose matrices are PennyLane's own.
    """
    if qnode.shots:
        qnode = qml.set_shots(qnode, None)
    if qnode.device.name != "default.mixed" or circuit.wire_count <= MOST_MIXED_WIRES:
        return qnode, circuit
    function = Noise(qnode).around(qnode.func, has_channels=False)
    device = qml.device("default.qubit", qnode.device.wires, seed=0)
    return qml.QNode(function, device, diff_method=None), without_channels(circuit)
