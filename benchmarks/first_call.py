"""The wait for a new process's first step: tracing, checking, planning and loading the kernel."""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from tempfile import TemporaryDirectory

import pennylane as qml
import torch
from cases import CASES, Case
from qstudy import TorchLayer
from qstudy.circuits.builtin.encodings import enc_angle

WITH_WIDE = CASES | {"angle encoding 100 x 1, 16": Case(enc_angle(100, 1), 100, 16)}


def first_step(name: str) -> float:
    case = WITH_WIDE[name]
    (function, shapes), dtype = case.circuit, getattr(torch, case.precision)
    inputs = torch.rand(case.batch, case.inputs or case.qubits, dtype=dtype)
    began = time.perf_counter()
    layer = TorchLayer(qml.QNode(function, qml.device("default.qubit")), shapes).to(dtype)
    layer(inputs).sum().backward()
    return time.perf_counter() - began


def in_a_new_process(name: str) -> float:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(first_step, name).result()


if __name__ == "__main__":
    print("\nThe first step after the imports\n\n| Circuit | Seconds |\n|---|---|")
    with TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
        for precision, name in {case.precision: name for name, case in WITH_WIDE.items()}.items():
            print(f"| Compiling for {precision} too | {in_a_new_process(name):.1f} |")
        for name in WITH_WIDE:
            print(f"| {name} | {in_a_new_process(name):.2f} |", flush=True)
