"""Times training steps under noise and with shots beside the peers, and checks that all agree.

Usage: noise.py PEERS_PYTHON [--jaqsi PYTHON] [--one-core] [--cases NAME ...] [--tools NAME ...]
"""

import json
import os
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from noise_tools import CASES, SHOT_TOOLS, SHOTS, TOOLS, WITH_SHOTS, Case

SLOWER_TOOLS = "jaqsi", "default.mixed + JAX", "default.mixed"
MOST_MIXED_QUBITS = 6  # past it only TensorCircuit-NG is run, since the others take far longer


def measure(python: str, tool: str, case: str, options: Namespace) -> Any:
    command = [python, str(Path(__file__).with_name("noise_tools.py")), tool, case]
    command.append("one" if options.one_core else "all")
    threads = {"OMP_NUM_THREADS": "1"} if options.one_core else {}
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=options.limit, env=os.environ | threads
        )
    except subprocess.TimeoutExpired:
        return f"over {options.limit} s"
    if done.returncode:
        sys.exit(f"{tool} failed on {case}:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def cell(result: Any) -> str:
    if isinstance(result, str):
        return result
    milliseconds = np.format_float_positional(result["ms"], 3, fractional=False, trim="-")
    return f"{milliseconds} ({result['first']:.1f} s)"


def print_table(
    cases: dict[str, Case],
    tools: Iterable[str],
    options: Namespace,
    tolerances: tuple[float, float],
) -> None:
    ours, *peers = tools
    peers = [tool for tool in peers if tool in (options.tools or peers)]
    print(
        "|", " | ".join(["Circuit", ours, *peers, "Gain"]), "|\n" + "|---" * (len(peers) + 3) + "|"
    )
    for name in (name for name in cases if name in (options.cases or cases)):
        results = [measure(sys.executable, ours, name, options)]
        for tool in peers:
            python = options.jaqsi if tool == "jaqsi" else options.peers_python
            is_too_slow = tool in SLOWER_TOOLS and cases[name].qubits > MOST_MIXED_QUBITS
            if is_too_slow or not python:
                results.append("not run")
            else:
                results.append(measure(python, tool, name, options))
        timed = [result for result in results[1:] if isinstance(result, dict)]
        for result in timed:
            np.testing.assert_allclose(result["answer"], results[0]["answer"], *tolerances)
        gain = f"{min(own['ms'] for own in timed) / results[0]['ms']:.1f}x" if timed else ""
        print("|", " | ".join([name, *map(cell, results), gain]), "|", flush=True)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("peers_python")
    parser.add_argument("--jaqsi", help="the Python that has requirements-jaqsi.txt")
    parser.add_argument("--cases", nargs="+")
    parser.add_argument("--tools", nargs="+", help="the peers to run")
    parser.add_argument("--one-core", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument("--limit", type=int, default=90, help="seconds for one tool on one case")
    options = parser.parse_args()
    print("A step under noise: best time in ms, and in brackets the first call\n")
    print_table(CASES, TOOLS, options, (2e-3, 2e-3))
    print(f"\nA step with {SHOTS} shots and parameter shifts\n")
    print_table(WITH_SHOTS, SHOT_TOOLS, options, (0.2, 3))  # the sum scatters by up to 0.6
