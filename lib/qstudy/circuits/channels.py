"""Noise channels, as Pauli transfer matrices, and how a gate list holds them.

A mixed state of n wires is the 4^n expectations of the Pauli words, with I, X, Y, Z as the digits
0 to 3 and the first wire as the most significant digit. A channel is a real matrix on them.

In a gate list it is a gate named `CHANNEL`, whose node has the operation `TRANSFER_MATRIX` and the
matrix's entries, row by row, as its operands.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, reduce
from itertools import product
from typing import Any

import numpy as np

from qstudy.circuits.gate_list import GateList, Node
from qstudy.circuits.gates import PAULIS, Matrix

CHANNEL, TRANSFER_MATRIX = "CHANNEL", "transfer_matrix"
LETTERS = "IXYZ"


def has_channels(circuit: GateList) -> bool:
    return any(gate.name == CHANNEL for gate in circuit.gates)


def without_channels(circuit: GateList) -> GateList:
    if not has_channels(circuit):
        return circuit
    # The matrices' nodes become constants, so that the others keep their numbers.
    nodes = (Node("constant") if own.operation == TRANSFER_MATRIX else own for own in circuit.nodes)
    gates = (gate for gate in circuit.gates if gate.name != CHANNEL)
    return replace(circuit, nodes=tuple(nodes), gates=tuple(gates))


@cache
def pauli_words(wires: int) -> Matrix:
    """Their matrices, of shape (4^wires, 2^wires, 2^wires)."""
    letters = np.eye(2), PAULIS["X"], PAULIS["Y"], PAULIS["Z"]
    return np.array([reduce(np.kron, word) for word in product(letters, repeat=wires)])


def transfer_matrix(kraus_operators: Sequence[Matrix]) -> Matrix:
    """Entry (p, q) is Tr(P E(Q)) / 2^wires, where E(Q) is the sum of K Q K^H."""
    size = len(kraus_operators[0])
    words = pauli_words(size.bit_length() - 1)
    images = sum(operator @ words @ operator.conj().T for operator in kraus_operators)
    return np.einsum("pij,qji->pq", words, images).real / size


def bloch_map(x: Any, y: Any, z: Any, shift: Any = 0) -> list[list[Any]]:
    """The channel that scales each axis of the Bloch vector, and then adds `shift` to z."""
    return [[1, 0, 0, 0], [0, x, 0, 0], [0, 0, y, 0], [shift, 0, 0, z]]


# These take numbers or tensors, and follow PennyLane's conventions.
def depolarizing(p: Any) -> list[list[Any]]:
    return bloch_map(*[1 - 4 * p / 3] * 3)


def amplitude_damping(gamma: Any, ground_share: Any = 1) -> list[list[Any]]:
    coherence = (1 - gamma) ** 0.5
    return bloch_map(coherence, coherence, 1 - gamma, gamma * (2 * ground_share - 1))


def phase_damping(gamma: Any) -> list[list[Any]]:
    coherence = (1 - gamma) ** 0.5
    return bloch_map(coherence, coherence, 1)


def misreading(one_given_zero: float, zero_given_one: float) -> Matrix:
    """What read-out errors do to the expectation of whichever Pauli is measured next."""
    matrix = np.diag([1.0, *[1 - one_given_zero - zero_given_one] * 3])
    matrix[1:, 0] = zero_given_one - one_given_zero
    return matrix
