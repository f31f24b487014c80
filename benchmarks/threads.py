"""Times calls on one thread and with the default threads."""

import os
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from cases import CASES
from qstudy import metrics
from qstudy.circuits.builtin.qcnn import qcnn
from qstudy.circuits.gate_list import GateList
from qstudy.core.threads import thread_limit
from qstudy.manifold import QuantumManifold
from qstudy.manifold.shapes import sphere
from qstudy.simulator.runner import Simulator
from qstudy.tracing.from_pennylane import trace
from speed import milliseconds
from threadpoolctl import threadpool_limits

SIMULATED = (
    "strongly entangling 4 x 4, 4096",
    "strongly entangling 12 x 4, 32",
    "strongly entangling 20 x 6, 1",
    "Sim 19, 22 x 1, 1",
)


def best_ms(work: Callable[[], object], threads: int) -> float:
    os.environ["OMP_NUM_THREADS"] = str(threads)
    times: list[float] = []
    with threadpool_limits(threads):
        while len(times) < 3 or sum(times) < 1:
            began = time.perf_counter()
            work()
            times.append(time.perf_counter() - began)
    return 1e3 * min(times)


def convolutions(qubits: int) -> GateList:
    function, shapes = qcnn(qubits, 2, pooling=False, readout="z")
    return trace(function, qubits, shapes).circuit


def simulator_step(name: str) -> Callable[[], object]:
    case, draw = CASES[name], np.random.default_rng(0).random
    circuit = trace(case.circuit[0], case.qubits, case.circuit[1]).circuit
    simulator = Simulator(circuit, case.precision)
    x, w = draw((case.batch, case.qubits)), draw(circuit.weight_count)
    return lambda: simulator.backward(simulator.forward(x, w), 1)


def calls() -> dict[str, Callable[[], object]]:
    found: dict[str, Callable[[], object]] = {
        f"measure, QCNN of {n} qubits": partial(metrics.measure, convolutions(n))
        for n in (8, 10, 12)
    }
    circuit, draw = convolutions(12), np.random.default_rng(0).random
    x, w = draw((100, 12)), draw((100, circuit.weight_count))
    states = Simulator(circuit).states(x, w)
    for name in ("meyer_wallach", "concentratable", "mutual_information", "bipartite_entropy"):
        found[f"{name}, 100 states of 12 qubits"] = partial(getattr(metrics, name), states)
    found["quantum_fisher, the same"] = lambda: list(metrics.quantum_fisher(circuit, x, w))
    found["effective_dimension, the same"] = partial(
        metrics.effective_dimension, circuit, x[:10], w
    )
    found |= {f"Simulator, {name}": simulator_step(name) for name in SIMULATED}
    points = sphere(1500).points
    return found | {"QuantumManifold, 1,500 points": lambda: QuantumManifold().fit(points)}


if __name__ == "__main__":
    most = thread_limit()
    print(
        f"\nBest time in ms\n\n| Call | One thread | {most} threads | Gain |\n" + "|---" * 4 + "|"
    )
    for label, call in calls().items():
        one, all_threads = best_ms(call, 1), best_ms(call, most)
        cells = label, milliseconds(one), milliseconds(all_threads), f"{one / all_threads:.2f}x"
        print("|", " | ".join(cells), "|", flush=True)
