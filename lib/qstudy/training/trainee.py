"""One member's state while it trains: all that a checkpoint holds."""

import json
import math
from functools import cached_property

import numpy as np
import torch

from qstudy.core.hdf5 import Arrays, prefixed, under
from qstudy.tasks.task import Array
from qstudy.training.early_stopping import EarlyStopping, converged
from qstudy.training.learner import Member, Objective
from qstudy.training.network import Network, Weights
from qstudy.training.optimiser import Moments


class Trainee:
    def __init__(self, member: Member, weights: Weights, objective: Objective) -> None:
        self.member, self.weights, self._objective = member, weights, objective
        self.moments = Moments(weights)
        self.stopping = EarlyStopping(weights.settings, objective, member.validation is not None)
        self.best_weights: Arrays = {}
        self.steps = 0  # in the current epoch, as are the next two
        self.sums = np.zeros(2)  # of the loss and of the basic score, over rows
        self.latest_losses = np.full(2 * (weights.settings.convergence or 0), math.nan)
        self.uses_gpu = any(tensor.is_cuda for _, tensor in weights.parameters())
        # A generator of its own gives every model of a seed the same batches.
        self._order = torch.Generator().manual_seed(member.seed)
        self._epoch_order: Array | None = None

    @property
    def position(self) -> tuple[int, int]:
        return len(self.stopping.history), self.steps

    def row_weights(self, targets: Array) -> Array:
        task, _, is_balanced = self._objective
        return task.row_weights(self.member.train.targets, targets, is_balanced)

    @cached_property
    def _validation_weights(self) -> Array:
        assert self.member.validation is not None
        return self.row_weights(self.member.validation.targets)

    @property
    def epoch_rows(self) -> int:
        steps, size = self.weights.settings.epoch_steps, self.weights.settings.batch_size
        return steps * size if steps else len(self.member.train)

    def order(self) -> Array:
        """The rows of the current epoch."""
        if self._epoch_order is None:
            self._epoch_order = self._next_order()
        return self._epoch_order

    def _next_order(self) -> Array:
        rows = len(self.member.train)
        if self.weights.settings.epoch_steps:
            return torch.randint(rows, (self.epoch_rows,), generator=self._order).numpy()
        return torch.randperm(rows, generator=self._order).numpy()

    def end_epoch(self, network: Network) -> None:
        task, stopping = self._objective.task, self.stopping
        seen = min(self.epoch_rows, self.steps * self.weights.settings.batch_size)
        loss, score = (self.sums / seen).tolist()
        found = {"epoch": len(stopping.history) + 1, "rate_factor": stopping.rate_factor}
        found |= {"train_loss": loss, f"train_{task.basic_score}": score}
        if (rows := self.member.validation) is not None:
            outputs = network.predict(self.weights, rows.inputs)
            losses = task.loss(self.weights.settings.loss)(outputs, rows.targets)
            found["validation_loss"] = float(np.mean(losses * self._validation_weights))
            is_finite = math.isfinite(found["validation_loss"])
            for name in stopping.scores:
                value = task.scores[name](rows.targets, outputs) if is_finite else math.nan
                found[f"validation_{name}"] = value
        stopping.add(latest := {column: found[column] for column in stopping.columns})
        if stopping.best is latest:
            self.best_weights = self.weights.copy()
        self.steps, self.sums[:], self._epoch_order = 0, 0, None

    def snapshot(self) -> Arrays:
        arrays = {
            **prefixed("model", self.weights.copy()),
            **prefixed("best", self.best_weights),
            **prefixed("adam", self.moments.arrays()),
            "history": np.array([[*epoch.values()] for epoch in self.stopping.history], float),
            "position": np.array([self.steps, *self.sums]),
            "random_cpu": self.weights.generator.get_state().numpy(),
            "random_shots": np.array(json.dumps(self.weights.shots.bit_generator.state)),
        }
        if len(self.latest_losses):
            arrays["latest_losses"] = self.latest_losses
        if self.uses_gpu:
            arrays["random_gpu"] = torch.cuda.get_rng_state().numpy()
        return arrays

    def restore(self, saved: Arrays) -> None:
        self.weights.load(under("model", saved))
        self.moments.load(under("adam", saved))
        self.best_weights = under("best", saved)
        for epoch, *values in saved["history"].tolist():
            self.stopping.add(dict(zip(self.stopping.columns, [int(epoch), *values], strict=True)))
            self._next_order()
        self.steps, self.sums = int(saved["position"][0]), saved["position"][1:]
        self.weights.generator.set_state(torch.from_numpy(saved["random_cpu"]))
        if "latest_losses" in saved:
            self.latest_losses = saved["latest_losses"]
            self.stopping.has_converged = bool(converged(self.latest_losses[None])[0])
        if "random_shots" in saved:
            self.weights.shots.bit_generator.state = json.loads(saved["random_shots"].item())
        if self.uses_gpu:
            torch.cuda.set_rng_state(torch.from_numpy(saved["random_gpu"]))
