"""Adam for a stack, in which each member has its own rates.

Under SPSA or the natural gradient, a circuit's weights take plain steps instead.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch

from qstudy.core.hdf5 import Arrays
from qstudy.tasks.task import Array
from qstudy.training.compiled import adam_step
from qstudy.training.network import Stack, Weights

BETAS, EPSILON = (0.9, 0.999), 1e-8  # PyTorch's
CIRCUIT_WEIGHTS = "circuit.weights"
SPSA_DELAY, SPSA_DECAY = 100, 0.602  # steps, and a power (Spall 1998)
_TORCH_NAMES = {"mean": "exp_avg", "square": "exp_avg_sq", "steps": "step"}


def _spsa_gain(step: int) -> float:
    return (1 + (step - 1) / SPSA_DELAY) ** -SPSA_DECAY


class Moments:
    """What Adam remembers of one member. The weights of modules are left to PyTorch's Adam."""

    def __init__(self, weights: Weights) -> None:
        self.weights, self.steps = weights, 0
        trained = [name for name in weights.rates if name in weights.arrays]
        self.mean = {name: np.zeros_like(weights.arrays[name]) for name in trained}
        self.square = {name: np.zeros_like(weights.arrays[name]) for name in trained}
        self._parameters, settings = dict(weights.parameters()), weights.settings
        groups: dict[tuple[float, float], list[torch.Tensor]] = {}
        for name, tensor in self._parameters.items():
            decay = settings.weight_decay + 2 * settings.kernel_penalty * (tensor.ndim == 4)
            groups.setdefault((weights.rates[name], decay), []).append(tensor)
        self._torch = None
        if groups:
            options = [
                {"params": own, "rate": r, "weight_decay": d} for (r, d), own in groups.items()
            ]
            self._torch = torch.optim.Adam(options, fused=True)

    def step_modules(self, rate_factor: float) -> None:
        if self._torch:
            for group in self._torch.param_groups:
                group["lr"] = group["rate"] * rate_factor
            self._torch.step()
            self._torch.zero_grad()

    def arrays(self) -> dict[str, Array]:
        found: dict[str, Array] = {}
        for number, name in enumerate(self.weights.rates):
            if name in self.mean:
                own = {"mean": self.mean[name], "square": self.square[name]}
                own["steps"] = np.array(self.steps)
            else:
                assert self._torch
                state = self._torch.state[self._parameters[name]]
                own = {k: state[n].cpu().numpy() for k, n in _TORCH_NAMES.items() if n in state}
            found |= {f"{key}{number}": array for key, array in own.items()}
        return found

    def load(self, arrays: Arrays) -> None:
        for number, name in enumerate(self.weights.rates):
            if name in self.mean:
                self.mean[name], self.square[name] = (
                    arrays[f"mean{number}"],
                    arrays[f"square{number}"],
                )
                self.steps = int(arrays[f"steps{number}"])
            elif self._torch and f"mean{number}" in arrays:  # else it has had no gradient
                tensor = self._parameters[name]
                state = self._torch.state[tensor]
                state["step"] = torch.tensor(arrays[f"steps{number}"], device=tensor.device)
                for key in ("mean", "square"):
                    stored = torch.tensor(arrays[f"{key}{number}"])
                    state[_TORCH_NAMES[key]] = torch.empty_like(tensor).copy_(stored)


class Adam:
    """Lays the members' trained arrays in one table. Each member's own become views of its row,
    so a member can leave for another stack, or be saved, at any step."""

    def __init__(self, members: Sequence[Moments]) -> None:
        self._members, weights = members, [member.weights for member in members]
        self._shapes = {name: array.shape for name, array in members[0].mean.items()}
        self._dtype = weights[0].dtype
        self._weights = self._shared([own.arrays for own in weights])
        self._mean = self._shared([member.mean for member in members])
        self._square = self._shared([member.square for member in members])
        self._gradient = np.zeros_like(self._weights)
        self._base_rates = self._table([own.rates for own in weights])
        decay = np.array([[own.settings.weight_decay] for own in weights], self._dtype)
        self._decay = decay if decay.any() else None
        fixed = weights[0].arrays.keys() - self._shapes.keys()
        arrays = {name: np.stack([own.arrays[name] for own in weights]) for name in fixed}
        arrays |= self._views(self._weights)
        self.stack = Stack(weights, arrays, self._views(self._gradient), is_training=True)
        self.stack.steps = members[0].steps
        self._plain = [
            (row, own.settings.circuit_optimiser)
            for row, own in enumerate(weights)
            if own.settings.circuit_optimiser != "adam" and CIRCUIT_WEIGHTS in self._shapes
        ]
        self._has_modules, self._step = bool(weights[0].modules), adam_step(self._dtype)
        self.scale_rates([1.0] * len(members))

    def scale_rates(self, factors: Sequence[float]) -> None:
        self._factors = factors
        self._rates = self._base_rates * np.array(factors, self._dtype)[:, None]
        self._plain_rates = {}
        for row, _ in self._plain:
            own = self._views(self._rates)[CIRCUIT_WEIGHTS][row]
            self._plain_rates[row], own[...] = own.copy(), 0

    def step(self) -> None:
        """Apply the stack's gradients."""
        self.stack.steps = steps = self.stack.steps + 1
        for member in self._members:
            member.steps = steps
        if self._has_modules:
            self._members[0].step_modules(self._factors[0])
        if self._decay is not None:
            self._gradient += self._decay * self._weights
        root = math.sqrt(1 - BETAS[1] ** steps)  # both corrections of bias fold into scalars
        self._step(
            self._weights, self._gradient, self._mean, self._square, self._rates,
            1 - BETAS[0], 1 - BETAS[1], EPSILON * root, root / (1 - BETAS[0] ** steps),
        )  # fmt: skip
        for row, optimiser in self._plain:
            gain = _spsa_gain(steps) if optimiser == "spsa" else 1
            change = self._plain_rates[row] * self.stack.gradients[CIRCUIT_WEIGHTS][row] * gain
            self.stack.weights[CIRCUIT_WEIGHTS][row] -= change

    def _table(self, members: Sequence[dict[str, Array] | dict[str, float]]) -> Array:
        table = np.empty((len(members), sum(map(math.prod, self._shapes.values()))), self._dtype)
        for name, view in self._views(table).items():
            for row, member in enumerate(members):
                view[row] = member[name]
        return table

    def _shared(self, members: Sequence[dict[str, Array]]) -> Array:
        table = self._table(members)
        for name, view in self._views(table).items():
            for member, own in zip(members, view, strict=True):
                member[name] = own
        return table

    def _views(self, table: Array) -> dict[str, Array]:
        views, start = {}, 0
        for name, shape in self._shapes.items():
            stop = start + math.prod(shape)
            views[name], start = table[:, start:stop].reshape(len(table), *shape), stop
        return views
