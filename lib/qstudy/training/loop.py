"""The one training loop. It knows nothing of circuits, and is never shown the test rows."""

import math
from copy import deepcopy
from typing import NamedTuple

import torch
from torch import nn
from torch.nn.functional import cross_entropy

from qstudy.config.classify import Training
from qstudy.errors import QStudyError
from qstudy.jobs import Progress, log

PREDICTION_BATCH = 1024


class Rows(NamedTuple):
    features: torch.Tensor
    labels: torch.Tensor


class Epoch(NamedTuple):
    epoch: int
    train_loss: float  # the mean over the epoch's steps
    validation_loss: float
    validation_accuracy: float


@torch.no_grad()
def predict(model: nn.Module, features: torch.Tensor) -> torch.Tensor:
    model.eval()
    return torch.cat([model(batch) for batch in features.split(PREDICTION_BATCH)])


def loss_and_accuracy(logits: torch.Tensor, labels: torch.Tensor) -> tuple[float, float]:
    return cross_entropy(logits, labels).item(), int((logits.argmax(1) == labels).sum()) / len(
        labels
    )


def fit(
    model: nn.Module,
    optimiser: torch.optim.Optimizer,
    train: Rows,
    validation: Rows,
    settings: Training,
    seed: int,
    label: str,
) -> tuple[list[Epoch], Epoch]:
    """Train, and leave the model at its best epoch (the earliest on ties); return all, and that."""
    # A generator of its own gives every model of a seed the same batches.
    order = torch.Generator().manual_seed(seed)
    progress = Progress(label, settings.epochs * math.ceil(len(train.labels) / settings.batch_size))
    history: list[Epoch] = []
    best, best_state = Epoch(0, math.inf, math.inf, -math.inf), model.state_dict()
    for epoch in range(1, settings.epochs + 1):
        model.train()
        total = 0.0
        for batch in torch.randperm(len(train.labels), generator=order).split(settings.batch_size):
            optimiser.zero_grad()
            loss = cross_entropy(model(train.features[batch]), train.labels[batch])
            loss.backward()
            optimiser.step()
            total += len(batch) * (value := _finite(loss.item(), label, epoch))
            progress.step(f"epoch {epoch} of {settings.epochs}, loss {value:.3f}")
        held_out, accuracy = loss_and_accuracy(
            predict(model, validation.features), validation.labels
        )
        latest = Epoch(epoch, total / len(train.labels), _finite(held_out, label, epoch), accuracy)
        history.append(latest)
        log.debug(latest)
        if accuracy > best.validation_accuracy:
            best, best_state = latest, deepcopy(model.state_dict())
        elif epoch - best.epoch >= settings.patience:
            break
    model.load_state_dict(best_state)
    return history, best


def _finite(loss: float, label: str, epoch: int) -> float:
    if not math.isfinite(loss):
        raise QStudyError(
            f"{label}: the loss is {loss} in epoch {epoch}. Lower the learning rates, or look for "
            "arithmetic in the circuit that fails for some inputs, such as arcsin(x) past 1"
        )
    return loss
