"""The one training loop. It knows nothing of circuits, and is never shown the test rows."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from qstudy.config.training import Training
from qstudy.core.hdf5 import Arrays, prefixed, under
from qstudy.core.progress import Progress, log
from qstudy.errors import QStudyError
from qstudy.training.adam import Adam
from qstudy.training.checkpoints import Checkpoints
from qstudy.training.course import Course, Epoch
from qstudy.training.rows import Inputs, Rows, in_batches


@torch.no_grad()
def predict(model: nn.Module, inputs: Inputs) -> torch.Tensor:
    model.eval()
    return torch.cat([model(batch) for batch in in_batches(inputs)])


def arrays_of(tensors: Mapping[str, torch.Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


def copy_into(tensors: Mapping[str, torch.Tensor], arrays: Arrays) -> None:
    for name, tensor in tensors.items():
        tensor.copy_(torch.from_numpy(arrays[name]))


class Fit:
    """One model's training with one setting. `run` leaves the model at its best epoch."""

    def __init__(
        self, model: nn.Module, optimiser: Adam, settings: Training, seed: int, label: str
    ) -> None:
        self.model, self.course = model, Course(settings)
        self._optimiser, self._seed, self._label = optimiser, seed, label
        self._uses_gpu = any(weight.is_cuda for weight in model.parameters())
        self._best_state: Arrays = {}
        self._steps, self._loss_sum, self._right = 0, 0.0, 0  # in the current epoch

    def run(self, train: Rows, validation: Rows, checkpoints: Checkpoints | None = None) -> Course:
        course, settings, rows = self.course, self.course.settings, len(train.labels)
        path = checkpoints.path(vars(settings), self._uses_gpu) if checkpoints else Path()
        if checkpoints and (saved := checkpoints.load(path)):
            self._restore(saved)

        def save_if_due(after_epoch: bool) -> None:
            if checkpoints and checkpoints.is_due(after_epoch):
                checkpoints.save(path, self._snapshot())

        # A generator of its own gives every model of a seed the same batches.
        order = torch.Generator().manual_seed(self._seed)
        for _ in course.history:
            torch.randperm(rows, generator=order)
        steps_left = (settings.epochs - len(course.history)) * math.ceil(rows / settings.batch_size)
        progress = Progress(self._label, steps_left - self._steps)
        while not course.is_over:
            status = f"epoch {len(course.history) + 1} of {settings.epochs}"
            batches = torch.randperm(rows, generator=order).split(settings.batch_size)
            self.model.train()
            for batch in batches[self._steps :]:
                loss = self.step(train.inputs[batch], train.labels[batch])
                progress.step(f"{status}, loss {loss:.3f}")
                save_if_due(after_epoch=False)
            self._end_epoch(rows, validation)
            save_if_due(after_epoch=True)
        copy_into(self.model.state_dict(), self._best_state)
        return course

    def step(self, inputs: torch.Tensor, labels: torch.Tensor) -> float:
        logits = self.model(inputs)
        loss = cross_entropy(logits, labels)
        loss.backward()
        self._optimiser.step(self.course.rate_factor)
        value = self._finite(loss.item())
        self._steps += 1
        self._loss_sum += len(labels) * value
        self._right += int(np.count_nonzero(logits.detach().numpy().argmax(1) == labels.numpy()))
        return value

    def _end_epoch(self, rows: int, validation: Rows) -> None:
        logits = predict(self.model, validation.inputs)
        latest = Epoch(
            epoch=len(self.course.history) + 1,
            train_loss=self._loss_sum / rows,
            validation_loss=self._finite(cross_entropy(logits, validation.labels).item()),
            validation_accuracy=int((logits.argmax(1) == validation.labels).sum()) / len(logits),
            train_accuracy=self._right / rows,
            rate_factor=self.course.rate_factor,
        )
        log.debug(latest)
        self.course.add(latest)
        if self.course.best is latest:
            self._best_state = arrays_of(self.model.state_dict())
        self._steps, self._loss_sum, self._right = 0, 0.0, 0

    def _finite(self, loss: float) -> float:
        if not math.isfinite(loss):
            raise QStudyError(
                f"{self._label}: the loss is {loss} in epoch {len(self.course.history) + 1}. Lower "
                "the learning rates, or look for arithmetic in the circuit that fails for some "
                "inputs, such as arcsin(x) past 1"
            )
        return loss

    def _snapshot(self) -> Arrays:
        return {
            **prefixed("model", arrays_of(self.model.state_dict())),
            **prefixed("best", self._best_state),
            **prefixed("adam", arrays_of(self._optimiser.state)),
            "history": np.array(self.course.history, float),
            "position": np.array([self._steps, self._loss_sum, self._right]),
            "random_cpu": torch.get_rng_state().numpy(),
            **({"random_gpu": torch.cuda.get_rng_state().numpy()} if self._uses_gpu else {}),
        }

    def _restore(self, saved: Arrays) -> None:
        copy_into(self.model.state_dict(), under("model", saved))
        copy_into(self._optimiser.state, under("adam", saved))
        self._best_state = under("best", saved)
        for epoch, *scores in saved["history"].tolist():
            self.course.add(Epoch(int(epoch), *scores))
        steps, self._loss_sum, right = saved["position"].tolist()
        self._steps, self._right = int(steps), int(right)
        torch.set_rng_state(torch.from_numpy(saved["random_cpu"]))
        if self._uses_gpu:
            torch.cuda.set_rng_state(torch.from_numpy(saved["random_gpu"]))
        if not self.course.is_over:
            log.info("%s: resuming in epoch %d", self._label, len(self.course.history) + 1)
