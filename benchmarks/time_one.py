"""Times one tool on one case, in a process of its own, and prints the result as JSON."""

import json
import sys
import time

import numpy as np
from cases import CASES
from qstudy.circuits.gate_list import GateList
from tools import TOOLS

SECONDS = 1.5


def main(tool: str, name: str, gate_list: str) -> None:
    case, circuit = CASES[name], GateList.load(gate_list)
    generator = np.random.default_rng(0)
    x = generator.uniform(-np.pi, np.pi, (case.batch, circuit.input_count)).astype(case.precision)
    w = generator.uniform(0, 2 * np.pi, circuit.weight_count).astype(case.precision)
    best = np.inf
    for step in TOOLS[tool](case, circuit, x, w):
        value, *gradients = map(np.asarray, step())
        deadline = time.perf_counter() + SECONDS
        while (start := time.perf_counter()) < deadline:
            step()
            best = min(best, time.perf_counter() - start)
        norms = [np.linalg.norm(gradient) for gradient in gradients]
        answer = [value, *([norms[0], np.linalg.norm(norms[1:])] if norms else [])]
        # After each way, so that a later one that runs out of time loses nothing.
        print(json.dumps({"ms": 1e3 * best, "answer": [*map(float, answer)]}), flush=True)
    if best == np.inf:
        print("{}")


if __name__ == "__main__":
    main(*sys.argv[1:])
