"""From inputs and weights to a plan's block matrices, in few operations that autograd follows.

Columns that may repeat are taken by indexing: on a GPU, the gradient of `index_select` adds them up
in an order that differs from run to run.
"""

from collections import defaultdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from qstudy.circuits.gate_list import LEAVES, UNARY
from qstudy.circuits.node_values import OPERATION_FUNCTIONS
from qstudy.simulator.plan import OPERATIONS, Array, Plan


class Arithmetic:
    """Nodes of one depth and operation are evaluated together, in float64."""

    def __init__(self, nodes: Array, device: torch.device) -> None:
        depths: list[int] = []
        levels = defaultdict[tuple[int, str], list[int]](list)
        for number, (operation, a, b, _) in enumerate(nodes.tolist()):
            depths.append(0 if operation < len(LEAVES) else 1 + max(depths[a], depths[b]))
            levels[depths[-1], OPERATIONS[operation]].append(number)
        order = [number for key in sorted(levels) for number in levels[key]]
        self.columns = np.argsort(order)  # of each node, in the result
        self._levels = []
        for key in sorted(levels):
            name, own = key[1], nodes[levels[key]]
            if name in LEAVES:
                operands = [own["value"].astype(float if name == "constant" else int)]
            else:
                operands = [self.columns[own[side]] for side in ("a" if name in UNARY else "ab")]
            self._levels.append((name, [torch.tensor(one, device=device) for one in operands]))

    def __call__(self, inputs: Tensor, weights: Tensor) -> Tensor:
        """(rows, nodes)."""
        rows = len(inputs)
        values = inputs.new_empty((rows, 0), dtype=torch.float64)
        for name, operands in self._levels:
            if name == "constant":
                level = operands[0]
            elif name in LEAVES:
                level = (inputs if name == "input" else weights).index_select(-1, operands[0])
            else:
                function = OPERATION_FUNCTIONS[name]
                level = function(*(values[:, one] for one in operands))
            values = torch.cat([values, level.double().expand(rows, -1)], 1)
        return values


class Blocks:
    """Some blocks of a plan. Short ones are padded with identities, to multiply all at once."""

    def __init__(self, plan: Plan, blocks: Array, columns: Array, dtype: Any, device: Any) -> None:
        longest = int((blocks["stop"] - blocks["start"]).max(initial=1))
        parts = np.zeros((3, longest, len(blocks), 4, 4), complex)
        parts[0] = np.eye(4)
        angles, frequencies = np.zeros((2, longest, len(blocks)))
        for number, (rank, start, stop, *_) in enumerate(blocks.tolist()):
            rows = np.arange(rank)
            for place, (shape, partner, angle, *_, frequency) in enumerate(
                plan.factors[start:stop].tolist()
            ):
                entries = plan.shapes[shape, :rank] @ np.array([1, 1j])
                parts[:, place, number, rows, rows] = entries[:, 0].T
                parts[:, place, number, rows, rows ^ partner] = entries[:, 1].T
                if angle >= 0:
                    angles[place, number], frequencies[place, number] = columns[angle], frequency
        self._parts = torch.tensor(parts, dtype=dtype, device=device)
        self._angles = torch.tensor(angles.astype(int).ravel(), device=device)
        self._frequencies = torch.tensor(frequencies, device=device)

    def __call__(self, values: Tensor) -> Tensor:
        """(rows, blocks, 4, 4), with a 2 x 2 block in the top left corner."""
        angles = values[:, self._angles].unflatten(1, self._frequencies.shape)
        arguments = (angles * self._frequencies).where(self._frequencies != 0, 0)[..., None, None]
        constant, with_cos, with_sin = self._parts
        real = constant.dtype.to_real()
        gates = constant + arguments.cos().to(real) * with_cos + arguments.sin().to(real) * with_sin
        product, *later = gates.unbind(1)
        for gate in later:
            product = gate @ product
        return product
