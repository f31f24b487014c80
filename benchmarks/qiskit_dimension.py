"""Times Qiskit Machine Learning's effective dimension of a gate list, and prints it as JSON."""

import json
import sys
import time

import numpy as np
from qiskit.circuit import ParameterVector, QuantumCircuit
from qiskit.quantum_info import SparsePauliOp
from qiskit_machine_learning.neural_networks import EffectiveDimension, EstimatorQNN
from qstudy.circuits.gate_list import GateList


def main(gate_list: str, inputs: str, weights: str) -> None:
    circuit = GateList.load(gate_list)
    leaves = {
        "input": ParameterVector("x", circuit.input_count),
        "weight": ParameterVector("w", circuit.weight_count),
    }
    built = QuantumCircuit(circuit.wire_count)
    for name, wires, angle in circuit.gates:
        operation, _, value = circuit.nodes[angle or 0]
        getattr(built, name.lower())(leaves[operation][int(value)], *wires)
    observables = [
        SparsePauliOp.from_sparse_list([("Z", wires, 1)], circuit.wire_count)
        for _, wires, _ in circuit.measurements
    ]
    network = EstimatorQNN(
        circuit=built,
        observables=observables,
        input_params=leaves["input"],
        weight_params=leaves["weight"],
        default_precision=0,
    )
    start = time.perf_counter()
    samples = np.array(json.loads(weights)), np.array(json.loads(inputs))
    value = EffectiveDimension(network, *samples).get_effective_dimension(5000)
    print(json.dumps({"ms": 1e3 * (time.perf_counter() - start), "answer": float(value)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
