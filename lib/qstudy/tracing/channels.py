"""Rewrites PennyLane's noise channels as the transfer matrices of a gate list."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any

import pennylane as qml
import torch

from qstudy.circuits import channels
from qstudy.errors import TraceError
from qstudy.tracing.symbolic import Applied, Symbolic, constant_array


def _relaxation(excited: Any, t1: Any, t2: Any, time: Any) -> list[list[Any]]:
    population, coherence = (qml.math.exp(-time / own) for own in (t1, t2))
    shift = (1 - population) * (1 - 2 * _probability(excited))
    return channels.bloch_map(coherence, coherence, population, shift)


def _reset(to_zero: Any, to_one: Any) -> list[list[Any]]:
    kept = _probability(1 - to_zero - to_one)
    return channels.bloch_map(kept, kept, kept, to_zero - to_one)


# For strengths that depend on inputs or weights. Constant ones go by PennyLane's own operators.
_FORMULAS: dict[type, Callable[..., list[list[Any]]]] = {
    qml.DepolarizingChannel: channels.depolarizing,
    qml.AmplitudeDamping: channels.amplitude_damping,
    qml.GeneralizedAmplitudeDamping: lambda gamma, p: channels.amplitude_damping(gamma, 1 - p),
    qml.PhaseDamping: channels.phase_damping,
    qml.BitFlip: lambda p: channels.bloch_map(1, 1 - 2 * p, 1 - 2 * p),
    qml.PhaseFlip: lambda p: channels.bloch_map(1 - 2 * p, 1 - 2 * p, 1),
    qml.ResetError: _reset,
}


def _probability(value: Any) -> Any:
    """The same between 0 and 1, and NaN elsewhere, where PennyLane would raise an error."""
    return value + 0 * torch.sqrt(value * (1 - value)) if isinstance(value, Symbolic) else value


def transfer_matrix_of(channel: Any) -> Applied:
    if not any(isinstance(parameter, Symbolic) for parameter in channel.data):
        if len(channel.wires) > 2:
            raise TraceError(f"it uses a {channel.name} on over two wires")
        constants = (constant_array(parameter) + 0.0 for parameter in channel.data)
        operators = channel.compute_kraus_matrices(*constants, **channel.hyperparameters)
        rows = channels.transfer_matrix(operators).round(15).tolist()
    elif type(channel) is qml.ThermalRelaxationError:
        rows = _relaxation(*channel.data)
    elif type(channel) in _FORMULAS:
        rows = _FORMULAS[type(channel)](*map(_probability, channel.data))
    else:
        raise TraceError(f"it uses an input or a weight in a {channel.name}")
    return Applied(channels.TRANSFER_MATRIX, [entry for row in rows for entry in row])


def as_phase_flip(error: Any) -> Iterator[Any]:
    """A `qml.PauliError` on any number of wires, between gates that turn its word into one Z."""
    letters: dict[Hashable, str] = dict(
        zip(error.wires, error.hyperparameters["operators"], strict=True)
    )
    wires = [wire for wire, letter in letters.items() if letter != "I"]
    if not wires:
        return
    turns = [qml.H(w) if letters[w] == "X" else qml.SX(w) for w in wires if letters[w] != "Z"]
    gates = [*turns, *(qml.CNOT([wire, wires[0]]) for wire in wires[1:])]
    yield from gates
    yield qml.PhaseFlip(*error.data, wires[0])
    yield from map(qml.adjoint, reversed(gates))
