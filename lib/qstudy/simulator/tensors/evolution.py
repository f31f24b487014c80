"""Takes states of shape (rows, amplitudes) through a plan's steps, with adjoint gradients."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from qstudy.simulator.schedule import GROW

Step = tuple[int, int, int, int, int]


def _quartets(state: Tensor, first: int, second: int) -> Tensor:
    """A view of shape (rows, first wire, second wire, ...)."""
    high, low = max(first, second), min(first, second)
    split = state.view(len(state), -1, 2, high // (2 * low), 2, low)
    return split.permute(0, 2, 4, 1, 3, 5) if first > second else split.permute(0, 4, 2, 1, 3, 5)


def _gathered(state: Tensor, first: int, second: int) -> Tensor:
    return _quartets(state, first, second).reshape(len(state), 4, -1)


def _scattered(gathered: Tensor, first: int, second: int) -> Tensor:
    state = gathered.new_empty((len(gathered), 4 * gathered.shape[2]))
    target = _quartets(state, first, second)
    target.copy_(gathered.view(target.shape))
    return state


class Evolve(torch.autograd.Function):
    """`shared` blocks have one row, and `varying` ones, which are numbered after them, have all.
    The backward pass undoes each block, so it keeps no state but the last."""

    @staticmethod
    def forward(ctx: Any, steps: list[Step], state: Tensor, shared: Tensor, varying: Tensor) -> Any:
        matrices = [*shared.unbind(1), *varying.unbind(1)]
        for kind, _, first, second, block in steps:
            if kind == GROW:
                state = (matrices[block][:, :2, :1] * state[:, None]).flatten(1)
            else:
                state = _scattered(matrices[block] @ _gathered(state, first, second), first, second)
        ctx.steps = steps
        ctx.save_for_backward(state, shared, varying)
        return state

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, costate: Tensor) -> Any:
        state, *blocks = ctx.saved_tensors
        gradients = [torch.zeros_like(own) for own in blocks]
        matrices, slopes = (
            [m for own in both for m in own.unbind(1)] for both in (blocks, gradients)
        )
        costate = costate.contiguous()
        for kind, size, first, second, block in reversed(ctx.steps):
            if kind == GROW:
                inverse, slope = matrices[block][:, :2, :1].mH, slopes[block][:, :2, :1]
                state, costate = state.view(-1, 2, size), costate.view(-1, 2, size)
            else:
                inverse, slope = matrices[block].mH, slopes[block]
                state, costate = _gathered(state, first, second), _gathered(costate, first, second)
            state = inverse @ state
            slope += (costate @ state.mH).sum_to_size(slope.shape)
            costate = inverse @ costate
            if kind == GROW:
                state, costate = state.flatten(1), costate.flatten(1)
            else:
                state, costate = (
                    _scattered(state, first, second),
                    _scattered(costate, first, second),
                )
        return None, costate, *gradients
