"""Times a fidelity Gram matrix of the ZZ feature map, with all pairs coupled and two repeats.

Usage: gram_matrices.py PEERS_PYTHON [--qubits 8 12] [--without qiskit]
"""

import json
import subprocess
import sys
import timeit
from argparse import ArgumentParser
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

ROWS, REPEATS = 1000, 2
Gram = Callable[[Any], Any]


def ours(qubits: int) -> Gram:
    import qstudy

    return qstudy.QuantumKernel("zz_feature_map", qubits, REPEATS)


def qiskit(qubits: int) -> Gram:
    from qiskit.circuit.library import zz_feature_map
    from qiskit_machine_learning.kernels import FidelityStatevectorKernel

    circuit = zz_feature_map(qubits, REPEATS)
    return FidelityStatevectorKernel(feature_map=circuit, enforce_psd=False).evaluate


def jax(qubits: int) -> Gram:
    """PennyLane's states for all rows at once, and one product, compiled together."""
    import jax
    import pennylane as qml

    jax.config.update("jax_enable_x64", True)

    @qml.qnode(qml.device("default.qubit"), interface="jax")
    def state(x: Any) -> Any:
        for _ in range(REPEATS):
            for wire in range(qubits):
                qml.Hadamard(wire)
                qml.RZ(2 * x[wire], wire)
            for a, b in combinations(range(qubits), 2):
                qml.IsingZZ(2 * (np.pi - x[a]) * (np.pi - x[b]), [a, b])
        return qml.state()

    @jax.jit
    def gram(rows: Any) -> Any:
        states = jax.vmap(state)(rows)
        return abs(states @ states.conj().T) ** 2

    return lambda rows: np.asarray(gram(rows))


TOOLS = {"ours": ours, "jax": jax, "qiskit": qiskit}


def measure(tool: str, qubits: int) -> dict[str, Any]:
    """The best time after a first call, which traces and compiles. Qiskit is called once."""
    rows, gram = np.random.default_rng(0).uniform(-1, 1, (ROWS, qubits)), TOOLS[tool](qubits)
    found: list[Any] = []
    calls = {"ours": 6, "jax": 3, "qiskit": 1}[tool]
    seconds = timeit.repeat(lambda: found.append(gram(rows)[::37]), number=1, repeat=calls)
    return {"seconds": min(seconds), "answer": found[0].tolist()}


def main() -> None:
    parser = ArgumentParser()
    parser.add_argument("peers", help="the Python that has the peers")
    parser.add_argument("--qubits", type=int, nargs="+", default=[8, 12])
    parser.add_argument("--without", nargs="+", default=[])
    options = parser.parse_args()
    print(f"\nA Gram matrix of {ROWS:,} rows in float64\n")
    print(
        "| Qubits | Peer | Its seconds | Ours | Ratio | Greatest difference |\n" + "|---" * 6 + "|"
    )
    for qubits in options.qubits:
        own = measure("ours", qubits)
        for tool in (tool for tool in ("jax", "qiskit") if tool not in options.without):
            command = [options.peers, __file__, "--one", tool, str(qubits)]
            peer = json.loads(subprocess.check_output(command))
            gap = np.abs(np.subtract(own["answer"], peer["answer"])).max()
            times = f"{peer['seconds']:.3g} | {own['seconds']:.3g}"
            ratio = peer["seconds"] / own["seconds"]
            print(f"| {qubits} | {tool} | {times} | {ratio:.1f}x | {gap:.0e} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps(measure(sys.argv[2], int(sys.argv[3]))))
    else:
        main()
