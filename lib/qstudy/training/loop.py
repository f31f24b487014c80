"""The one training loop. It steps a stack of members at once, and is never shown the test rows.

Each member has its own rows, rates, random streams and early stop, and ends bit for bit as it
would alone. Members of one stack have as many steps in an epoch, and the same batch size, loss and
test of convergence.
"""

import math
from collections.abc import Sequence
from itertools import compress, groupby

import numpy as np

from qstudy.core.progress import Progress, log
from qstudy.errors import QStudyError
from qstudy.tasks.task import Array
from qstudy.training.checkpoints import Checkpoints
from qstudy.training.compiled import LOSSES, loss_gradient
from qstudy.training.early_stopping import converged
from qstudy.training.learner import Objective
from qstudy.training.network import Network, Stack
from qstudy.training.optimiser import Adam
from qstudy.training.trainee import Trainee

NO_ROW = -1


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
        self._loss = LOSSES[task.name, self._settings.loss or task.default_loss]
        self._optimiser = Adam([own.moments for own in trainees])
        self._first_trained = network.first_trained(trainees[0].weights)
        self._sums = np.stack([own.sums for own in trainees])
        self._totals = np.zeros(len(trainees))  # of the latest batches' losses
        self._latest_losses = np.stack([own.latest_losses for own in trainees])
        for own, sums, losses in zip(trainees, self._sums, self._latest_losses, strict=True):
            own.sums, own.latest_losses = sums, losses

        # All members' rows in one table, so that one look-up gives the batches of all.
        sources = {own.member.train: own for own in trainees}
        inputs = [rows.inputs for rows in sources]
        self._inputs = inputs[0] if len(inputs) == 1 else np.concatenate(inputs)  # type: ignore[arg-type]
        self._targets = np.concatenate([rows.targets for rows in sources], dtype=float)
        weights = [own.row_weights(rows.targets) for rows, own in sources.items()]
        self._row_weights = np.concatenate(weights, dtype=float)
        starts = dict(zip(sources, np.cumsum([0, *map(len, sources)]), strict=False))
        self._offsets = [starts[own.member.train] for own in trainees]

        # Folds differ by a few rows, and so in their last batch. Each length takes that on its own.
        self._lengths, first = list[tuple[slice, int]](), 0
        for length, alike in groupby(own.epoch_rows for own in trainees):
            last = first + len([*alike])
            self._lengths.append((slice(first, last), length))
            first = last

    def run_epoch(self, progress: Progress, checkpoints: Checkpoints | None) -> None:
        """A member that converges ends its epoch there, and the others go on in a new stack."""
        ending = self._trainees
        first, size = self._trainees[0], self._settings.batch_size
        orders = np.full((len(ending), max(length for _, length in self._lengths)), NO_ROW)
        for order, own, offset in zip(orders, self._trainees, self._offsets, strict=True):
            np.add(own.order(), offset, out=order[: own.epoch_rows])
        if orders.shape[1] % size == 1 and first.weights.normalises_batches:
            orders = orders[:, :-1]
        self._optimiser.scale_rates([own.stopping.rate_factor for own in self._trainees])
        status = f"epoch {first.position[0] + 1} of {self._settings.epochs}"
        with np.errstate(all="ignore"):  # the loss is checked instead
            for start in range(first.steps * size, orders.shape[1], size):
                self.step(orders[:, start : start + size])
                progress.step(status)
                if self._settings.convergence and (finished := self._converged()):
                    ending = finished if start + size < orders.shape[1] else ending
                    break
                if checkpoints:
                    checkpoints.save_if_due(after_epoch=False)
            for own in ending:
                own.end_epoch(self._network)
                latest = own.stopping.history[-1]
                if not math.isfinite(
                    loss := latest["train_loss"] + latest.get("validation_loss", 0)
                ):
                    raise self._diverged(loss, own.position[0])
        if checkpoints:
            checkpoints.save_if_due(after_epoch=True)

    def step(self, batches: Array) -> None:
        """`batches` has a row of positions for each member, and a short one ends in `NO_ROW`."""
        stack = self._optimiser.stack
        if len(self._lengths) == 1 or NO_ROW not in batches[:, -1].tolist():
            self._find_gradients(stack, batches, self._totals, self._sums, self._latest_losses)
        else:
            for part, length in self._lengths:
                own = batches[part, : (length - 1) % self._settings.batch_size + 1]
                records = self._totals[part], self._sums[part], self._latest_losses[part]
                self._find_gradients(stack.part(part), own, *records)
        self._optimiser.step()
        for trainee in self._trainees:
            trainee.steps += 1

    def _find_gradients(
        self, stack: Stack, batches: Array, totals: Array, sums: Array, latest_losses: Array
    ) -> None:
        outputs, steps = self._network.forward(self._inputs.take(batches, 0), stack)
        gradient = np.empty(outputs.shape, outputs.dtype)
        loss = loss_gradient(outputs.dtype)(
            self._loss, outputs, batches, self._targets, self._row_weights, gradient, totals, sums
        )
        if not math.isfinite(loss):
            raise self._diverged(loss, self._trainees[0].position[0] + 1)
        for place in range(len(steps) - 1, self._first_trained - 1, -1):
            gradient = steps[place](gradient, place > self._first_trained)
        if stack.penalty is not None:
            totals += stack.penalty
            sums[:, 0] += stack.penalty
        if self._settings.convergence:
            latest_losses[:, :-1] = latest_losses[:, 1:]
            latest_losses[:, -1] = totals / batches.shape[1]

    def _converged(self) -> list[Trainee]:
        found = list(compress(self._trainees, converged(self._latest_losses).tolist()))
        for own in found:
            own.stopping.has_converged = True
        return found

    def _diverged(self, loss: float, epoch: int) -> QStudyError:
        return QStudyError(
            f"{self._label}: the loss is {loss} in epoch {epoch}. Lower the learning rates, or "
            "look for arithmetic in the circuit that fails for some inputs, such as arcsin(x) "
            "past 1"
        )
