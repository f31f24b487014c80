"""A circuit from Qiskit's library. It has weights alone, so it serves a metrics study."""

from qiskit import QuantumCircuit
from qiskit.circuit.library import efficient_su2


def build(qubits: int, layers: int) -> QuantumCircuit:
    return efficient_su2(qubits, reps=layers)
