"""A gate list as a layer."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike

from qstudy.circuits.channels import has_channels
from qstudy.circuits.gate_list import GateList
from qstudy.config.starts import Start, check_weight_names
from qstudy.config.training import SMALL_START
from qstudy.core.devices import choose_device
from qstudy.errors import QStudyError
from qstudy.models.blueprint import Setup
from qstudy.models.spsa import perturbed_gradients
from qstudy.simulator.autograd import TorchSimulator
from qstudy.simulator.conditions import Forward, Runner, simulator_for
from qstudy.tasks.task import Array
from qstudy.training.network import Backward, Layer, Stack, Weights


def starting_weights(count: int, start: Start) -> torch.Tensor:
    if start in ("uniform", "unit"):
        return torch.rand(count) if start == "unit" else 2 * math.pi * torch.rand(count)
    drawn = torch.randn(count)  # also for a constant, so that later layers start the same
    if start in ("normal", "small", "scaled"):
        return SMALL_START * drawn if start == "small" else drawn
    constant = {"zero": 0, "ones": 1}[start] if isinstance(start, str) else start
    return torch.full((count,), constant, dtype=torch.float64)


def circuit_start(circuit: GateList, usual: Start, named: Mapping[str, Start]) -> torch.Tensor:
    """Flat weights, drawn from PyTorch's global generator."""
    flat = starting_weights(circuit.weight_count, usual).double()
    spans = dict(zip(circuit.weight_shapes, circuit.weight_spans, strict=True))
    check_weight_names(named, spans)
    for name, start in named.items():
        span, shape = spans[name]
        flat[span] = starting_weights(math.prod(shape), start)
    for name, (span, shape) in spans.items():
        if shape and named.get(name, usual) == "scaled":
            flat[span] /= shape[-1]
    return flat


def check_inputs(circuit: GateList, width: int) -> None:
    if width != circuit.input_count:
        raise QStudyError(
            f"the circuit takes {circuit.input_count} features, and the data have {width} "
            f"columns; set `qubits` or the circuit's `inputs` to {width}"
        )


@dataclass
class Circuit(Layer):
    circuit: GateList
    setup: Setup
    precision: str
    is_frozen: bool = False

    name = "circuit"

    def __post_init__(self) -> None:
        self.is_random = self.setup.condition.shots is not None

    def initialise(self, weights: Weights) -> None:
        settings = weights.settings
        flat = circuit_start(self.circuit, settings.circuit_start, self.setup.starts)
        rate = None if self.is_frozen else settings.circuit_learning_rate or settings.learning_rate
        weights.add("circuit.weights", flat, rate)
        weights.add("circuit.start", flat)  # saved, for comparison

    def forward(self, inputs: Array, stack: Stack) -> tuple[Array, Backward]:
        if stack.measured is not None:
            return stack.measured, lambda *_: None
        if self._takes_stacks and stack.is_all_adam:
            return self._all_at_once(inputs, stack)
        return self._one_by_one(inputs, stack)

    def _all_at_once(self, inputs: Array, stack: Stack) -> tuple[Array, Backward]:
        done = self._runner.forward(inputs, stack.weights["circuit.weights"], stack.is_training)

        def backward(gradient: Array, for_inputs: bool) -> Array:
            of_inputs, of_weights = self._runner.backward(done, gradient, for_inputs)
            if "circuit.weights" in stack.gradients:
                stack.gradients["circuit.weights"][...] = of_weights
            return of_inputs

        return done.outputs, backward

    def _one_by_one(self, inputs: Array, stack: Stack) -> tuple[Array, Backward]:
        runner, weights, members = self._runner, stack.weights["circuit.weights"], stack.members
        passes = [
            runner.forward(inputs[at], weights[at], stack.is_training, member.shots)
            for at, member in enumerate(members)
        ]
        outputs = np.array([done.outputs for done in passes], self.precision)

        def backward(gradient: Array, for_inputs: bool) -> Array | None:
            found = np.empty(inputs.shape, self.precision) if for_inputs else None
            for at, (member, done) in enumerate(zip(members, passes, strict=True)):
                optimiser, generator = member.settings.circuit_optimiser, member.shots
                if optimiser == "spsa":
                    of_inputs, of_weights = perturbed_gradients(
                        runner,
                        inputs[at],
                        weights[at],
                        gradient[at],
                        for_inputs,
                        stack.steps,
                        generator,
                    )
                else:
                    of_inputs, of_weights = runner.backward(done, gradient[at], for_inputs)
                if "circuit.weights" in stack.gradients:
                    if optimiser == "qng":
                        of_weights = self._natural(inputs[at], weights[at], of_weights)
                    stack.gradients["circuit.weights"][at] = of_weights
                if found is not None:
                    found[at] = of_inputs
            return found

        return outputs, backward

    @cached_property
    def _takes_stacks(self) -> bool:
        return getattr(self._runner, "takes_stacks", False)

    @cached_property
    def _natural(self) -> Callable[[Array, Array, Array], Array]:
        from qstudy.models.natural_gradient import NaturalGradient

        return NaturalGradient(self.circuit)

    @cached_property
    def _runner(self) -> Runner:
        setup, circuit = self.setup, self.circuit
        if has_channels(circuit):
            if setup.simulator != "qstudy":
                raise QStudyError(f"the circuit has channels, which {setup.simulator} cannot run")
            return simulator_for(circuit, setup.condition, self.precision)
        if setup.simulator != "qstudy":
            from qstudy.tracing.on_pennylane import on_pennylane  # slow to import, and seldom used

            return _ThroughTorch(partial(on_pennylane, circuit, setup.simulator))
        on_cpu = simulator_for(circuit, setup.condition, self.precision)
        if setup.condition.is_exact and (device := _gpu(setup.device)):
            flat = replace(circuit, weight_shapes={"all": (circuit.weight_count,)})
            simulate = TorchSimulator(flat, getattr(torch, self.precision))
            return _OnGpuIfLarge(simulate, device, on_cpu)
        return on_cpu


