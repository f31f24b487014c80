"""Times training beside the same model on `qml.qnn.TorchLayer`. Usage: training.py [cpu|cuda]

The images are noise of CIFAR-10's size, on which a step takes the same work as on real ones.
"""

import sys
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pennylane as qml
import torch
from qstudy.circuits.builtin.encodings import enc_angle
from qstudy.circuits.builtin.qcnn import qcnn
from qstudy.circuits.builtin.readouts import Circuit
from qstudy.circuits.loading import checked_trace
from qstudy.config.models import Model
from qstudy.config.training import Training
from qstudy.core.hdf5 import open_arrays, save_arrays
from qstudy.data.formats.parts import unit_pixels
from qstudy.training.blueprint import Blueprint
from qstudy.training.checkpoints import Checkpoints
from qstudy.training.loop import Fit
from qstudy.training.models import optimiser_for
from qstudy.training.networks import rows_of, start
from qstudy.training.rows import Rows
from qstudy.training.trials import Task

IMAGE_SETTINGS = Training(learning_rate=0.001, circuit_learning_rate=0.001, weight_decay=1e-4)
TEXT_SETTINGS = Training(
    epochs=30,
    patience=30,
    batch_size=16,
    learning_rate=0.001,
    circuit_learning_rate=0.05,
    weight_decay=1e-4,
    circuit_start="zero",
)
ROUNDS, STEPS = 15, 20


def blueprint(circuit: Circuit | None, classes: int, **more: Any) -> Blueprint:
    return Blueprint(
        model=Model(kind="circuit" if circuit else "no_circuit"),
        classes=[*map(str, range(classes))],
        width=8,
        circuit=checked_trace(*circuit, 8) if circuit else None,
        **more,
    )


def on_pennylane(task: Task, settings: Training, train: Rows, circuit: Circuit) -> Fit:
    """The same start and loop, with PennyLane's layer on its fastest device for these circuits."""
    network: Any = start(task, settings, train).model
    layer = qml.qnn.TorchLayer(qml.QNode(circuit[0], qml.device("default.qubit")), circuit[1])
    torch.nn.utils.vector_to_parameters(network.circuit.weights.detach(), layer.parameters())
    network.circuit = layer
    return Fit(network, optimiser_for(network, task.blueprint, settings), settings, 0, "PennyLane")


def stepper(fit: Fit, train: Rows) -> Callable[[], float]:
    order = torch.randperm(len(train.labels), generator=torch.Generator().manual_seed(0))
    batches = cycle(order.split(32))
    return lambda: fit.step(train.inputs[(batch := next(batches))], train.labels[batch])


def image_steps(folder: Path, device: Any) -> None:
    generator, rows = np.random.default_rng(0), 10_000
    images = generator.integers(0, 256, (rows, 32, 32, 3), np.uint8)
    save_arrays(folder / "images.h5", {"inputs": images, **unit_pixels(3)})
    parts = {"train_rows": np.arange(rows), "train_labels": generator.integers(0, 10, rows)}
    dataset, circuit = open_arrays(folder / "images.h5"), qcnn(8, 2)
    hybrid, plain = (
        Task(
            blueprint(own, 10, input_shape=(32, 32, 3), front_end="joint"),
            parts,
            seed=0,
            dataset=dataset,
            device=device,
        )
        for own in (circuit, None)
    )
    train = rows_of(plain, "train")
    steps = [
        stepper(start(plain, IMAGE_SETTINGS, train), train),
        stepper(start(hybrid, IMAGE_SETTINGS, train), train),
        stepper(on_pennylane(hybrid, IMAGE_SETTINGS, train, circuit), train),
    ]
    losses = [[step() for _ in range(3)] for step in steps]
    np.testing.assert_allclose(losses[1], losses[2], atol=1e-4)
    times = np.empty((ROUNDS, len(steps)))
    for round_, column in np.ndindex(times.shape):  # in turns, so that drift hits all alike
        began = time.perf_counter()
        for _ in range(STEPS):
            steps[column]()
        times[round_, column] = 1000 * (time.perf_counter() - began) / STEPS
    alone, ours, theirs = np.median(times, axis=0)
    print("\nA CIFAR-10 step with its batch of 32, median ms\n")
    print("| CNN on | No circuit | QCNN | On PennyLane | Against no circuit | Against PennyLane |")
    print("|---" * 6 + "|")
    print(
        f"| {device} | {alone:.2f} | {ours:.2f} | {theirs:.1f} | {ours / alone:.2f}x the time "
        f"| {theirs / ours:.1f}x faster |"
    )


def whole_run(folder: Path) -> None:
    generator, circuit, parts = np.random.default_rng(0), enc_angle(8, 1), dict[str, Any]()
    for part, rows in {"train": 2000, "validation": 500}.items():
        angles = generator.uniform(0, np.pi, (rows, 8))
        parts |= {f"{part}_features": angles, f"{part}_labels": 1 * (angles[:, 0] > angles[:, 1])}
    task = Task(blueprint(circuit, 2, input_shape=(8,)), parts, seed=0)
    train, validation = rows_of(task, "train"), rows_of(task, "validation")
    seconds, losses = list[float](), []
    for fit in (
        start(task, TEXT_SETTINGS, train),
        on_pennylane(task, TEXT_SETTINGS, train, circuit),
    ):
        began = time.perf_counter()
        course = fit.run(train, validation, Checkpoints(folder, str(len(seconds))))
        seconds.append(time.perf_counter() - began)
        losses.append(course.history[0].train_loss)
    np.testing.assert_allclose(losses[0], losses[1], atol=1e-3)
    print("\n30 epochs of enc_angle on 2,000 rows, with validation and checkpoints, in seconds\n")
    print("| qstudy | PennyLane | Ratio |\n|---|---|---|")
    print(f"| {seconds[0]:.2f} | {seconds[1]:.1f} | {seconds[1] / seconds[0]:.0f}x |")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        image_steps(Path(scratch), sys.argv[1] if sys.argv[1:] else "cpu")
        whole_run(Path(scratch))
