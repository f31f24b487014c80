"""Takes states through a cone's steps, a sweep at a time, with adjoint gradients."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from qstudy.simulator.plan import Array
from qstudy.simulator.schedule import GROW
from qstudy.simulator.sweeps import Sweep

PIECE_BITS = 12
WARPS = 4


class Evolution:
    """Maps start states (rows, amplitudes) and a matrix for each row and step to final states."""

    def __init__(self, steps: Array, sweeps: Sequence[Sweep], size: int, device: Any) -> None:
        def on_device(table: Any) -> Tensor:
            return torch.tensor(table, dtype=torch.int32, device=device)

        rows = [
            (own, 0, own) if kind == GROW else (own // 4, first, second)
            for kind, own, first, second, _ in steps.tolist()
        ]
        is_gpu = device.type == "cuda"  # else Triton's interpreter runs the kernel
        self._warp_size = torch.cuda.get_device_properties(device).warp_size if is_gpu else 32
        self.size, self._steps = size, on_device(rows)
        self._sweeps = [
            (first, last, on_device(_subsets(~mask & before - 1)), on_device(_subsets(mask)))
            for first, last, mask, before in sweeps
        ]

    def __call__(self, start: Tensor, matrices: Tensor) -> Tensor:
        return _Adjoint.apply(self, start, torch.view_as_real(matrices).contiguous())

    def advance(self, states: Tensor, matrices: Tensor) -> None:
        for sweep in self._sweeps:
            self._launch(sweep, states, None, matrices, None)

    def undo(self, states: Tensor, costates: Tensor, matrices: Tensor) -> Tensor:
        """Returns the gradient of the matrices."""
        gradient = torch.empty_like(matrices)
        for sweep in reversed(self._sweeps):
            first, last, origins, _ = sweep
            slopes = states.new_empty((len(states), len(origins), last - first, 4, 4, 2))
            self._launch(sweep, states, costates, matrices, slopes)
            gradient[:, first:last] = slopes.sum(1)  # atomic sums would differ from run to run
        return gradient

    def _launch(self, sweep: Any, states: Tensor, *tensors: Tensor | None) -> None:
        from qstudy.simulator.tensors.kernel import run_sweep  # Triton is not on every system

        first, last, origins, places = sweep
        warps = WARPS if len(places) >= 1 << 10 else 1
        sizes = self.size, len(origins), len(self._steps), first, last
        with torch.cuda.device_of(states):
            run_sweep[len(states) * len(origins),](
                *(states, *tensors, self._steps, origins, places, *sizes),
                THREADS=self._warp_size * warps,
                num_warps=warps,
            )


def _subsets(mask: int) -> Array:
    """The numbers that have no bit outside the mask, in order."""
    numbers = np.zeros(1, int)
    for bit in range(mask.bit_length()):
        if mask >> bit & 1:
            numbers = np.concatenate([numbers, numbers | 1 << bit])
    return numbers


class _Adjoint(torch.autograd.Function):
    """The backward pass undoes each block, so it keeps no state but the last."""

    @staticmethod
    def forward(ctx: Any, evolution: Evolution, start: Tensor, matrices: Tensor) -> Tensor:
        states = matrices.new_zeros((len(start), 2, evolution.size))
        states[:, 0, : start.shape[1]] = start
        evolution.advance(states, matrices)
        final = torch.complex(*states.unbind(1))
        ctx.evolution, ctx.start_size = evolution, start.shape[1]
        ctx.save_for_backward(final, matrices)
        return final

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, costate: Tensor) -> Any:
        final, matrices = ctx.saved_tensors
        states, costates = (torch.stack([own.real, own.imag], 1) for own in (final, costate))
        gradient = ctx.evolution.undo(states, costates, matrices)
        return None, costates[:, 0, : ctx.start_size], gradient
