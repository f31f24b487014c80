"""What follows from the epochs so far: the best one, the rate, and whether to stop."""

import math
from typing import NamedTuple

from qstudy.config.training import Monitor, Training

PLATEAU_GAIN = 1e-4  # relative, as in PyTorch's ReduceLROnPlateau


class Epoch(NamedTuple):
    epoch: int
    train_loss: float  # this and train_accuracy are means over the epoch's steps
    validation_loss: float
    validation_accuracy: float
    train_accuracy: float
    rate_factor: float

    def score(self, monitor: Monitor) -> float:
        """Higher is better."""
        return self.validation_accuracy if monitor == "accuracy" else -self.validation_loss


class Course:
    def __init__(self, settings: Training) -> None:
        self.settings = settings
        self.history: list[Epoch] = []
        self.best = Epoch(0, math.inf, math.inf, -math.inf, -math.inf, 1)
        self.rate_factor = 1.0
        self._to_beat, self._stalled = -math.inf, 0

    def add(self, latest: Epoch) -> None:
        self.history.append(latest)
        if latest.score(self.settings.monitor) > self.best.score(self.settings.monitor):
            self.best = latest
        if (score := latest.score(self.settings.plateau_monitor)) > self._to_beat:
            self._to_beat, self._stalled = score + PLATEAU_GAIN * abs(score), 0
        else:
            self._stalled += 1
        if self._stalled == self.settings.plateau:
            self.rate_factor, self._stalled = self.rate_factor / 2, 0

    @property
    def is_over(self) -> bool:
        done = len(self.history)
        return done >= self.settings.epochs or done - self.best.epoch >= self.settings.patience
