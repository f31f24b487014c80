"""The gates that a gate list may hold. A gate's first wire is the most significant bit."""

from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[Any]

PAULIS: dict[str, Matrix] = {
    "X": np.array([[0, 1], [1, 0]], complex),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.array([[1, 0], [0, -1]], complex),
}
_IDENTITY = np.eye(2, dtype=complex)
_ONE = np.diag([0j, 1])
_HADAMARD = (PAULIS["X"] + PAULIS["Z"]) / np.sqrt(2)


class Rotation(NamedTuple):
    """The gate exp(-i frequency angle G), where G has no eigenvalues but -1, 0 and 1."""

    generator: Matrix
    frequency: float


def _controlled(matrix: Matrix) -> Matrix:
    return np.kron(_IDENTITY - _ONE, _IDENTITY) + np.kron(_ONE, matrix)


FIXED: dict[str, Matrix] = {
    **PAULIS,
    **{f"C{name}": _controlled(pauli) for name, pauli in PAULIS.items()},
    "H": _HADAMARD,
    "CH": _controlled(_HADAMARD),
    "S": np.diag([1, 1j]),
    "T": np.diag([1, np.exp(0.25j * np.pi)]),
    "SX": np.array([[1 + 1j, 1 - 1j], [1 - 1j, 1 + 1j]]) / 2,
    "SWAP": np.eye(4, dtype=complex)[[0, 2, 1, 3]],
}

ROTATIONS: dict[str, Rotation] = {
    **{f"R{name}": Rotation(pauli, 0.5) for name, pauli in PAULIS.items()},
    **{f"CR{name}": Rotation(np.kron(_ONE, pauli), 0.5) for name, pauli in PAULIS.items()},
    **{f"R{a}{b}": Rotation(np.kron(PAULIS[a], PAULIS[b]), 0.5) for a, b in product("XYZ", "XYZ")},
    "P": Rotation(-_ONE, 1.0),
    "CP": Rotation(np.kron(_ONE, -_ONE), 1.0),
    "GPHASE": Rotation(_IDENTITY, 1.0),
}


def matrix_parts(name: str) -> Matrix:
    """The matrices (C, A, B) of a gate C + cos(f t) A + sin(f t) B, of frequency f and angle t."""
    if name in FIXED:
        return np.stack([FIXED[name], 0 * FIXED[name], 0 * FIXED[name]])
    generator = ROTATIONS[name].generator
    support = generator @ generator
    return np.stack([np.eye(len(support)) - support, support, -1j * generator])


DIAGONAL = frozenset(
    name for name in (*FIXED, *ROTATIONS) if np.equal(*matrix_parts(name).nonzero()[1:]).all()
)


def commuting_axes(matrices: Matrix) -> tuple[str, ...]:
    """For each wire of a gate, a Pauli that commutes with all these matrices of it, or "".

    >>> commuting_axes(FIXED["CX"]), commuting_axes(FIXED["H"])
    (('Z', 'X'), ('',))
    """
    wires = matrices.shape[-1].bit_length() - 1

    def commutes(pauli: Matrix, wire: int) -> bool:
        whole = np.kron(np.kron(np.eye(1 << wire), pauli), np.eye(1 << wires - 1 - wire))
        return bool(np.abs(whole @ matrices - matrices @ whole).max() < 1e-12)

    return tuple(next((p for p in "ZXY" if commutes(PAULIS[p], w)), "") for w in range(wires))


@cache
def axes_of(name: str) -> tuple[str, ...]:
    return commuting_axes(matrix_parts(name))
