"""The simulator as a differentiable PyTorch function."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from qstudy.circuits.gate_list import GateList
from qstudy.core.private import quick_apply
from qstudy.core.threads import thread_limit
from qstudy.errors import FallbackNotice, QStudyError
from qstudy.simulator.runner import Simulator
from qstudy.simulator.tensors.runner import TensorSimulator, pays_off
from qstudy.simulator.tensors.verification import agrees_with_cpu

NUMPY_TYPES = {torch.float32: np.float32, torch.float64: np.float64}


def threads() -> int:
    return min(thread_limit(), torch.get_num_threads())


class TorchSimulator:
    """Maps inputs (rows, inputs) and the weight tensors, in order, to (rows, outputs).

    A batch runs on the inputs' GPU, or on `gpu`, if it is large enough to gain from that.

    The adjoint method gives first derivatives only. For higher ones and for vectorised Jacobians,
    the backward pass goes through `twice_differentiable`, another implementation of the same call.
    """

    def __init__(
        self,
        circuit: GateList,
        dtype: torch.dtype,
        twice_differentiable: Callable[..., torch.Tensor] | None = None,
    ) -> None:
        self.simulator = Simulator(circuit, NUMPY_TYPES[dtype], threads)
        self.weight_spans = circuit.weight_spans
        self.twice_differentiable = twice_differentiable
        self.gpu: torch.device | None = None
        self.dtype, self._on_devices = dtype, dict[torch.device, TensorSimulator]()
        self._verdicts: dict[torch.device, bool] = {}

    def __call__(self, inputs: torch.Tensor, *weights: torch.Tensor) -> torch.Tensor:
        if self.gpu or not inputs.is_cpu:
            device = self.gpu or inputs.device
            if self.pays_off(device, len(inputs)) and self._is_sound(device, inputs, weights):
                return _OnDevice.apply(self, device, inputs, *weights).to(inputs.device)
            return self._on_cpu(inputs.cpu(), [own.cpu() for own in weights]).to(inputs.device)
        for own in weights:
            if not own.is_cpu:
                return self._on_cpu(inputs, [own.cpu() for own in weights])
        if torch.is_grad_enabled():  # as in _on_cpu; one call fewer shows in a small step
            return _apply(self, inputs, *weights)
        return self._on_cpu(inputs, weights)

    def _on_cpu(self, inputs: torch.Tensor, weights: Sequence[torch.Tensor]) -> torch.Tensor:
        if torch.is_grad_enabled():
            return _apply(self, inputs, *weights)
        return torch.from_numpy(self.simulator(inputs.numpy(), flatten(weights)))

    def pays_off(self, device: torch.device, rows: int) -> bool:
        plan = self.simulator.plan(0, False)
        return pays_off(plan, rows, self.dtype.itemsize, gpu_memory(device))

    def _is_sound(
        self, device: torch.device, inputs: torch.Tensor, weights: Sequence[torch.Tensor]
    ) -> bool:
        """Whether the device's first result agreed with the CPU's."""
        if device not in self._verdicts:
            x, *own = (tensor.detach().to(device, self.dtype) for tensor in (inputs, *weights))
            flat = torch.cat([x.new_empty(0), *(weight.flatten() for weight in own)])
            with torch.inference_mode(False):  # its tables outlive this call
                on_device = self.on_device(device)
            self._verdicts[device] = agrees_with_cpu(on_device, self.simulator, x, flat)
            if not self._verdicts[device]:
                message = f"the result on {device} differs from the CPU's; the CPU runs the circuit"
                warnings.warn(message, FallbackNotice, stacklevel=2)
        return self._verdicts[device]

    def on_device(self, device: torch.device) -> TensorSimulator:
        if device not in self._on_devices:
            cones, outputs = self.simulator.cones, self.simulator.circuit.output_count
            self._on_devices[device] = TensorSimulator(cones, outputs, self.dtype, device)
        return self._on_devices[device]


def gpu_memory(device: torch.device) -> int:
    return torch.cuda.get_device_properties(device).total_memory if device.type == "cuda" else 0


def flatten(weights: Sequence[torch.Tensor]) -> Any:
    if len(weights) == 1:
        return weights[0].numpy().ravel()
    return np.concatenate([weight.numpy() for weight in weights] or [np.empty(0)], axis=None)


def plain_seed(output_gradient: torch.Tensor) -> Any:
    """As an array, or None if a higher derivative or a batch of gradients is being taken."""
    try:
        return None if torch.is_grad_enabled() else output_gradient.numpy()
    except RuntimeError:  # a batch of gradients is a tensor that has no memory of its own
        return None


class _Adjoint(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, owner: TorchSimulator, inputs: Any, *weights: Any) -> torch.Tensor:
        done = owner.simulator.forward(inputs.numpy(), flatten(weights))
        ctx.call = owner, done
        ctx.save_for_backward(inputs, *weights)
        return torch.from_numpy(done.outputs)

    @staticmethod
    def backward(ctx: Any, output_gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        owner, done = ctx.call
        if (seed := plain_seed(output_gradient)) is None:
            return None, *with_graph(owner.twice_differentiable, ctx.saved_tensors, output_gradient)
        for_inputs, for_weights = owner.simulator.backward(done, seed)
        gradients = [None, torch.from_numpy(for_inputs)]
        for span, shape in owner.weight_spans:
            gradients.append(torch.from_numpy(for_weights[span].reshape(shape)))
        return tuple(gradients)


class _OnDevice(torch.autograd.Function):
    """Hides the graph of the tensor simulator, which has no higher derivatives either."""

    @staticmethod
    def forward(ctx: Any, owner: TorchSimulator, device: Any, *tensors: torch.Tensor) -> Any:
        ctx.owner, ctx.device = owner, device
        ctx.save_for_backward(*tensors)
        ctx.graph = _OnDevice.run(owner, device, tensors, any(ctx.needs_input_grad))
        return ctx.graph[0].detach()

    @staticmethod
    def run(owner: TorchSimulator, device: Any, tensors: Any, has_graph: bool) -> Any:
        with torch.set_grad_enabled(has_graph):
            leaves = [tensor.detach().requires_grad_(has_graph) for tensor in tensors]
            inputs, *weights = (leaf.to(device, owner.dtype) for leaf in leaves)
            flat = torch.cat([inputs.new_empty(0), *(weight.flatten() for weight in weights)])
            return owner.on_device(device)(inputs, flat), leaves

    @staticmethod
    def backward(ctx: Any, output_gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        tensors = ctx.saved_tensors
        if plain_seed(output_gradient.cpu()) is None:
            seed = output_gradient.to(tensors[0].device)
            return None, None, *with_graph(ctx.owner.twice_differentiable, tensors, seed)
        outputs, leaves = ctx.graph or _OnDevice.run(ctx.owner, ctx.device, tensors, True)
        ctx.graph = None
        if not outputs.requires_grad:
            return None, None, *map(torch.zeros_like, leaves)
        return (
            None,
            None,
            *torch.autograd.grad(outputs, leaves, output_gradient, materialize_grads=True),
        )


@torch.enable_grad()
def with_graph(
    twice_differentiable: Callable[..., torch.Tensor] | None,
    tensors: tuple[torch.Tensor, ...],
    output_gradient: torch.Tensor,
) -> list[torch.Tensor | None]:
    if twice_differentiable is None:
        raise QStudyError("the simulator gives first derivatives only")
    # Views, so that a tensor's gradient leaves out its effect through another argument.
    views = [tensor.view_as(tensor) for tensor in tensors]
    outputs = twice_differentiable(*views).reshape(output_gradient.shape)
    wanted = [view for view in views if view.requires_grad]
    found = iter(
        torch.autograd.grad(outputs, wanted, output_gradient, create_graph=True, allow_unused=True)
    )
    return [next(found) if view.requires_grad else None for view in views]


_apply = quick_apply(_Adjoint)  # the wrapper would take a tenth of a small step
