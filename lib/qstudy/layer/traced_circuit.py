"""A layer's traced circuit: runs it on the simulator, and shapes its results as the layer does."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any

import torch

from qstudy.circuits.channels import has_channels
from qstudy.core.private import device_generator
from qstudy.errors import QStudyError, TraceError
from qstudy.layer.fallback import Result, is_tuple_of_groups
from qstudy.simulator.autograd import TorchSimulator
from qstudy.simulator.noisy_autograd import NoisyTorchSimulator, torch_simulator
from qstudy.tracing.checking import as_rows, check, reference_for, stand_in
from qstudy.tracing.from_pennylane import Trace
from qstudy.tracing.noise_models import checkable
from qstudy.tracing.on_pennylane import on_pennylane
from qstudy.tracing.symbolic import leaves


class TracedCircuit:
    """`on_higher_derivative` is called when a backward pass needs PennyLane."""

    def __init__(
        self, trace: Trace, layer: Any, dtype: torch.dtype, on_higher_derivative: Callable[[], None]
    ) -> None:
        circuit, returned = trace.circuit, trace.returned
        if any(measurement.kind == "state" for measurement in circuit.measurements):
            raise TraceError("it returns a state, which the layer would cast to real numbers")

        qnode, input_name = layer.qnode, layer.input_arg
        if has_channels(circuit) and qnode.device.name != "default.mixed":
            raise TraceError(f"it has channels, which {qnode.device.name} cannot run")
        is_noisy = has_channels(circuit) or bool(qnode.shots)

        def twice_differentiable(inputs: torch.Tensor, *weights: torch.Tensor) -> torch.Tensor:
            on_higher_derivative()
            if is_noisy:
                return _on_own_device(qnode, input_name, trace, inputs, weights)
            flat = torch.cat([inputs.new_empty(0), *(own.to(inputs).flatten() for own in weights)])
            return on_pennylane(circuit, "default.qubit", inputs, flat)

        self._circuit = circuit
        self.simulate: TorchSimulator | NoisyTorchSimulator
        if is_noisy:
            shots, generator = qnode.shots.total_shots, partial(device_generator, qnode.device)
            self.simulate = NoisyTorchSimulator(
                circuit, dtype, twice_differentiable, shots, generator
            )
        else:
            self.simulate = TorchSimulator(circuit, dtype, twice_differentiable)
        self._widths, self._embeds_bits = trace.widths, trace.embeds_bits
        self._variance_columns = trace.variance_columns
        self._is_scalar = not isinstance(returned, Sequence) and trace.widths == [1]
        self._group_widths = []
        if is_tuple_of_groups(returned):
            widths = iter(trace.widths)
            self._group_widths = [sum(next(widths) for _ in leaves(own)) for own in returned]
        # Whether the simulator's outputs for a batch are the layer's as they are.
        self.is_plain = not (
            self._is_scalar or self._group_widths or self._embeds_bits or self._variance_columns
        )

    def is_same(self, other: TracedCircuit) -> bool:
        mine, theirs = (vars(own) | {"simulate": None} for own in (self, other))
        return mine == theirs

    def __call__(self, inputs: torch.Tensor, weights: Mapping[str, torch.Tensor]) -> Result:
        if inputs.ndim == 1:
            outputs = self._columns(inputs[None], weights)[0]
        else:
            outputs = self._columns(inputs, weights)
        if self._group_widths:
            return tuple(outputs.split(self._group_widths, -1))
        return outputs.squeeze(-1) if self._is_scalar else outputs

    def _columns(self, inputs: torch.Tensor, weights: Mapping[str, torch.Tensor]) -> torch.Tensor:
        outputs = self.simulate(inputs, *weights.values())
        if self._embeds_bits and outputs.isnan().any():
            raise QStudyError("a basis state must only consist of 0s and 1s, or a weight is NaN")
        if not (columns := self._variance_columns):
            return outputs
        means, squares = outputs.split([outputs.shape[1] - len(columns), len(columns)], 1)
        if means.shape == squares.shape:
            return torch.addcmul(squares, means, means, value=-1)
        index = torch.tensor(columns, device=outputs.device)
        return means.index_copy(1, index, squares - means[:, index].square())

    def check(self, qnode: Any, input_name: str, example: torch.Tensor) -> None:
        """Raise `TraceError` unless the QNode gives the same, on inputs shaped as the example."""
        exact, circuit = checkable(qnode, self._circuit)
        reference, twin = reference_for(exact, circuit), copy(self)
        if exact is not qnode:
            twin.simulate = torch_simulator(circuit, example.dtype)
        # PennyLane's basis embedding takes no batch.
        is_by_row = example.ndim == 1 or self._embeds_bits

        def expected(inputs: torch.Tensor, weights: dict[str, torch.Tensor]) -> torch.Tensor:
            results = (
                reference(**{input_name: own}, **weights)
                for own in (inputs.unbind() if is_by_row else [inputs])
            )
            rows = 1 if is_by_row else len(inputs)
            return torch.cat([as_rows(result, self._widths, rows) for result in results])

        rows = torch.atleast_2d(example.detach().cpu())
        check(circuit, twin._columns, expected, len(rows), rows.dtype, rows)


def _on_own_device(
    qnode: Any, input_name: str, trace: Trace, inputs: torch.Tensor, weights: Sequence[torch.Tensor]
) -> torch.Tensor:
    """The gate list's outputs from the QNode itself, with its channels and its shots."""
    if trace.variance_columns:
        raise QStudyError("under noise or shots, a variance has first derivatives only")
    named = dict(zip(trace.circuit.weight_shapes, weights, strict=True))
    results = (stand_in(qnode)(**{input_name: row}, **named) for row in inputs)
    return torch.cat([as_rows(result, trace.widths, 1) for result in results]).to(inputs.dtype)
