"""Checks a trace against PennyLane before anything uses it."""

from collections.abc import Callable

import torch

from qstudy.circuits.gate_list import GateList
from qstudy.errors import TraceError

TOLERANCE = {torch.float32: 2e-4, torch.float64: 1e-6}

Evaluate = Callable[[torch.Tensor, dict[str, torch.Tensor]], torch.Tensor]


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
