"""Time and memory of a step through `qstudy.TorchLayer`, against the width of a shallow circuit."""

import timeit
import tracemalloc

import pennylane as qml
import qstudy
import torch
from qstudy.circuits.builtin.encodings import enc_angle, enc_iqp
from qstudy.circuits.builtin.readouts import Circuit

WIDTHS, BATCH = (25, 100, 400), 16


def cells(circuit: Circuit, qubits: int) -> tuple[float, float]:
    """The best time in ms, and the peak in MB of a first step, with its tracing."""
    function, shapes = circuit
    layer = qstudy.TorchLayer(qml.QNode(function, qml.device("default.qubit")), shapes)
    inputs = torch.rand(BATCH, qubits, requires_grad=True)

    def step() -> None:
        layer(inputs).sum().backward()

    tracemalloc.start()
    step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return 1e3 * min(timeit.repeat(step, number=1, repeat=500)), peak / 1e6


if __name__ == "__main__":
    cells(enc_angle(20, 1), 20)  # loads the libraries and the kernel
    print(f"\nA forward and backward pass at one layer and batch {BATCH}\n")
    print("| Circuit | Qubits | ms | Per qubit, against the first | Peak MB |\n" + "|---" * 5 + "|")
    for build in (enc_angle, enc_iqp):
        found = {qubits: cells(build(qubits, 1), qubits) for qubits in WIDTHS}
        for qubits, (ms, megabytes) in found.items():
            ratio = ms / qubits / (found[WIDTHS[0]][0] / WIDTHS[0])
            print(f"| {build.__name__} | {qubits} | {ms:.2f} | {ratio:.2f}x | {megabytes:.0f} |")
