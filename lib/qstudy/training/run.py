"""One run: a model trained with one seed, then tested once."""

from typing import Any, NamedTuple

import torch
from torch import nn

from qstudy.circuits.gate_list import GateList
from qstudy.config.classify import Backend, Precision, Training
from qstudy.config.study import Run
from qstudy.data.store import Arrays
from qstudy.training.loop import Rows, fit, loss_and_accuracy, predict
from qstudy.training.models import CircuitLayer, baseline, hybrid


class Result(NamedTuple):
    record: dict[str, Any]
    weights: Arrays


def train_and_test(
    run: Run,
    circuit: GateList | None,
    features: Arrays,
    settings: Training,
    backend: Backend = "qstudy",
    precision: Precision = "float32",
) -> Result:
    """`circuit` is None for a baseline."""
    dtype, classes = getattr(torch, precision), len(features["classes"])
    train, validation, test = (
        Rows(
            torch.tensor(features[f"{part}_features"], dtype=dtype),
            torch.tensor(features[f"{part}_labels"]),
        )
        for part in ("train", "validation", "test")
    )
    torch.manual_seed(run.seed)
    if circuit:
        model = hybrid(circuit, classes, settings, backend, dtype).to(dtype)
    else:
        model = baseline(run.model, train.features.shape[1], classes).to(dtype)

    label = f"{run.model} ({run.qubits} qubits, {run.layers} layers, seed {run.seed})"
    optimiser = _adam(model, settings)
    history, best = fit(model, optimiser, train, validation, settings, run.seed, label)
    logits = predict(model, test.features)
    test_loss, test_accuracy = loss_and_accuracy(logits, test.labels)
    record = {
        "settings": {**settings.model_dump(), "simulator": backend, "precision": precision},
        "metrics": {
            "test_accuracy": test_accuracy,
            "test_loss": test_loss,
            "validation_accuracy": best.validation_accuracy,
            "best_epoch": best.epoch,
            "weights": sum(weight.numel() for weight in model.parameters()),
            "circuit_weights": circuit.weight_count if circuit else 0,
        },
        "history": dict(zip(best._fields, zip(*history, strict=True), strict=True)),
        "test": {
            "row": features["test_rows"].tolist(),
            "label": test.labels.tolist(),
            "prediction": logits.argmax(1).tolist(),
        },
    }
    return Result(record, {name: value.numpy() for name, value in model.state_dict().items()})


def _adam(model: nn.Module, settings: Training) -> torch.optim.Optimizer:
    groups = [
        {
            "params": weights,
            "lr": settings.circuit_learning_rate
            if isinstance(module, CircuitLayer)
            else settings.learning_rate,
        }
        for module in model.modules()
        if (weights := list(module.parameters(recurse=False)))
    ]
    return torch.optim.Adam(groups, weight_decay=settings.weight_decay, fused=True)
