"""Lets PennyLane's state preparations take symbolic tensors. Their own checks need values."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

import pennylane as qml
import torch

from qstudy.errors import TraceError
from qstudy.tracing.lowering import LabelledGate
from qstudy.tracing.symbolic import Symbolic

_PATCHING = RLock()


@contextmanager
def symbolic_preparations() -> Iterator[None]:
    """The simulator checks the norm in their place, and a bit that is none gives NaN."""

    def preprocess(state: Any, wires: Any, pad_with: Any, normalize: bool, **options: Any) -> Any:
        if not isinstance(state, Symbolic):
            return own_preprocess(state, wires, pad_with, normalize, **options)
        if pad_with is not None and (missing := 2 ** len(wires) - state.shape[-1]) > 0:
            state = torch.nn.functional.pad(state, (0, missing), value=pad_with)
        state = own_preprocess(state, wires, None, False, False)
        if normalize or pad_with is not None:
            return state / torch.linalg.vector_norm(state, dim=-1, keepdim=True)
        return state

    def init(self: Any, state: Any, wires: Any, id: str | None = None) -> None:
        if isinstance(state, list) and any(isinstance(bit, Symbolic) for bit in state):
            state = torch.stack(torch.broadcast_tensors(*map(torch.as_tensor, state)), -1)
        if not isinstance(state, Symbolic):
            own_init(self, state, wires, id)
        elif state.shape[-1:] != (len(qml.wires.Wires(wires)),):
            raise TraceError("its basis state is not one bit for each wire")
        else:
            qml.operation.StatePrepBase.__init__(self, state, wires=wires, id=id)

    with _PATCHING:
        own_preprocess, own_init = qml.StatePrep._preprocess, qml.BasisState.__init__
        qml.StatePrep._preprocess, qml.BasisState.__init__ = staticmethod(preprocess), init
        try:
            yield
        finally:
            qml.StatePrep._preprocess = staticmethod(own_preprocess)
            qml.BasisState.__init__ = own_init


def is_basis_embedding(operation: Any) -> bool:
    return isinstance(operation, qml.BasisState) and isinstance(operation.data[0], Symbolic)


def basis_gates(operation: Any) -> Iterator[LabelledGate]:
    """X to the power of each bit."""
    bits = operation.data[0].detach()
    angles = math.pi * torch.where((bits == 0) | (bits == 1), 1.0 * bits, math.nan)
    for wire, angle in zip(operation.wires, angles.unbind(-1), strict=True):
        yield LabelledGate("RX", (wire,), angle)
        yield LabelledGate("GPHASE", (wire,), angle / -2)
