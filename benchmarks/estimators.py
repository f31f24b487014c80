"""Times `QuantumClassifier` beside PennyLane with JAX. Usage: estimators.py PEERS_PYTHON

Both train one setting of the same model, angle encoding and strongly entangling layers under a
linear head, by Adam on the same rows for as many steps. JAX compiles a whole epoch as one function,
and keeps it for later fits. Imports are not timed, and our kernels are already in their cache.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pennylane as qml

CASES = [(4, 2, 512), (8, 3, 512)]  # qubits, layers and rows
EPOCHS, BATCH, RATE = 20, 32, 0.05
Fit = Callable[[Any, Any], float]  # gives the accuracy on the rows that it trained on


def build(qubits: int, layers: int) -> tuple[Any, dict[str, tuple[int, ...]]]:
    def circuit(inputs: Any, weights: Any) -> Any:
        qml.AngleEmbedding(inputs, range(qubits), rotation="Y")
        qml.StronglyEntanglingLayers(weights, range(qubits))
        return [qml.expval(qml.Z(wire)) for wire in range(qubits)]

    return circuit, {"weights": (layers, qubits, 3)}


def ours(qubits: int, layers: int) -> Fit:
    from qstudy import QuantumClassifier

    training: Any = {"epochs": EPOCHS, "learning_rate": RATE, "circuit_learning_rate": RATE}
    model = QuantumClassifier(build, qubits, layers, validation=None, **training)
    return lambda inputs, labels: model.fit(inputs, labels).score(inputs, labels)


def on_jax(qubits: int, layers: int) -> Fit:
    import jax
    import jax.numpy as jnp

    circuit = qml.QNode(build(qubits, layers)[0], qml.device("default.qubit"), interface="jax")

    @jax.jit
    def logits(weights: Any, inputs: Any) -> Any:
        return jnp.stack(circuit(inputs, weights[0]), -1) @ weights[1] + weights[2]

    def loss(weights: Any, inputs: Any, labels: Any) -> Any:
        return -jax.nn.log_softmax(logits(weights, inputs))[jnp.arange(BATCH), labels].mean()

    def step(state: Any, batch: Any) -> Any:
        weights, mean, square, count = state
        slopes, count = jax.grad(loss)(weights, *batch), count + 1
        mean = [0.9 * m + 0.1 * g for m, g in zip(mean, slopes, strict=True)]
        square = [0.999 * s + 0.001 * g * g for s, g in zip(square, slopes, strict=True)]
        rate = RATE * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        moved = zip(weights, mean, square, strict=True)
        return ([w - rate * m / (jnp.sqrt(s) + 1e-8) for w, m, s in moved], mean, square, count), 0

    epoch = jax.jit(lambda state, batches: jax.lax.scan(step, state, batches)[0])

    def fit(inputs: Any, labels: Any) -> float:
        draw, shapes = np.random.default_rng(0), [(layers, qubits, 3), (qubits, 2), (2,)]
        weights = [jnp.array(draw.normal(size=shape)) for shape in shapes]
        state = weights, [0 * w for w in weights], [0 * w for w in weights], jnp.zeros(())
        for _ in range(EPOCHS):
            order = draw.permutation(len(labels)).reshape(-1, BATCH)
            state = epoch(state, (inputs[order], labels[order]))
        return float((logits(state[0], inputs).argmax(1) == labels).mean())

    return fit


def timed(tool: Callable[[int, int], Fit]) -> list[list[float]]:
    """For each case, the seconds of the first fit and of the best later one, and the accuracy."""
    found = []
    for qubits, layers, rows in CASES:
        inputs = np.random.default_rng(0).uniform(-np.pi / 2, np.pi / 2, (rows, qubits))
        fit, seconds = tool(qubits, layers), []
        for _ in range(3):
            began = time.perf_counter()
            accuracy = fit(inputs, 1 * (inputs[:, 0] > inputs[:, 1]))
            seconds.append(time.perf_counter() - began)
        found.append([seconds[0], min(seconds[1:]), accuracy])
    return found


if __name__ == "__main__" and sys.argv[1] == "--jax":
    print(json.dumps(timed(on_jax)))
elif __name__ == "__main__":
    theirs = json.loads(subprocess.check_output([sys.argv[1], __file__, "--jax"]))
    print("| Qubits x layers | First fit (s) | With JAX | Later fits | With JAX | Accuracies |")
    print("|---" * 6 + "|")
    for (qubits, layers, _), own, other in zip(CASES, timed(ours), theirs, strict=True):
        cells = [f"{own[n]:.3f} | {other[n]:.3f}, {other[n] / own[n]:.1f}x" for n in (0, 1)]
        print(f"| {qubits} x {layers} | {' | '.join(cells)} | {own[2]:.2f}, {other[2]:.2f} |")
