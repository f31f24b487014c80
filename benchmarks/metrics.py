"""Times each metric beside plain versions that must agree. Usage: metrics.py PEERS_PYTHON"""

import json
import sys
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from plain_metrics import Plain
from qstudy import metrics
from qstudy.circuits.gate_list import GateList
from qstudy.simulator.runner import Simulator
from qstudy.tracing.from_pennylane import trace
from speed import TIME_LIMIT, milliseconds, run_script
from timing import best_of

# Rows of inputs and weights: the study's 100, unless the plain version would take minutes.
DRAWS = {
    "meyer_wallach": 100,
    "concentratable": 20,
    "mutual_information": 100,
    "bipartite_entropy": 100,
    "expressibility": 400,
    "fisher": 3,
    "effective_dimension": 3,
    "effective_volume": 1,
}


def ours(name: str, simulator: Simulator, x: Any, w: Any) -> Any:
    circuit = simulator.circuit
    if name == "fisher":
        return [*map(metrics.fisher_ratio, metrics.quantum_fisher(circuit, x, w))]
    if name == "effective_dimension":
        return metrics.effective_dimension(circuit, x, w)
    if name == "effective_volume":
        return metrics.effective_volume(circuit)
    states = simulator.states(x, w)
    if name == "mutual_information":
        return metrics.mutual_information(states)[:, *np.triu_indices(circuit.wire_count, 1)]
    return getattr(metrics, name.replace("expressibility", "expressibility_kl"))(states)


def draws(circuit: GateList, rows: int) -> tuple[Any, Any]:
    generator = np.random.default_rng(0)
    inputs = generator.uniform(-np.pi, np.pi, (rows, circuit.input_count))
    return inputs, generator.uniform(0, 2 * np.pi, (rows, circuit.weight_count))


def beside_plain(circuit: GateList) -> None:
    simulator, qubits = Simulator(circuit), circuit.wire_count
    for name, rows in DRAWS.items():
        x, w = draws(circuit, rows)
        ours(name, simulator, x, w)
        fast, answer = best_of(partial(ours, name, simulator, x, w))
        cells = [name, str(qubits), str(rows), milliseconds(fast)]
        for is_broadcast in (False, True):
            slow, expected = best_of(partial(getattr(Plain(qubits, is_broadcast), name), x, w))
            np.testing.assert_allclose(answer, expected, atol=1e-8)
            cells += [milliseconds(slow), f"{slow / fast:.0f}x"]
        print("|", " | ".join(cells), "|", flush=True)


def beside_qiskit(circuit: GateList, peers_python: str) -> None:
    """On one observable, since Qiskit runs every shifted circuit again for each."""
    circuit = replace(circuit, measurements=circuit.measurements[:1])
    x, w = draws(circuit, 2)
    fast, answer = best_of(partial(metrics.effective_dimension, circuit, x, w))
    with TemporaryDirectory() as folder:
        circuit.save(gate_list := f"{folder}/circuit.json")
        rows = json.dumps(x.tolist()), json.dumps(w.tolist())
        qiskit = run_script(peers_python, "qiskit_dimension.py", gate_list, *rows)
    slow = f"over {TIME_LIMIT} s | "
    if qiskit:
        np.testing.assert_allclose(answer, qiskit["answer"], atol=1e-6)
        slow = f"{milliseconds(qiskit['ms'])} | {qiskit['ms'] / fast:.0f}x"
    print(f"| {circuit.wire_count} | {milliseconds(fast)} | {slow} |", flush=True)


def main(peers_python: str) -> None:
    plains = {qubits: Plain(qubits, False) for qubits in (8, 12)}
    circuits = [trace(p.function, n, {"blocks": p.shape}).circuit for n, p in plains.items()]
    print("\nMetrics of a two-layer QCNN from inputs and weights, best time in ms\n")
    print(
        "| Metric | Qubits | Draws | qstudy | Plain, per draw | Ratio | Plain, broadcast | Ratio |"
    )
    print("|---" * 8 + "|")
    for circuit in circuits:
        beside_plain(circuit)
    print("\nEffective dimension, 2 weight draws and 2 inputs, in ms\n")
    print("| Qubits | qstudy | Qiskit Machine Learning | Ratio |\n|---|---|---|---|")
    for circuit in circuits:
        beside_qiskit(circuit, peers_python)


if __name__ == "__main__":
    main(sys.argv[1])
