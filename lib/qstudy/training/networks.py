"""Trains a PyTorch model with each of its settings."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from qstudy.config.choices import candidates, listed
from qstudy.config.training import Training, without_circuit_keys
from qstudy.core.devices import choose_device
from qstudy.core.hdf5 import read
from qstudy.training.course import Epoch
from qstudy.training.loop import Fit, arrays_of, copy_into, predict
from qstudy.training.models import build, optimiser_for
from qstudy.training.rows import Rows, channel_statistics, inputs_of
from qstudy.training.trials import Task, Trial


def rows_of(task: Task, part: str) -> Rows:
    labels = torch.from_numpy(task.parts[f"{part}_labels"])
    if task.dataset is not None:
        return Rows(inputs_of(task.dataset["inputs"], task.parts[f"{part}_rows"]), labels)
    columns = np.hstack([task.parts[f"{part}_{name}"] for name in task.blueprint.model.reads])
    return Rows(torch.from_numpy(columns.astype(task.blueprint.precision)), labels)


def start(task: Task, settings: Training, train: Rows, label: str = "") -> Fit:
    """The model as its seed draws it, ready to train."""
    torch.manual_seed(task.seed)
    network = build(task.blueprint, settings, task.simulator)
    if task.dataset is not None:
        if "mean" in task.dataset:
            mean, deviation = read(task.dataset["mean"]), read(task.dataset["deviation"])
        else:
            mean, deviation = channel_statistics(train.inputs)
        copy_into(dict(network[0].named_buffers()), {"mean": mean, "deviation": deviation})
        network[0].to(device := choose_device(task.device))
        if device.type == "cuda" and task.blueprint.circuit and task.simulator == "qstudy":
            network.get_submodule("circuit").simulate.gpu = device  # type: ignore[union-attr]
        # So that a seed gives one result on a GPU too, in the precision that was asked for.
        torch.backends.cudnn.deterministic, torch.backends.cudnn.allow_tf32 = True, False
    optimiser = optimiser_for(network, task.blueprint, settings)
    return Fit(network, optimiser, settings, task.seed, task.label + label)


def network_trials(task: Task) -> Iterator[Trial]:
    train, validation = rows_of(task, "train"), rows_of(task, "validation")
    choices, has_circuit = task.blueprint.model.training, task.blueprint.circuit is not None
    if not has_circuit:  # tries that differ in these alone would repeat each other
        choices = without_circuit_keys(choices)
    tried = candidates(Training, choices)
    for number, settings in enumerate(tried, 1):
        fit = start(task, settings, train, f", setting {number} of {len(tried)}" * (len(tried) > 1))
        course = fit.run(train, validation, task.checkpoints)
        trained = {n: w for n, w in fit.model.named_parameters() if w.requires_grad}
        place = {
            "device": next(fit.model.parameters()).device.type,
            "threads": torch.get_num_threads(),
        }
        yield Trial(
            {key: getattr(settings, key) for key in listed(choices)},
            course.best.validation_accuracy,
            course.best.validation_loss,
            {
                "best_epoch": course.best.epoch,
                "weights": sum(weight.numel() for weight in trained.values()),
                "circuit_weights": len(trained.get("circuit.weights", ())),
            },
            {
                "settings": settings.model_dump() | place,
                "history": dict(zip(Epoch._fields, zip(*course.history, strict=True), strict=True)),
            },
            arrays_of(fit.model.state_dict()),
            partial(_on_test_rows, task, fit.model),
        )


def _on_test_rows(task: Task, network: Any) -> dict[str, NDArray[Any]]:
    inputs = rows_of(task, "test").inputs
    if task.dataset is not None:
        inputs, network = predict(network[0], inputs), network[1:]
    assert isinstance(inputs, torch.Tensor)
    found = {"scores": predict(network, inputs).numpy()}
    if task.blueprint.circuit:
        found["circuit_inputs"] = inputs.numpy()
    return found
