"""Checks a device's first result against the compiled kernel's."""

import numpy as np
import torch
from torch import Tensor

from qstudy.simulator.runner import Simulator
from qstudy.simulator.tensors.runner import TensorSimulator

# Shares of the largest value. They are far above round-off, which grows with a circuit's depth.
TOLERANCES = {torch.float32: 2e-3, torch.float64: 1e-8}


@torch.inference_mode(False)
@torch.enable_grad()
def agrees_with_cpu(
    on_device: TensorSimulator, on_cpu: Simulator, inputs: Tensor, weights: Tensor
) -> bool:
    """Whether outputs and gradients agree for the first and the last row of a batch.

    The device runs the whole batch, since it may choose its routines by size.
    """
    x, w = (own.detach().clone().requires_grad_() for own in (inputs, weights))
    rows = sorted({0, len(x) - 1})
    outputs = on_device(x, w)[rows]
    seed = np.random.default_rng(0).normal(size=outputs.shape)
    for_inputs, for_weights = torch.zeros_like(x), torch.zeros_like(w)
    if outputs.requires_grad:
        for_inputs, for_weights = torch.autograd.grad(
            outputs, (x, w), outputs.new_tensor(seed), materialize_grads=True
        )
    done = on_cpu.forward(x[rows].numpy(force=True), w.numpy(force=True))
    pairs = zip(
        (outputs, for_inputs[rows], for_weights),
        (done.outputs, *on_cpu.backward(done, seed)),
        strict=True,
    )
    for found, expected in pairs:
        is_finite = np.isfinite(expected)
        scale = np.abs(expected[is_finite]).max(initial=0.01)
        gaps = np.abs(found.numpy(force=True)[is_finite] - expected[is_finite])
        if not (gaps <= TOLERANCES[x.dtype] * scale).all():
            return False
    return True
