"""A gate list's arithmetic, outside the simulator."""

from collections.abc import Callable

import torch

from qstudy.circuits.gate_list import BINARY, UNARY, GateList

OPERATION_FUNCTIONS: dict[str, Callable[..., torch.Tensor]] = {
    **{name: getattr(torch, name) for name in (*UNARY, *BINARY) if hasattr(torch, name)},
    "clamp_min": lambda a, b: torch.where(a < b, b, a),
    "clamp_max": lambda a, b: torch.where(a > b, b, a),
    "single": lambda a: a.detach().float().to(a.dtype),
    "gt": lambda a, b: (a > b).to(a.dtype),
    "eq": lambda a, b: (a == b).to(a.dtype),
    "mask": lambda a, b: torch.where(b != 0, a, 0),
}


def node_values(
    circuit: GateList, inputs: torch.Tensor, weights: torch.Tensor
) -> list[torch.Tensor]:
    """Each node's value: one for each row of `inputs`, if it depends on them."""
    values: list[torch.Tensor] = []
    for operation, operands, value in circuit.nodes:
        if operands:
            values.append(OPERATION_FUNCTIONS[operation](*(values[own] for own in operands)))
        elif operation == "constant":
            values.append(inputs.new_tensor(value))
        else:
            values.append((inputs if operation == "input" else weights)[..., int(value)])
    return values
