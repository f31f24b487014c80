"""Times qstudy beside its peers, and checks that all agree. Usage: speed.py PEERS_PYTHON"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from cases import CASES
from qstudy.circuits.tracing import trace
from tools import TOOLS

HERE = Path(__file__).parent
TIME_LIMIT = 150  # seconds for one tool on one case, compiling included


def run_script(python: str, script: str, *arguments: str) -> Any:
    environment = os.environ | {"PYTHONPATH": str(HERE.parent / "lib")}
    command = [python, str(HERE / script), *arguments]
    try:
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=TIME_LIMIT
        )
    except subprocess.TimeoutExpired:
        return None
    if done.returncode:
        sys.exit(f"{script} failed on {arguments}:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def milliseconds(value: float) -> str:
    return np.format_float_positional(value, 3, fractional=False, trim="-")


def main(peers_python: str) -> None:
    print("Forward and backward pass, best time in ms\n")
    print(
        "| Circuit (qubits x layers, batch) |", " | ".join(TOOLS), "| Layer against fastest peer |"
    )
    print("|---" * (len(TOOLS) + 2) + "|")
    for name, case in CASES.items():
        with TemporaryDirectory() as folder:
            gate_list = f"{folder}/circuit.json"
            trace(case.circuit[0], case.qubits, case.circuit[1]).circuit.save(gate_list)
            results = [
                run_script(
                    sys.executable if "qstudy" in tool else peers_python,
                    "time_one.py",
                    tool,
                    name,
                    gate_list,
                )
                for tool in TOOLS
            ]
        ours, _, *peers = results
        for result in filter(None, results):
            np.testing.assert_allclose(result["answer"], ours["answer"], rtol=1e-3, atol=1e-3)
        cells = [
            milliseconds(result["ms"]) if result else f"over {TIME_LIMIT} s" for result in results
        ]
        ratio = min(peer["ms"] for peer in peers if peer) / ours["ms"]
        print(f"| {name} |", " | ".join(cells), f"| {ratio:.1f}x |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
