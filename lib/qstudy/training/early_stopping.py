"""What follows from the epochs so far: the best one, the rate, and whether to stop."""

import math

from qstudy.config.training import Training
from qstudy.tasks.task import Array
from qstudy.training.learner import Objective

PLATEAU_GAIN = 1e-4  # relative, as in PyTorch's ReduceLROnPlateau

Epoch = dict[str, float]  # a row of history.csv


def converged(losses: Array) -> Array:
    """For each row of batch losses, whether the means of its halves are within half a standard
    error of the later one. A row that still holds NaN has not converged.

    >>> import numpy as np
    >>> converged(np.array([[1, 2, 2, 1], [3, 4, 1, 2], [np.nan, 1, 1, 1]])).tolist()
    [True, False, False]
    """
    window = losses.shape[1] // 2
    later = losses[:, window:]
    total = later.sum(1)
    gaps, deviations = total - losses[:, :window].sum(1), later - total[:, None] / window
    return 4 * gaps * gaps <= (deviations * deviations).sum(1)


class EarlyStopping:
    """Without validation rows every epoch is run, and the plateau is that of the training loss."""

    def __init__(
        self, settings: Training, objective: Objective, has_validation: bool = True
    ) -> None:
        self._settings, self._objective, self._has_validation = settings, objective, has_validation
        self._monitor, self._plateau_monitor = (
            objective.score if name == "score" else name
            for name in (settings.monitor, settings.plateau_monitor)
        )
        basic = objective.task.basic_score
        watched = dict.fromkeys([basic, objective.score, self._monitor, self._plateau_monitor])
        self.scores = [name for name in watched if name != "loss"]
        columns = ["epoch", "train_loss", "validation_loss", f"validation_{basic}"]
        columns += [f"train_{basic}", "rate_factor", *(f"validation_{s}" for s in self.scores[1:])]
        self.columns = [own for own in columns if has_validation or "validation" not in own]
        self.history: list[Epoch] = []
        self.best: Epoch = {}
        self.rate_factor, self.has_converged = 1.0, False
        self._to_beat, self._stalled = -math.inf, 0

    def add(self, latest: Epoch) -> None:
        self.history.append(latest)
        keeps_last = self._settings.convergence or not self._has_validation
        if keeps_last or not self.best or self._improves(latest):
            self.best = latest
        if (merit := self._merit(latest, self._plateau_monitor)) > self._to_beat:
            self._to_beat, self._stalled = merit + PLATEAU_GAIN * abs(merit), 0
        else:
            self._stalled += 1
        if self._stalled == self._settings.plateau:
            self.rate_factor, self._stalled = self.rate_factor / 2, 0

    @property
    def is_over(self) -> bool:
        done, best = len(self.history), self.best.get("epoch", 0)
        is_stalled = done - best >= self._settings.patience
        return done >= self._settings.epochs or is_stalled or self.has_converged

    def _improves(self, latest: Epoch) -> bool:
        """A score such as ROC-AUC can be perfect from the first epoch, so the loss breaks ties.
        Of equal accuracies the first stays, as in the published studies."""
        is_basic = self._monitor == self._objective.task.basic_score
        monitors = [self._monitor] if is_basic else [self._monitor, "loss"]
        new, old = ([self._merit(own, name) for name in monitors] for own in (latest, self.best))
        return new > old

    def _merit(self, epoch: Epoch, monitor: str) -> float:
        """Higher is better. The loss stands in for a score that the rows do not define."""
        if not self._has_validation:
            return -epoch["train_loss"]
        if monitor == "loss" or math.isnan(value := epoch[f"validation_{monitor}"]):
            return -epoch["validation_loss"]
        return self._objective.task.scores[monitor].merit(value)
