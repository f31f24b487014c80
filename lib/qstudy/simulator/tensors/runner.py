"""Runs a circuit's cones on a device, and says when that should beat the compiled kernel."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from qstudy.errors import QStudyError
from qstudy.simulator.light_cones import Cone
from qstudy.simulator.plan import NOT_NORMALISED, Array, Plan, make_plan, schedule_cones
from qstudy.simulator.tensors.evolution import Evolve
from qstudy.simulator.tensors.matrices import Arithmetic, Blocks

# A step launches about 14 GPU kernels, or 0.1 ms. The compiled kernel takes a few times as long
# on this many amplitudes. It is an estimate: no GPU has been timed.
AMPLITUDES_PER_STEP = 1 << 21
STATES_HELD = 8  # copies of the state at the peak, beside those of the measurements


def pays_off(plan: Plan, rows: int, itemsize: int, memory: int) -> bool:
    """Whether a batch fills a GPU's launches, and fits half of its `memory`."""
    states = STATES_HELD + 2 * len(np.unique(plan.terms["flips"]))
    fits = 2 * itemsize * rows * int(plan.cones["start"][-1]) * states <= memory // 2
    return fits and rows * int(plan.steps["size"].sum()) >= AMPLITUDES_PER_STEP * len(plan.steps)


class TensorSimulator:
    """Maps inputs (rows, inputs) and flat weights, both on `device`, to (rows, outputs)."""

    def __init__(
        self, cones: Sequence[Cone], outputs: int, dtype: torch.dtype, device: torch.device
    ) -> None:
        orders = schedule_cones(cones, 0, with_diagonals=False)
        plan = make_plan(cones, orders, np.dtype(float), weights_per_sample=False)
        self._outputs, self._complex = outputs, dtype.to_complex()
        self._arithmetic = Arithmetic(plan.nodes, device)
        self._shared, self._varying = (
            Blocks(plan, blocks, self._arithmetic.columns, self._complex, device)
            for blocks in np.split(plan.blocks, [plan.shared_blocks])
        )
        self._amplitudes = torch.tensor(self._arithmetic.columns[plan.amplitudes], device=device)
        self._cones = []
        for first, last in pairwise(plan.cones):
            steps, terms, bases = (
                getattr(plan, name)[first[name] : last[name]]
                for name in ("steps", "terms", "bases")
            )
            bits = int(last["start"] - first["start"]).bit_length() - 1
            sums = [
                _Terms(np.array(list(own)), bits, self._complex, device)
                for _, own in groupby(terms, lambda term: term["flips"])
            ]
            self._cones.append((steps.tolist(), sums, bases))

    def __call__(self, inputs: Tensor, weights: Tensor) -> Tensor:
        values = self._arithmetic(inputs, weights)
        start = values.new_ones((len(inputs), 1))
        if len(self._amplitudes):
            start = values[:, self._amplitudes]
            if not ((start.square().sum(1) - 1).abs() < 1e-4).all():
                raise QStudyError(NOT_NORMALISED)
        if not values.shape[1]:  # fixed gates alone
            values = start
        matrices = self._shared(values[:1]), self._varying(values)
        outputs = inputs.new_zeros((len(inputs), self._outputs))
        for steps, sums, bases in self._cones:
            state = Evolve.apply(steps, start.to(self._complex), *matrices)
            for terms in sums:
                outputs = outputs.index_add(1, terms.columns, terms(state))
            for basis in bases:
                after = self._outputs - int(basis["column"] + basis["outcomes"])
                shares = _probabilities(state, basis)
                outputs = outputs + torch.nn.functional.pad(shares, (int(basis["column"]), after))
        return outputs


class _Terms:
    """Pauli terms that flip the same wires. Each one's signs are a product of two halves."""

    def __init__(self, terms: Array, bits: int, dtype: torch.dtype, device: torch.device) -> None:
        low, flips = bits // 2, int(terms["flips"][0])

        def signs(count: int, masks: Array) -> Any:
            return 1 - 2.0 * (np.bitwise_count(np.arange(1 << count)[:, None] & masks) & 1)

        weighted = signs(bits - low, terms["signs"] >> low) * terms["coefficient"]
        self._high = torch.tensor(weighted, dtype=dtype, device=device)
        self._low = torch.tensor(signs(low, terms["signs"]), dtype=dtype, device=device)
        self._flips = [1 << bit for bit in range(bits) if flips >> bit & 1]
        columns = np.unique(terms["column"])
        self.columns = torch.tensor(columns, device=device)
        # A product sums a column's terms in a fixed order, which `index_add` on a GPU does not.
        self._sums = torch.tensor(terms["column"][:, None] == columns, dtype=dtype, device=device)

    def __call__(self, state: Tensor) -> Tensor:
        partner = state
        for mask in self._flips:
            partner = partner.view(-1, 2, mask).flip(1)
        products = (partner.view(state.shape).conj() * state).unflatten(1, (len(self._high), -1))
        return ((products @ self._low * self._high).sum(1) @ self._sums).real


def _probabilities(state: Tensor, basis: Any) -> Tensor:
    shares, measured = state.real.square() + state.imag.square(), int(basis["outcomes"])
    kept = basis["masks"][: measured.bit_length() - 1].tolist()
    # One wire at a time, since a GPU takes few axes: each goes to the front, the last one first.
    places = [1 << bit for bit in range(state.shape[1].bit_length() - 1)]
    for mask in kept:
        place = places.index(mask)
        shares = shares.view(len(state), -1, 2, 1 << place).transpose(1, 2).reshape(len(state), -1)
        places.append(places.pop(place))
    return shares.view(len(state), measured, -1).sum(2)
