"""The one training loop. It steps a stack of members at once, and is never shown the test rows.

Each member has its own rows, rates, random streams and early stop, and ends bit for bit as it
would alone. Members of one stack have as many rows, and the same batches, loss and test of
convergence.
"""

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np

from qstudy.core.progress import Progress, log
from qstudy.errors import QStudyError
from qstudy.tasks.task import Array
from qstudy.training.checkpoints import Checkpoints
from qstudy.training.early_stopping import converged
from qstudy.training.learner import Objective
from qstudy.training.network import Network
from qstudy.training.optimiser import Adam
from qstudy.training.trainee import Trainee


def train(
    network: Network,
    trainees: Sequence[Trainee],
    objective: Objective,
    checkpoints: Checkpoints | None = None,
    label: str = "model",
) -> None:
    """Leaves each member's weights at its best epoch."""
    if checkpoints:
        checkpoints.resume(trainees, label)
    steps = math.ceil(trainees[0].epoch_rows / trainees[0].weights.settings.batch_size)
    most = max(own.weights.settings.epochs - own.position[0] for own in trainees)
    progress = Progress(label, most * steps)
    while active := [own for own in trainees if not own.stopping.is_over]:
        # A kill between two members' checkpoints leaves them at different steps.
        behind = min(own.position for own in active)
        stack = [own for own in active if own.position == behind]
        loop = Loop(network, stack, objective, label)
        while not any(own.stopping.is_over for own in stack):
            loop.run_epoch(progress, checkpoints)
    for own in trainees:
        log.debug("%s, %s: %s", label, own.member.tried, own.stopping.best)
        own.weights.load(own.best_weights)


class Loop:
    def __init__(
        self, network: Network, trainees: Sequence[Trainee], objective: Objective, label: str
    ) -> None:
        self._network, self._trainees, self._label = network, trainees, label
        self._settings, task = trainees[0].weights.settings, objective.task
        self._loss, self._score = task.loss(self._settings.loss), task.scores[task.basic_score]
        self._optimiser = Adam([own.moments for own in trainees])
        self._first_trained = network.first_trained(trainees[0].weights)
        self._sums = np.stack([own.sums for own in trainees])
        self._latest_losses = np.stack([own.latest_losses for own in trainees])
        for own, sums, losses in zip(trainees, self._sums, self._latest_losses, strict=True):
            own.sums, own.latest_losses = sums, losses

        # All members' rows in one table, so that one look-up gives the batches of all.
        sources = {own.member.train: own for own in trainees}
        inputs = [rows.inputs for rows in sources]
        self._inputs = inputs[0] if len(inputs) == 1 else np.concatenate(inputs)  # type: ignore[arg-type]
        self._targets = np.concatenate([rows.targets for rows in sources])
        weights = [own.row_weights(rows.targets) for rows, own in sources.items()]
        # In a regression they are in the targets' units, which may be past float32's range.
        dtype = float if self._targets.dtype.kind == "f" else network.dtype
        self._row_weights = np.concatenate(weights, dtype=dtype)
        self._offsets = [[*sources].index(o.member.train) * len(o.member.train) for o in trainees]

    def run_epoch(self, progress: Progress, checkpoints: Checkpoints | None) -> None:
        """A member that converges ends its epoch there, and the others go on in a new stack."""
        ending = self._trainees
        first, size = self._trainees[0], self._settings.batch_size
        orders = np.stack([own.order() for own in self._trainees])
        orders += np.array(self._offsets)[:, None]
        if orders.shape[1] % size == 1 and first.weights.normalises_batches:
            orders = orders[:, :-1]
        self._optimiser.scale_rates([own.stopping.rate_factor for own in self._trainees])
        status = f"epoch {first.position[0] + 1} of {self._settings.epochs}"
        with np.errstate(all="ignore"):  # the loss is checked instead
            for start in range(first.steps * size, orders.shape[1], size):
                self.step(orders[:, start : start + size])
                progress.step(status)
                if finished := self._converged():
                    ending = finished if start + size < orders.shape[1] else ending
                    break
                if checkpoints:
                    checkpoints.save_if_due(after_epoch=False)
            for own in ending:
                own.end_epoch(self._network)
                self._check(own.stopping.history[-1].get("validation_loss", 0), own.position[0])
        if checkpoints:
            checkpoints.save_if_due(after_epoch=True)

    def step(self, batches: Array) -> None:
        """`batches` has a row of positions for each member."""
        targets, row_weights = self._targets[batches], self._row_weights[batches]
        outputs, steps = self._network.forward(self._inputs[batches], self._optimiser.stack)
        losses, gradient = self._loss(outputs, targets)
        gradient *= (row_weights / batches.shape[1])[..., None]
        for place in reversed(range(self._first_trained, len(steps))):
            gradient = steps[place](gradient, place > self._first_trained)
        self._optimiser.step()
        assert self._score.per_row
        totals = (losses * row_weights).sum(1)
        if (penalty := self._optimiser.stack.penalty) is not None:
            totals += penalty
        self._sums[:, 0] += totals
        if self._settings.convergence:
            self._latest_losses[:, :-1] = self._latest_losses[:, 1:]
            self._latest_losses[:, -1] = totals / batches.shape[1]
        self._sums[:, 1] += self._score.per_row(targets, outputs).sum(1)
        self._check(sum(self._sums[:, 0].tolist()), self._trainees[0].position[0] + 1)
        for own in self._trainees:
            own.steps += 1

    def _converged(self) -> list[Trainee]:
        if not self._settings.convergence:
            return []
        found = list(compress(self._trainees, converged(self._latest_losses).tolist()))
        for own in found:
            own.stopping.has_converged = True
        return found

    def _check(self, loss: float, epoch: int) -> None:
        if not math.isfinite(loss):
            raise QStudyError(
                f"{self._label}: the loss is {loss} in epoch {epoch}. Lower the learning rates, or "
                "look for arithmetic in the circuit that fails for some inputs, such as arcsin(x) "
                "past 1"
            )
