"""Builds a model's network, which maps its inputs to one logit per class, and its optimiser."""

import math
from collections import OrderedDict

import torch
from torch import nn

from qstudy.config.training import Backend, Training
from qstudy.training.adam import Adam, Weight
from qstudy.training.blueprint import Blueprint
from qstudy.training.front_ends import DENSE_UNITS, joint_front_end, pretrained_front_end
from qstudy.training.layers import CircuitAttention, CircuitLayer, GatedAttention

HIDDEN_UNITS = 32


def build(blueprint: Blueprint, settings: Training, backend: Backend = "qstudy") -> nn.Sequential:
    """The front end draws its start first, so all models of a seed get the same one."""
    kind, width, dtype = blueprint.model.kind, blueprint.width, getattr(torch, blueprint.precision)
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    if kind == "cnn":
        layers["front_end"] = pretrained_front_end(blueprint.input_shape, settings.dropout)
        width = DENSE_UNITS
    elif blueprint.front_end == "joint":
        layers["front_end"] = joint_front_end(blueprint.input_shape, width)
    if circuit := blueprint.circuit:
        start = settings.circuit_start
        if kind == "frozen" and start in ("small", "zero"):
            start = "normal"
        layer = CircuitAttention if blueprint.model.head == "attention" else CircuitLayer
        layers["circuit"] = layer(circuit, start, backend, dtype).requires_grad_(kind != "frozen")
        width = circuit.output_count
    elif kind == "mlp":
        layers["hidden"], layers["relu"] = nn.Linear(width, HIDDEN_UNITS), nn.ReLU()
        width = HIDDEN_UNITS
    elif kind == "attention":
        layers["attention"] = GatedAttention(width)
    if settings.dropout and kind != "cnn":
        layers["dropout"] = nn.Dropout(settings.dropout)
    layers["head"] = nn.Linear(width, len(blueprint.classes))
    return nn.Sequential(layers).to(dtype)


def optimiser_for(network: nn.Module, blueprint: Blueprint, settings: Training) -> Adam:
    rates = {"circuit": settings.circuit_learning_rate}
    if blueprint.front_end == "joint":
        pixels = math.prod(blueprint.input_shape[:2])
        rates["front_end"] = settings.front_end_learning_rate or 0.001 * min(1, 32 * 32 / pixels)
    return Adam(
        Weight(
            tensor,
            rates.get(name.partition(".")[0], settings.learning_rate),
            settings.weight_decay + 2 * settings.kernel_penalty * (tensor.ndim == 4),
        )
        for name, tensor in network.named_parameters()
        if tensor.requires_grad and tensor.numel()
    )
