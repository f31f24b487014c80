"""Times calls on one thread and with the default threads."""

import os
from collections.abc import Callable
from functools import partial

import numpy as np
from cases import CASES, Case, bricks, reuploading
from qstudy import QuantumKernel, metrics
from qstudy.circuits.builtin.qcnn import qcnn
from qstudy.circuits.gate_list import GateList
from qstudy.config.conditions import Condition
from qstudy.core.threads import thread_limit
from qstudy.manifold import QuantumManifold
from qstudy.manifold.shapes import sphere
from qstudy.simulator.conditions import simulator_for
from qstudy.simulator.runner import Simulator
from qstudy.tracing.from_pennylane import trace
from speed import milliseconds
from threadpoolctl import threadpool_limits
from timing import best_of

SIMULATED = {
    name: CASES[name]
    for name in (
        "strongly entangling 4 x 4, 4096",
        "strongly entangling 12 x 4, 32",
        "strongly entangling 20 x 6, 1",
        "Sim 19, 22 x 1, 1",
    )
} | {"CZ bricks 24 x 10, 1": Case(bricks(24, 10), 24, 1)}
ROUNDS = 3  # through all calls, since a virtual core can be slow for seconds on end
CONDITIONS = {"noise": Condition(depolarizing=0.01), "1,024 shots": Condition(shots=1024)}


def best_ms(work: Callable[[], object], threads: int) -> float:
    os.environ["OMP_NUM_THREADS"] = str(threads)
    with threadpool_limits(threads):
        return best_of(work, least=3)[0]


def convolutions(qubits: int) -> GateList:
    function, shapes = qcnn(qubits, 2, pooling=False, readout="z")
    return trace(function, qubits, shapes).circuit


def step_under(condition: Condition) -> Callable[[], object]:
    function, shapes = reuploading(7, 4)
    circuit, generator = trace(function, 7, shapes).circuit, np.random.default_rng(0)
    runner = simulator_for(circuit, condition)
    x, w = generator.random((32, 7)), generator.random(circuit.weight_count)
    return lambda: runner.backward(runner.forward(x, w, generator=generator), np.ones((32, 7)))


def simulator_step(case: Case) -> Callable[[], object]:
    draw = np.random.default_rng(0).random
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
    found |= {f"Simulator, {name}": simulator_step(case) for name, case in SIMULATED.items()}
    found |= {f"Re-uploading 7 x 4, 32, {name}": step_under(c) for name, c in CONDITIONS.items()}
    kernel = QuantumKernel("zz_feature_map", 10, 2)
    found["QuantumKernel, 1,000 rows of 10 qubits"] = partial(kernel, draw((1000, 10)))
    points = sphere(1500).points
    return found | {"QuantumManifold, 1,500 points": lambda: QuantumManifold().fit(points)}


if __name__ == "__main__":
    most = thread_limit()
    print(
        f"\nBest time in ms\n\n| Call | One thread | {most} threads | Gain |\n" + "|---" * 4 + "|"
    )
    named = calls()
    rounds = [
        [[best_ms(call, threads) for threads in (1, most)] for call in named.values()]
        for _ in range(ROUNDS)
    ]
    for label, (one, all_threads) in zip(named, np.min(rounds, axis=0), strict=True):
        cells = label, milliseconds(one), milliseconds(all_threads), f"{one / all_threads:.2f}x"
        print("|", " | ".join(cells), "|")
