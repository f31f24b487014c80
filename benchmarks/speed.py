"""Times qstudy beside its peers, and checks that all agree.

Usage: speed.py PEERS_PYTHON [CASE ...]
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from cases import CASES
from qstudy.tracing.from_pennylane import trace
from tools import TOOLS

HERE = Path(__file__).parent
TIME_LIMIT = 100  # seconds for one tool on one case, compiling included


def run_script(python: str, script: str, *arguments: str) -> Any:
    environment = os.environ | {"PYTHONPATH": str(HERE.parent / "lib")}
    command = [python, str(HERE / script), *arguments]
    try:
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=TIME_LIMIT
        )
    except subprocess.TimeoutExpired as expired:
        return json.loads(expired.stdout.splitlines()[-1]) if expired.stdout else None
    if done.returncode:
        sys.exit(f"{script} failed on {arguments}:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def milliseconds(value: float) -> str:
    return np.format_float_positional(value, 3, fractional=False, trim="-")


def main(peers_python: str, *names: str) -> None:
    print("Forward and backward pass, best time in ms, and gains over the fastest peer\n")
    header = ["Circuit (qubits x layers, batch)", *TOOLS, "Layer's gain", "NumPy's gain"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    ratios = []
    for name in names or CASES:
        case = CASES[name]
        with TemporaryDirectory() as folder:
            gate_list, (function, shapes) = f"{folder}/circuit.json", case.circuit
            trace(function, case.inputs or case.qubits, shapes).circuit.save(gate_list)
            pythons = {tool: sys.executable if "qstudy" in tool else peers_python for tool in TOOLS}
            results = [run_script(pythons[t], "time_one.py", t, name, gate_list) for t in TOOLS]
        ours, on_numpy, *peers = results
        for result in filter(None, results):
            for found, expected in zip(result["answer"], ours["answer"], strict=False):
                np.testing.assert_allclose(found, expected, rtol=1e-3, atol=5e-3)  # peers' float32
        cells = [
            f"over {TIME_LIMIT} s" if own is None else milliseconds(own["ms"]) if own else "n/a"
            for own in results
        ]
        fastest = min(peer["ms"] for peer in peers if peer)
        ratios.append([fastest / ours["ms"], fastest / on_numpy["ms"]])
        cells += [f"{ratio:.1f}x" for ratio in ratios[-1]]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
    means = (f"{geometric_mean(column):.1f}x" for column in zip(*ratios, strict=True))
    print("| Geometric mean |" + " |" * len(TOOLS), " | ".join(means), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
