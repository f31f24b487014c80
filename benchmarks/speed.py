"""Times qstudy beside its peers, and checks that all agree."""

import json
import os
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from cases import CASES
from qstudy.tracing.from_pennylane import trace
from tools import TOOLS, Job

HERE = Path(__file__).parent
TIME_LIMIT = 100  # seconds for one tool on one case, compiling included
# PennyLane's own layer is a hundred times slower or more, so a few cases are enough to show it.
PENNYLANE_LAYERS = "default.qubit", "lightning.qubit"
FEW_CASES = "strongly entangling 4 x 4, 8", "QCNN 8 x 2, 32", "strongly entangling 12 x 4, 32"


def run_script(python: str, script: str, *arguments: str, limit: float = TIME_LIMIT) -> Any:
    environment = os.environ | {"PYTHONPATH": str(HERE.parent / "lib")}
    command = [python, str(HERE / script), *arguments]
    try:
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=limit
        )
    except subprocess.TimeoutExpired as expired:
        return json.loads(expired.stdout.splitlines()[-1]) if expired.stdout else None
    if done.returncode:
        sys.exit(f"{script} failed on {arguments}:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def milliseconds(value: float) -> str:
    return np.format_float_positional(value, 3, fractional=False, trim="-")


def cell(result: Any, limit: float) -> str:
    if result is None:
        return f"over {limit:g} s"
    return milliseconds(result["ms"]) if result else "n/a"


def time_case(name: str, pythons: dict[str, str], seconds: float, limit: float) -> list[Any]:
    """For each tool, its result: None if it ran out of time, and {} if it cannot do the job."""
    case = CASES[name]
    job = json.dumps(Job(name, case.batch, case.precision, case.has_gradients))
    with TemporaryDirectory() as folder:
        gate_list, (function, shapes) = f"{folder}/circuit.json", case.circuit
        trace(function, case.inputs or case.qubits, shapes).circuit.save(gate_list)
        results = [
            run_script(python, "time_one.py", tool, job, gate_list, str(seconds), limit=limit)
            for tool, python in pythons.items()
        ]
    for result in filter(None, results):
        for found, expected in zip(result["answer"], results[0]["answer"], strict=False):
            np.testing.assert_allclose(found, expected, rtol=1e-3, atol=5e-3)  # peers' float32
    return results


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("peers", help="the Python that has requirements.txt")
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE")
    parser.add_argument("--catalyst", help="the Python that has requirements-catalyst.txt")
    parser.add_argument("--jaqsi", help="the Python that has requirements-jaqsi.txt")
    parser.add_argument("--python311", help="the Python that has requirements-python311.txt")
    parser.add_argument("--without", action="append", default=[], choices=list(TOOLS)[2:])
    parser.add_argument("--seconds", type=float, default=1, help="of repeats, for each timing")
    parser.add_argument("--limit", type=float, default=TIME_LIMIT, help="seconds for one tool")
    options = parser.parse_args()
    apart = {
        "Catalyst": options.catalyst,
        "jaqsi": options.jaqsi,
        "MindQuantum": options.python311,
        "Qulacs": options.python311,
    }
    pythons = {
        tool: python
        for tool in TOOLS
        if (python := sys.executable if "qstudy" in tool else apart.get(tool, options.peers))
        and tool not in options.without
    }

    print("Forward and backward pass, best time in ms, and gains over the fastest peer\n")
    header = ["Circuit (qubits x layers, batch)", *pythons, "Layer's gain", "NumPy's gain"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    ratios = []
    for name in options.cases:
        tools = [tool for tool in pythons if name in FEW_CASES or tool not in PENNYLANE_LAYERS]
        results = time_case(name, {t: pythons[t] for t in tools}, options.seconds, options.limit)
        found = {tool: cell(own, options.limit) for tool, own in zip(tools, results, strict=True)}
        cells = [found.get(tool, "not run") for tool in pythons]
        layer, on_numpy, *peers = results
        fastest = min(peer["ms"] for peer in peers if peer)
        ratios.append([fastest / layer["ms"], fastest / on_numpy["ms"]])
        cells += [f"{ratio:.1f}x" for ratio in ratios[-1]]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
    means = (f"{geometric_mean(column):.1f}x" for column in zip(*ratios, strict=True))
    print("| Geometric mean |" + " |" * len(pythons), " | ".join(means), "|")


if __name__ == "__main__":
    main()
