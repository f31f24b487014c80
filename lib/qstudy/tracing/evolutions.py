"""Lets `qml.evolve`, and the templates that are built on it, take a symbolic time."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations
from typing import Any

import pennylane as qml

from qstudy.errors import TraceError
from qstudy.tracing.symbolic import Symbolic, constant_array


@contextmanager
def symbolic_evolutions() -> Iterator[None]:
    """PennyLane would at once multiply the time by -i, and symbols are real."""
    own_init = qml.ops.Evolution.__init__

    def init(self: Any, generator: Any, param: Any = 1, id: str | None = None) -> None:
        if isinstance(param, Symbolic):
            own_init(self, generator, float("nan"), id)
            self.data = (param,)
        else:
            own_init(self, generator, param, id)

    qml.ops.Evolution.__init__ = init
    try:
        yield
    finally:
        qml.ops.Evolution.__init__ = own_init


def commuting_rotations(evolution: Any) -> Iterator[Any]:
    """exp(-i t H) as a rotation for each of H's Pauli words."""
    (time,), terms = evolution.data, evolution.base.pauli_rep
    if terms is None or not all(a.commutes_with(b) for a, b in combinations(terms, 2)):
        raise TraceError(
            "it evolves under an operator that is no sum of commuting Pauli words; "
            "use qml.TrotterProduct"
        )
    for word, coefficient in terms.items():
        if (rate := complex(constant_array(coefficient))).imag:
            raise TraceError("it evolves under an operator that is not Hermitian")
        if word:
            yield qml.PauliRot(2 * rate.real * time, "".join(word.values()), list(word))
        else:
            yield qml.GlobalPhase(rate.real * time)
