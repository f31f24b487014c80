"""Splits a small step of the layer into PyTorch's part, the simulator's and the layer's own."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from cases import CASES
from qstudy.core.private import quick_apply
from qstudy.simulator.runner import Simulator
from qstudy.tracing.from_pennylane import trace
from timing import best_of
from tools import TOOLS, Job, Step

NAMES = "strongly entangling 4 x 4, 8", "angle encoding 8 x 1, 16", "QCNN 8 x 2, 32"
ROUNDS, SECONDS = 10, 0.1


def around(work: Callable[[], object], outputs: Any, leaves: list[torch.Tensor]) -> Step:
    """A step through a PyTorch function that converts its tensors, and only does `work`."""
    gradients = [np.zeros(own.shape, np.float32) for own in leaves]

    class Bare(torch.autograd.Function):
        @staticmethod
        def forward(ctx: Any, *tensors: torch.Tensor) -> torch.Tensor:
            ctx.arrays = [own.numpy() for own in tensors]
            work()
            return torch.from_numpy(outputs)

        @staticmethod
        def backward(ctx: Any, seed: torch.Tensor) -> tuple[torch.Tensor, ...]:
            return tuple(map(torch.from_numpy, gradients))

    apply = quick_apply(Bare)

    def step() -> tuple[Any, ...]:
        total = apply(*leaves).sum()
        return total.detach(), *torch.autograd.grad(total, leaves)

    return step


def row(name: str) -> str:
    case, generator = CASES[name], np.random.default_rng(0)
    circuit = trace(case.circuit[0], case.qubits, case.circuit[1]).circuit
    x = generator.random((case.batch, case.qubits), np.float32)
    w = generator.random(circuit.weight_count, np.float32)
    job, outputs = Job(name, case.batch, "float32", True), Simulator(circuit, np.float32)(x, w)
    (alone,) = TOOLS["qstudy, NumPy"](job, circuit, x, w)
    (layer,) = TOOLS["qstudy.TorchLayer"](job, circuit, x, w)
    shapes = x.shape, *circuit.weight_shapes.values()
    leaves = [torch.zeros(shape, requires_grad=True) for shape in shapes]
    steps = around(lambda: None, outputs, leaves), around(alone, outputs, leaves), layer
    best = 1e3 * np.min([[best_of(own, SECONDS)[0] for own in steps] for _ in range(ROUNDS)], 0)
    return f"| {name} | {' | '.join(f'{own:.0f}' for own in best)} |"


if __name__ == "__main__":
    print("\nBest time in µs\n")
    print("| Circuit | PyTorch alone | With the simulator | The layer |\n" + "|---" * 4 + "|")
    print(*map(row, NAMES), sep="\n")
