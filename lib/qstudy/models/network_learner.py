"""What all models that the loop trains have in common: a front end, a body and a head."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched, product
from typing import Any

import numpy as np
import torch

from qstudy.config.choices import candidates, listed
from qstudy.config.heads import check_head
from qstudy.config.training import Training
from qstudy.core.hdf5 import Arrays
from qstudy.models.blueprint import Blueprint, Setup, UserFunction
from qstudy.models.front_ends import front_end_layers
from qstudy.models.heads import Bias, Matrix, WeightedFidelity
from qstudy.models.layers import Dropout, Linear, Module, TargetUnits, TwoClasses
from qstudy.models.user_functions import user_module
from qstudy.tasks.task import Array
from qstudy.training.learner import Fit, Learner, Member, Objective, Settings
from qstudy.training.loop import train
from qstudy.training.network import Layer, Network, Stack, Weights
from qstudy.training.rows import Inputs, Rows
from qstudy.training.trainee import Trainee

MOST_MEMBERS = 32  # in a stack; more gain nothing, and their states no longer fit in the cache
MOST_STACKED_WIRES = 12  # past it, a step is all simulation, and kept states are large


@dataclass
class TrainedNetwork:
    network: Network
    weights: Weights

    def __call__(self, inputs: Inputs) -> Array:
        return self.network.predict(self.weights, self._typed(inputs))

    def arrays(self) -> Arrays:
        return self.weights.copy()

    def inputs_of(self, layer: str, inputs: Inputs) -> Array:
        """What the layer of this name receives."""
        before, _ = self.network.cut(self.network.place_of(layer))
        return before.predict(self.weights, self._typed(inputs))

    def from_layer(self, layer: str, inputs: Inputs) -> Array:
        """The outputs, had the layer of this name received these inputs."""
        _, rest = self.network.cut(self.network.place_of(layer))
        return rest.predict(self.weights, self._typed(inputs))

    def given_measurements(self, inputs: Array, measured: Array) -> Array:
        """The outputs, had the circuit given these measurements for these inputs of its layer."""
        _, rest = self.network.cut(self.network.place_of("circuit"))
        stack = Stack.of_one(self.weights)
        stack.measured = measured[None].astype(self.network.dtype)
        return rest.forward(inputs[None], stack)[0][0]

    def _typed(self, inputs: Inputs) -> Inputs:
        is_table = isinstance(inputs, np.ndarray) and inputs.ndim == 2
        return np.asarray(inputs, self.network.dtype) if is_table else inputs


class NetworkLearner(Learner):
    """A model's file overrides `body`."""

    has_epochs = has_logits = True
    unused_weights = 0  # of the circuit, which no gate reads

    def __init__(self, blueprint: Blueprint, setup: Setup) -> None:
        self.blueprint, self.setup = blueprint, setup
        if blueprint.head == "attention":
            self.reads = ("features", "components") if blueprint.circuit else ("components",)
        if blueprint.reads_all_columns:
            self.reads = ("features",)

    @classmethod
    def adapted(cls, blueprint: Blueprint) -> Blueprint:
        """A control derives its own blueprint here from that of the model that it checks."""
        return blueprint

    def body(self, width: int) -> tuple[list[Layer], int]:
        """The layers between the front end and the head, and how many outputs they have."""
        return [], width

    def network(self, options: Settings) -> Network:
        """The front end draws its start first, so all models of a seed get the same one."""
        body, width = self.body(self.blueprint.width)
        layers = [*front_end_layers(self.blueprint, self.setup), *body, *self.head(width)]
        return self.finished(layers)

    def finished(self, layers: list[Layer]) -> Network:
        if self.blueprint.task == "regress":
            layers.append(TargetUnits())
        return Network(layers, np.dtype(self.blueprint.precision))

    def head(self, width: int) -> list[Layer]:
        head, outputs = self.blueprint.head, self.blueprint.outputs
        if isinstance(head, UserFunction):
            make = user_module(head, self.setup, width, outputs)
            return [Dropout(), Module("head", lambda _: make(), outputs)]
        if head in ("linear", "attention"):
            return [Dropout(), Linear("head", width, outputs)]
        if head == "matrix":
            return [Dropout(), Matrix(width, outputs)]
        check_head(head, self.blueprint.width, width, outputs)
        if head == "weighted_fidelity":
            return [WeightedFidelity(width)]
        layers: list[Layer] = [Bias(width)] if head == "bias" else []
        return layers if width == outputs else [*layers, TwoClasses()]

    def candidates(self, rows: Rows) -> list[Settings]:
        keys = listed(self.setup.training)
        tried = [
            {key: getattr(own, key) for key in keys}
            for own in candidates(Training, self.setup.training)
        ]
        return [own | options for options, own in product(self.setup.grid, tried)]

    def fit(self, members: Sequence[Member], objective: Objective) -> Iterator[tuple[int, Fit]]:
        settings = [self._settings(member) for member in members]
        alike = defaultdict(list)
        for place, (member, own) in enumerate(zip(members, settings, strict=True)):
            steps = own.epoch_steps or math.ceil(len(member.train) / own.batch_size)
            batches = steps, own.batch_size, own.convergence
            alike[batches, own.loss, repr(self._options(member))].append(place)
        for places in alike.values():
            places.sort(key=lambda place: len(members[place].train))
            network = self.network(self._options(members[places[0]]))
            circuit = self.blueprint.circuit
            is_wide = circuit is not None and circuit.wire_count > MOST_STACKED_WIRES
            size = 1 if network.has_modules or is_wide else MOST_MEMBERS
            for stack in batched(places, size, strict=False):
                chosen = [(members[place], settings[place]) for place in stack]
                yield from zip(stack, self._fit_stack(network, chosen, objective), strict=True)

    def restore(self, arrays: Arrays) -> TrainedNetwork:
        network = self.network(self.blueprint.options)
        return TrainedNetwork(network, network.restore(arrays))

    def _options(self, member: Member) -> Settings:
        """The arguments of a user's module, among the settings that a member tries."""
        return {key: member.tried[key] for key in self.setup.grid[0]}

    def _settings(self, member: Member) -> Training:
        tried = {key: member.tried[key] for key in listed(self.setup.training)}
        settings = Training.model_validate(self.setup.training | tried)
        if member.epochs and not settings.convergence:
            return settings.model_copy(update={"epochs": member.epochs})
        return settings

    def _fit_stack(
        self, network: Network, members: list[tuple[Member, Training]], objective: Objective
    ) -> list[Fit]:
        with torch.random.fork_rng([]):
            starts = [network.initialise(own, m.seed, m.train) for m, own in members]
            fixed, trained = network.cut(_fixed_layers(network, starts[0]))
            outputs = _FixedOutputs(fixed)
            trainees = [
                Trainee(outputs.of(member, weights), weights, objective)
                for (member, _), weights in zip(members, starts, strict=True)
            ]
            train(trained, trainees, objective, self.setup.checkpoints, self.setup.label)
        return [self._result(network, own, objective) for own in trainees]

    def _result(self, network: Network, trainee: Trainee, objective: Objective) -> Fit:
        weights, stopping = trainee.weights, trainee.stopping
        settings: dict[str, Any] = weights.settings.model_dump() | self._options(trainee.member)
        settings["device"] = "cuda" if trainee.uses_gpu else "cpu"
        metrics = {name: stopping.best.get(name) for name in stopping.columns if "valid" in name}
        metrics.pop("validation_loss", None)
        if weights.settings.convergence or weights.settings.epoch_steps:
            metrics["steps"] = trainee.moments.steps
        return Fit(
            TrainedNetwork(network, weights),
            settings | {"threads": torch.get_num_threads()},
            stopping.best.get(f"validation_{objective.score}", math.nan),
            stopping.best.get("validation_loss"),
            {
                **{name: value for name, value in metrics.items() if value is not None},
                "best_epoch": stopping.best["epoch"],
                "weights": weights.count() - self.unused_weights,
                "circuit_weights": weights.count("circuit.") - self.unused_weights,
            },
            {name: [epoch[name] for epoch in stopping.history] for name in stopping.columns},
            bool(weights.settings.convergence) and not stopping.has_converged,
        )


def _fixed_layers(network: Network, weights: Weights) -> int:
    """How many of the first layers give the same outputs in every epoch."""
    random = [place for place, layer in enumerate(network.layers) if layer.is_random]
    return min([network.first_trained(weights), *random])


class _FixedOutputs:
    """Passes rows through layers that do not learn, such as a frozen circuit, just once."""

    def __init__(self, layers: Network) -> None:
        self._layers = layers
        self._known: dict[tuple[Rows, int, Any], Rows] = {}

    def of(self, member: Member, weights: Weights) -> Member:
        if not self._layers.layers:
            return member
        start = member.seed, weights.settings.circuit_start
        for rows in (member.train, member.validation):
            if rows is not None and (rows, *start) not in self._known:
                outputs = self._layers.predict(weights, rows.inputs)
                self._known[rows, *start] = replace(rows, inputs=outputs)
        validation = self._known[member.validation, *start] if member.validation else None
        return member._replace(train=self._known[member.train, *start], validation=validation)
