"""Trained networks as functions from arrays to arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from qstudy.config.splits import PARTS
from qstudy.config.training import Training
from qstudy.core.devices import choose_device
from qstudy.core.hdf5 import Arrays
from qstudy.training.blueprint import Blueprint
from qstudy.training.front_ends import DENSE_UNITS, pretrained_front_end
from qstudy.training.loop import copy_into, predict
from qstudy.training.models import build
from qstudy.training.rows import StoredRows
from qstudy.training.trials import Task

Step = Callable[[Any], NDArray[Any]]


def frozen_network(blueprint: Blueprint, weights: Arrays) -> Step:
    return _as_step(_network(blueprint, weights), blueprint)


def frozen_front_end(blueprint: Blueprint, weights: Arrays) -> Step:
    return _as_step(_front_end(blueprint, weights), blueprint)


def scores_given_outputs(
    blueprint: Blueprint, weights: Arrays, inputs: NDArray[Any], outputs: NDArray[Any]
) -> NDArray[Any]:
    """The logits, had the circuit given these `outputs` for these inputs of its layer."""
    network: Any = _network(blueprint, weights).eval()
    network.circuit.simulate = lambda *_: torch.from_numpy(outputs.astype(blueprint.precision))
    with torch.no_grad():
        return network.head(network.circuit(torch.from_numpy(inputs))).numpy()


def activations(task: Task, weights: Arrays) -> NDArray[Any]:
    """A pretrained front end's output for each row of the data set; NaN outside the split."""
    assert task.dataset is not None
    images = task.dataset["inputs"]
    front_end = _front_end(task.blueprint, weights).to(choose_device(task.device))
    used = np.sort(np.concatenate([task.parts[f"{part}_rows"] for part in PARTS]))
    found = np.full((len(images), DENSE_UNITS), np.nan, task.blueprint.precision)
    found[used] = predict(front_end, StoredRows(images, used)).numpy()
    return found


def _network(blueprint: Blueprint, weights: Arrays) -> nn.Module:
    return _filled(lambda: build(blueprint, Training()), blueprint, weights)


def _front_end(blueprint: Blueprint, weights: Arrays) -> nn.Module:
    return _filled(lambda: pretrained_front_end(blueprint.input_shape), blueprint, weights)


def _filled(make: Callable[[], nn.Module], blueprint: Blueprint, weights: Arrays) -> nn.Module:
    with torch.random.fork_rng([]):  # the caller's random numbers stay as they were
        module = make().to(getattr(torch, blueprint.precision))
    copy_into(module.state_dict(), weights)
    return module


def _as_step(module: nn.Module, blueprint: Blueprint) -> Step:
    return lambda rows: predict(module, torch.from_numpy(rows.astype(blueprint.precision))).numpy()
