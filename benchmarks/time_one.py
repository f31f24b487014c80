"""Times one tool on one case, in a process of its own, and prints the result as JSON."""

import json
import sys
import time

import numpy as np
from cases import CASES
from qstudy.circuits.gate_list import GateList
from tools import TOOLS

SECONDS, MIN_REPEATS = 2, 3


def main(tool: str, name: str, gate_list: str) -> None:
    case, circuit = CASES[name], GateList.load(gate_list)
    generator = np.random.default_rng(0)
    x = generator.uniform(-np.pi, np.pi, (case.batch, case.qubits)).astype("f4")
    w = generator.uniform(0, 2 * np.pi, circuit.weight_count).astype("f4")
    best = np.inf
    for step in TOOLS[tool](case, circuit, x, w):
        value, for_inputs, *for_weights = map(np.asarray, step())
        repeats, deadline = 0, time.perf_counter() + SECONDS
        while repeats < MIN_REPEATS or time.perf_counter() < deadline:
            start = time.perf_counter()
            step()
            best, repeats = min(best, time.perf_counter() - start), repeats + 1
    norms = np.linalg.norm(for_inputs), np.linalg.norm([np.linalg.norm(g) for g in for_weights])
    print(json.dumps({"ms": 1e3 * best, "answer": [float(value), *map(float, norms)]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
