"""Times a step of small circuits for one member, alone and in a stack, on one thread."""

import timeit
from functools import partial

import numpy as np
from cases import iqp_on_all_pairs, reuploading
from qstudy.circuits.builtin.strongly_entangling import strongly_entangling
from qstudy.simulator.plan import Array
from qstudy.simulator.runner import Simulator
from qstudy.tracing.from_pennylane import trace

MEMBERS, ROWS = 15, 32
CIRCUITS = [
    (strongly_entangling, 2, 2),
    (strongly_entangling, 4, 2),
    (reuploading, 3, 5),
    (iqp_on_all_pairs, 6, 5),
    (strongly_entangling, 6, 10),
]


def step(simulator: Simulator, inputs: Array, weights: Array) -> None:
    simulator.backward(simulator.forward(inputs, weights), 1)


if __name__ == "__main__":
    print(f"\nA forward and backward pass of {ROWS} rows in float64, in µs for each member\n")
    print(f"| Circuit | Alone | In a stack of {MEMBERS} | Gain |\n" + "|---" * 4 + "|")
    for build, qubits, layers in CIRCUITS:
        (function, shapes), draw = build(qubits, layers), np.random.default_rng(0).random
        simulator = Simulator(trace(function, qubits, shapes).circuit, threads=lambda: 1)
        x, w = draw((MEMBERS, ROWS, qubits)), draw((MEMBERS, simulator.circuit.weight_count))
        alone, stack = (
            1e6 * min(timeit.repeat(partial(step, simulator, *given), number=1, repeat=200))
            for given in [(x[0], w[0]), (x, w)]
        )
        name = f"{build.__name__.replace('_', ' ')} {qubits} x {layers}"
        print(f"| {name} | {alone:.1f} | {stack / MEMBERS:.1f} | {alone * MEMBERS / stack:.1f}x |")
