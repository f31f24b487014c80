"""Which pairs of wires a layer of two-wire gates joins. The names and orders are Qiskit's."""

from itertools import combinations, pairwise

from qstudy.config.circuits import Entanglement


def entangled_pairs(qubits: int, entanglement: Entanglement) -> list[tuple[int, int]]:
    """Every pair, neighbours, or neighbours after the pair that closes the ring."""
    if entanglement == "full":
        return list(combinations(range(qubits), 2))
    chain = list(pairwise(range(qubits)))
    return [(qubits - 1, 0), *chain] if entanglement == "circular" and qubits > 2 else chain
