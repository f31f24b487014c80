"""Times one tool on one case, in a process of its own, and prints the result as JSON."""

import json
import sys

import numpy as np
from qstudy.circuits.gate_list import GateList
from timing import best_of
from tools import TOOLS, Job


def main(tool: str, job_as_json: str, gate_list: str, seconds: str) -> None:
    job, circuit = Job(*json.loads(job_as_json)), GateList.load(gate_list)
    generator = np.random.default_rng(0)
    x = generator.uniform(-np.pi, np.pi, (job.batch, circuit.input_count)).astype(job.precision)
    w = generator.uniform(0, 2 * np.pi, circuit.weight_count).astype(job.precision)
    best = np.inf
    for step in TOOLS[tool](job, circuit, x, w):
        value, *gradients = map(np.asarray, step())
        best = min(best, best_of(step, float(seconds))[0])
        norms = [np.linalg.norm(gradient) for gradient in gradients]
        answer = [value, *([norms[0], np.linalg.norm(norms[1:])] if norms else [])]
        # After each way, so that a later one that runs out of time loses nothing.
        print(json.dumps({"ms": best, "answer": [*map(float, answer)]}), flush=True)
    if best == np.inf:
        print("{}")


if __name__ == "__main__":
    main(*sys.argv[1:])
