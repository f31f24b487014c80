"""Times training beside a plain PyTorch loop on `qml.qnn.TorchLayer`. Usage: training.py [cpu|cuda]

Both start from the same weights and take the same batches. The rows are noise of the real size, on
which a step takes the same work as on real ones.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pennylane as qml
import torch
from qstudy.circuits.builtin.encodings import enc_angle
from qstudy.circuits.builtin.qcnn import qcnn
from qstudy.circuits.builtin.readouts import Circuit
from qstudy.circuits.loading import checked_trace
from qstudy.config.training import Training
from qstudy.models.blueprint import Blueprint, Setup
from qstudy.models.learners import learner_for
from qstudy.tasks import task_for
from qstudy.training.learner import Member, Objective
from qstudy.training.rows import Rows
from torch import nn

OBJECTIVE, SEED, WIDTH = Objective(task_for("classify"), "accuracy"), 0, 8
RATES = {"learning_rate": 0.001, "circuit_learning_rate": 0.001, "front_end_learning_rate": 0.001}


def learner(circuit: Circuit | None, classes: int, setup: Setup, **more: Any) -> Any:
    blueprint = Blueprint(
        kind="circuit" if circuit else "no_circuit",
        classes=[*map(str, range(classes))],
        width=WIDTH,
        circuit=checked_trace(*circuit, WIDTH) if circuit else None,
        **more,
    )
    return learner_for(blueprint, setup)


def ours(own: Any, rows: Rows) -> float:
    """The first epoch's loss, with the first of its tries."""
    members = [Member(tried, SEED, rows) for tried in own.candidates(rows)]
    return dict(own.fit(members, OBJECTIVE))[0].history["train_loss"][0]


def on_pennylane(own: Any, circuit: Circuit, rows: Rows) -> float:
    """On `default.qubit`, the faster of PennyLane's devices for these circuits."""
    settings = Training(**own.setup.training)
    start = own.network({}).initialise(settings, SEED, rows)
    layer = qml.qnn.TorchLayer(qml.QNode(circuit[0], qml.device("default.qubit")), circuit[1])
    head = nn.Linear(*reversed(start.arrays["head.weight"].shape))
    flat = [start.arrays[name].ravel() for name in ("circuit.weights", "head.weight", "head.bias")]
    trained = [*layer.parameters(), *head.parameters()]
    nn.utils.vector_to_parameters(torch.tensor(np.concatenate(flat)), trained)
    model = nn.Sequential(*start.modules.values(), layer, head)
    optimiser = torch.optim.Adam(model.parameters(), settings.learning_rate)
    inputs, labels = torch.tensor(rows.inputs[:]), torch.tensor(rows.targets)
    order, total = torch.randperm(len(rows), generator=torch.Generator().manual_seed(SEED)), 0.0
    for batch in order.split(settings.batch_size):
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs[batch]), labels[batch])
        loss.backward()
        optimiser.step()
        total += loss.item() * len(batch)
    return total / len(rows)


def best_of_three(*epochs: Callable[[], float]) -> tuple[list[float], list[float]]:
    """Seconds and losses. They take turns, so that drift hits all alike."""
    seconds, losses = np.empty((3, len(epochs))), [0.0] * len(epochs)
    for round_, column in np.ndindex(seconds.shape):
        began = time.perf_counter()
        losses[column] = epochs[column]()
        seconds[round_, column] = time.perf_counter() - began
    return seconds.min(axis=0).tolist(), losses


def images(device: Any, steps: int = 50) -> None:
    draw, circuit = np.random.default_rng(0), qcnn(WIDTH, 2)
    pixels = draw.integers(0, 256, (32 * steps, 32, 32, 3), np.uint8)
    rows = Rows(pixels, draw.integers(0, 10, len(pixels)), (np.zeros(3), np.full(3, 255.0)))
    setup = Setup({"epochs": 1, **RATES}, device=device)
    plain, hybrid = (
        learner(own, 10, setup, front_end="joint", raw_shape=(32, 32, 3)) for own in (None, circuit)
    )
    seconds, losses = best_of_three(
        lambda: ours(plain, rows),
        lambda: ours(hybrid, rows),
        lambda: on_pennylane(hybrid, circuit, rows),
    )
    np.testing.assert_allclose(losses[1], losses[2], atol=1e-3)
    alone, with_qcnn, theirs = (1000 * own / steps for own in seconds)
    print("\nA CIFAR-10 step with its batch of 32, in ms\n")
    print("| CNN on | No circuit | QCNN | On PennyLane | Against no circuit | Against PennyLane |")
    print("|---" * 6 + "|")
    ratios = f"{with_qcnn / alone:.2f}x the time | {theirs / with_qcnn:.0f}x faster"
    print(f"| {device} | {alone:.2f} | {with_qcnn:.2f} | {theirs:.1f} | {ratios} |")


def features(steps: int = 125) -> None:
    angles = np.random.default_rng(0).uniform(0, np.pi, (16 * steps, WIDTH)).astype(np.float32)
    rows, circuit = Rows(angles, (angles[:, 0] > angles[:, 1]).astype(int)), enc_angle(WIDTH, 1)
    training = {"epochs": 1, "batch_size": 16, **RATES}
    rates = {"learning_rate": [0.001 * number for number in range(1, 16)]}
    one, stack = (learner(circuit, 2, Setup(training | own)) for own in ({}, rates))
    seconds, losses = best_of_three(
        lambda: ours(one, rows), lambda: ours(stack, rows), lambda: on_pennylane(one, circuit, rows)
    )
    np.testing.assert_allclose(losses[:2], losses[2], atol=1e-3)
    alone, stacked, theirs = (1000 * own / steps for own in seconds)
    print("\nA step of enc_angle at 8 qubits with its batch of 16, in ms for each model\n")
    print("| Alone | In a stack of 15 | On PennyLane | Ratio, alone | Ratio, stacked |")
    print("|---" * 5 + "|")
    ratios = f"{theirs / alone:.0f}x | {15 * theirs / stacked:.0f}x"
    print(f"| {alone:.3f} | {stacked / 15:.3f} | {theirs:.1f} | {ratios} |")


if __name__ == "__main__":
    images(sys.argv[1] if sys.argv[1:] else "cpu")
    features()
