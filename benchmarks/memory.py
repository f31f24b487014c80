"""Peak memory of a forward and backward pass through `qstudy.TorchLayer`, against depth."""

import tracemalloc

import pennylane as qml
import qstudy
import torch
from qstudy.circuits.builtin.strongly_entangling import strongly_entangling

QUBITS, BATCH, DEPTHS = 16, 16, (2, 8, 32)


def peak_bytes(layers: int) -> int:
    function, shapes = strongly_entangling(QUBITS, layers)
    layer = qstudy.TorchLayer(qml.QNode(function, qml.device("lightning.qubit")), shapes)
    inputs = torch.rand(BATCH, QUBITS, requires_grad=True)
    layer(inputs).sum().backward()
    # The simulator takes all its memory through NumPy, which reports to tracemalloc.
    tracemalloc.start()
    layer(inputs).sum().backward()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


if __name__ == "__main__":
    peaks = [peak_bytes(layers) for layers in DEPTHS]
    print(f"\nPeak memory of a step, strongly entangling, {QUBITS} qubits, batch {BATCH}\n")
    print("| Layers | MB | Against the first |\n|---|---|---|")
    for layers, peak in zip(DEPTHS, peaks, strict=True):
        print(f"| {layers} | {peak / 1e6:.1f} | {peak / peaks[0]:.2f}x |")