@dataclass
class CircuitAttention(Layer):
    """n softmax(z) x, where z is `measure` of the first n inputs, and x is the last n."""

    measure: list[Layer]
    width: int

    name = "circuit"

    def __post_init__(self) -> None:
        self.is_random = any(layer.is_random for layer in self.measure)

    def initialise(self, weights: Weights) -> None:
        for layer in self.measure:
            layer.initialise(weights)

    def is_trained(self, weights: Weights) -> bool:
        return any(layer.is_trained(weights) for layer in self.measure)

    def forward(self, inputs: Array, stack: Stack) -> tuple[Array, Backward]:
        n, steps = self.width, []
        measured, values = inputs[..., :n], inputs[..., -n:]
        for layer in self.measure:
            measured, step = layer.forward(measured, stack)
            steps.append(step)
        odds = np.exp(measured - measured.max(-1, keepdims=True))
        shares = odds / odds.sum(-1, keepdims=True)

        def backward(gradient: Array, for_inputs: bool) -> Array | None:
            weighted = n * gradient * shares * values
            inner = weighted - shares * weighted.sum(-1, keepdims=True)
            for place in reversed(range(len(steps))):
                inner = steps[place](inner, for_inputs or place > 0)
            # Only a front end asks, and its n outputs serve as both the angles and the values.
            return inner + n * gradient * shares if for_inputs else None

        return n * shares * values, backward


def _gpu(asked: str) -> torch.device | None:
    device = choose_device(asked)
    return device if device.type == "cuda" else None


class _Graph(NamedTuple):
    outputs: Array
    tensor: torch.Tensor
    leaves: list[torch.Tensor]


@dataclass
class _ThroughTorch:
    """A differentiable function of inputs and weights, as a `Runner`."""

    simulate: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]

    def forward(
        self, inputs: ArrayLike, weights: ArrayLike, keep_states: bool = True, generator: Any = None
    ) -> _Graph:
        leaves = [torch.tensor(own, requires_grad=keep_states) for own in (inputs, weights)]
        with torch.set_grad_enabled(keep_states):
            tensor = self.simulate(*leaves).to(leaves[0].dtype)
        return _Graph(tensor.detach().numpy(), tensor, leaves)

    def backward(
        self, done: _Graph, output_gradient: ArrayLike, for_inputs: bool = True
    ) -> tuple[Array, Array]:
        seed = torch.tensor(output_gradient)
        inputs, weights = torch.autograd.grad(
            done.tensor, done.leaves, seed, materialize_grads=True
        )
        return inputs.numpy(), weights.numpy()


class _OnGpuIfLarge:
    """A `Runner` whose small batches keep the CPU's speed, by staying clear of PyTorch."""

    takes_stacks = True

    def __init__(self, simulate: TorchSimulator, gpu: torch.device, on_cpu: Runner) -> None:
        def each_member(inputs: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
            if inputs.ndim == 2:
                return simulate(inputs, weights)
            return torch.stack([*map(simulate, inputs, weights, strict=True)])

        simulate.gpu = gpu
        self._pays_off = cache(partial(simulate.pays_off, gpu))
        self._on_gpu, self._on_cpu = _ThroughTorch(each_member), on_cpu

    def forward(
        self, inputs: ArrayLike, weights: ArrayLike, keep_states: bool = True, generator: Any = None
    ) -> Forward:
        runner = self._on_gpu if self._pays_off(np.shape(inputs)[-2]) else self._on_cpu
        return runner.forward(inputs, weights, keep_states)

    def backward(
        self, done: Any, output_gradient: ArrayLike, for_inputs: bool = True
    ) -> tuple[Array, Array]:
        runner = self._on_gpu if isinstance(done, _Graph) else self._on_cpu
        return runner.backward(done, output_gradient)
