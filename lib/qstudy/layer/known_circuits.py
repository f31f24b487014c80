"""Remembers the gate lists of circuits that are given in Python, as in a grid search."""

from collections import deque
from collections.abc import Callable
from functools import partial
from operator import eq
from typing import Any, NamedTuple

import pennylane as qml

from qstudy.circuits.gate_list import GateList
from qstudy.circuits.loading import as_gate_list
from qstudy.layer.reachable import Reachable
from qstudy.tracing.from_pennylane import trace
from qstudy.tracing.noise_models import Noise
from qstudy.tracing.observation import Observation

Size = tuple[int, int, int | None]  # qubits, layers and inputs


class _Known(NamedTuple):
    size: Size
    is_that_of: Callable[[Any], bool]
    gate_list: GateList


_KNOWN: deque[_Known] = deque(maxlen=64)


def known_gate_list(circuit: Any, qubits: int, layers: int, inputs: int | None = None) -> GateList:
    """As `as_gate_list`. A function is traced again only if something that it read has changed."""
    size = qubits, layers, inputs
    for known in reversed(_KNOWN.copy()):
        if known.size == size and known.is_that_of(circuit):
            return known.gate_list
    if callable(circuit) and not isinstance(circuit, qml.QNode):
        return _of_function(circuit, size)
    gate_list = as_gate_list(circuit, *size)
    if not isinstance(circuit, str):  # a Qiskit circuit, which may be changed in place
        _KNOWN.append(_Known(size, partial(eq, circuit.copy()), gate_list))
    return gate_list


def _of_function(build: Callable[[int, int], Any], size: Size) -> GateList:
    seen = Observation()
    built = seen.run(partial(build, *size[:2]))
    gate_list = as_gate_list(lambda *_: built, *size)
    reached: list[Any] = []
    if isinstance(built, tuple | list) and callable(function := built[0]):
        if isinstance(function, qml.QNode):
            function, reached = function.func, [*Noise(function).settings]
        call = partial(trace, function, gate_list.input_count, gate_list.weight_shapes)
        try:  # once more, to see which of its lines run
            seen.run(partial(call, rows=1))
        except IndexError:  # written for batches alone
            seen.run(partial(call, rows=3))
        reached.append(function)
    reachable = Reachable(partial(build, *reached), seen)
    if not reachable.fault:
        has_changed = reachable.snapshot.has_changed
        _KNOWN.append(_Known(size, lambda other: other is build and not has_changed(), gate_list))
    return gate_list
