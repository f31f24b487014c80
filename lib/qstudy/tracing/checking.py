"""Checks a trace against PennyLane before anything uses it."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

import pennylane as qml
import torch

from qstudy.circuits.gate_list import GateList
from qstudy.errors import TraceError
from qstudy.simulator.light_cones import cones_of
from qstudy.tracing.by_cones import by_light_cones
from qstudy.tracing.noise_models import is_transformed
from qstudy.tracing.symbolic import PRECISIONS, leaves

MOST_PLAIN_WIRES = 16
MOST_PLAIN_CONE = 12  # fewer, since there are many of them
TOLERANCE = {torch.float32: 2e-4, torch.float64: 1e-6}
_DEVICES = {
    "default.qubit": "DefaultQubit",
    "lightning.qubit": "LightningQubit",
    "default.mixed": "DefaultMixed",
}
_SHOT_GRADIENTS = ("best", "parameter-shift")
_EXACT_GRADIENTS = (*_SHOT_GRADIENTS, "backprop", "adjoint", "hadamard", "device")

Evaluate = Callable[[torch.Tensor, dict[str, torch.Tensor]], torch.Tensor]


def require_supported(qnode: Any, dtype: torch.dtype) -> None:
    """Raise `TraceError` if the QNode asks for more than simulation, with channels and shots."""
    device = qnode.device
    if device.name not in _DEVICES:
        raise TraceError(f"its device is {device.name}, not {' or '.join(_DEVICES)}")
    kind = type(device).__base__ if is_transformed(device) else type(device)
    if (
        getattr(kind, "__name__", "") != _DEVICES[device.name]
        or getattr(device, "readout_err", None) is not None
    ):
        raise TraceError("its device is modified")
    if qnode.shots.has_partitioned_shots:
        raise TraceError("it takes several sets of shots")
    if qnode.diff_method not in (_SHOT_GRADIENTS if qnode.shots else _EXACT_GRADIENTS):
        raise TraceError(f"its diff_method is {qnode.diff_method}")
    if dtype not in PRECISIONS:
        raise TraceError(f"its inputs are {dtype}, not real numbers")


def stand_in(qnode: Any) -> Any:
    """A copy to call. A call leaves a tape and, on Lightning, a state that `deepcopy` refuses."""
    twin = copy(qnode)
    if qnode.device.name == "lightning.qubit":
        twin.device = copy(qnode.device)
    return twin


def reference_for(qnode: Any, circuit: GateList) -> Any:
    """The QNode or, where `default.qubit` would take seconds, the same on a faster road."""
    if circuit.wire_count <= MOST_PLAIN_WIRES:
        return stand_in(qnode)
    widest = max(len(cone.wires) for cone in cones_of(circuit))
    if widest == circuit.wire_count:
        device = qml.device("lightning.qubit", seed=0)
        return qml.defer_measurements(qml.QNode(qnode.func, device, diff_method=None))
    if widest > MOST_PLAIN_CONE and qnode.device.name == "default.qubit":
        return by_light_cones(qnode, "lightning.qubit")
    return by_light_cones(qnode, qnode.device.name)


def as_rows(result: Any, widths: Sequence[int], rows: int) -> torch.Tensor:
    """A QNode's results side by side. One that no input reaches is the same in every row."""
    parts = zip(leaves(result), widths, strict=True)
    return torch.hstack([torch.as_tensor(own).reshape(-1, n).expand(rows, n) for own, n in parts])


def check(
    circuit: GateList,
    traced: Evaluate,
    pennylane: Evaluate,
    rows: int,
    dtype: torch.dtype = torch.float64,
    example: torch.Tensor | None = None,
) -> None:
    """Raise `TraceError` unless both give the same on `rows` of random inputs, and random weights.

    A circuit that refuses such inputs is tried on random bits and then on the `example`.
    """
    generator = torch.Generator().manual_seed(0)

    def draw(*shape: int) -> torch.Tensor:
        # Inside the domain of arcsin, log and sqrt.
        return 0.05 + 0.9 * torch.rand(shape, generator=generator, dtype=dtype)

    inputs = draw(rows, circuit.input_count)
    others = [] if example is None else [inputs.round(), example]
    if circuit.preparation.wires:
        inputs /= inputs.norm(dim=-1, keepdim=True)
    weights = {name: draw(*shape) for name, shape in circuit.weight_shapes.items()}
    with torch.no_grad():
        inputs, expected = _first_accepted(pennylane, [inputs, *others], weights)
        got = traced(inputs, weights)
    error = float((got - expected).abs().max())
    if not error <= TOLERANCE[dtype] * max(1.0, float(expected.abs().max())):
        raise TraceError(f"its trace differs from PennyLane's result by {error:.2g}")


def _first_accepted(
    pennylane: Evaluate, candidates: list[torch.Tensor], weights: dict[str, torch.Tensor]
) -> tuple[torch.Tensor, torch.Tensor]:
    for inputs in candidates:
        try:
            if (expected := pennylane(inputs, weights)).isfinite().all():
                return inputs, expected
        except ValueError:
            if inputs is candidates[-1]:
                raise
    raise TraceError("it gives NaN for inputs and weights between 0 and 1, so cannot be checked")
