"""Checks a trace against PennyLane before anything uses it."""

from collections.abc import Callable
from typing import Any

import pennylane as qml
import torch

from qstudy.circuits.gate_list import GateList
from qstudy.errors import TraceError
from qstudy.simulator.runner import Simulator
from qstudy.tracing.symbolic import PRECISIONS

MOST_PLAIN_WIRES = 16
TOLERANCE = {torch.float32: 2e-4, torch.float64: 1e-6}
_DEVICES = ("default.qubit", "lightning.qubit")
_EXACT_GRADIENTS = ("best", "backprop", "adjoint", "parameter-shift", "hadamard", "device")

Evaluate = Callable[[torch.Tensor, dict[str, torch.Tensor]], torch.Tensor]


def require_exact(qnode: Any, dtype: torch.dtype) -> None:
    """Raise `TraceError` if the QNode asks for more than exact, noiseless simulation."""
    if qnode.device.name not in _DEVICES:
        raise TraceError(f"its device is {qnode.device.name}, not {' or '.join(_DEVICES)}")
    if type(qnode.device).__name__ not in ("DefaultQubit", "LightningQubit"):
        raise TraceError("its device is modified")
    if qnode.shots:
        raise TraceError("it takes shots")
    if len(qnode.compile_pipeline):
        raise TraceError("a transform is applied to it")
    if qnode.diff_method not in _EXACT_GRADIENTS:
        raise TraceError(f"its diff_method is {qnode.diff_method}")
    if dtype not in PRECISIONS:
        raise TraceError(f"its inputs are {dtype}, not float32 or float64")


def reference_for(qnode: Any, simulator: Simulator) -> Any:
    """The QNode or, where `default.qubit` would take seconds, the same on a faster road."""
    if simulator.circuit.wire_count <= MOST_PLAIN_WIRES:
        return qnode
    from qstudy.tracing.by_cones import by_light_cones

    widest = max(len(cone.wires) for cone in simulator.cones)
    if widest == simulator.circuit.wire_count:
        return qml.defer_measurements(
            qml.QNode(qnode.func, qml.device("lightning.qubit"), diff_method=None)
        )
    return by_light_cones(qnode)


def check(
    circuit: GateList,
    traced: Evaluate,
    pennylane: Evaluate,
    rows: int | None,
    dtype: torch.dtype = torch.float64,
) -> None:
    """Raise `TraceError` unless both give the same on random inputs and weights."""
    generator = torch.Generator().manual_seed(0)

    def draw(*shape: int) -> torch.Tensor:
        # Inside the domain of arcsin, log and sqrt.
        return 0.05 + 0.9 * torch.rand(shape, generator=generator, dtype=dtype)

    inputs = draw(circuit.input_count) if rows is None else draw(rows, circuit.input_count)
    if circuit.preparation.wires:
        inputs /= inputs.norm(dim=-1, keepdim=True)
    weights = {name: draw(*shape) for name, shape in circuit.weight_shapes.items()}
    with torch.no_grad():
        expected, got = pennylane(inputs, weights), traced(inputs, weights)
    if not expected.isfinite().all():
        raise TraceError(
            "it gives NaN for inputs and weights between 0 and 1, so cannot be checked"
        )
    if got.shape != expected.shape:
        raise TraceError(f"PennyLane gives shape {expected.shape} and its trace {got.shape}")
    error = float((got - expected).abs().max())
    if not error <= TOLERANCE[dtype] * max(1.0, float(expected.abs().max())):
        raise TraceError(f"its trace differs from PennyLane's result by {error:.2g}")
