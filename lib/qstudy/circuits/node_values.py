"""A gate list's arithmetic, outside the simulator."""

import torch

from qstudy.circuits.gate_list import GateList


def node_values(
    circuit: GateList, inputs: torch.Tensor, weights: torch.Tensor
) -> list[torch.Tensor]:
    """Each node's value: one for each row of `inputs`, if it depends on them."""
    values: list[torch.Tensor] = []
    for operation, operands, value in circuit.nodes:
        if operands:
            values.append(getattr(torch, operation)(*(values[operand] for operand in operands)))
        elif operation == "constant":
            values.append(inputs.new_tensor(value))
        else:
            values.append((inputs if operation == "input" else weights)[..., int(value)])
    return values
