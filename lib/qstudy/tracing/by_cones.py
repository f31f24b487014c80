"""Lets PennyLane run a wide circuit, one light cone at a time, so that its trace can be checked."""

from collections import defaultdict
from collections.abc import Callable
from itertools import compress
from typing import Any

import pennylane as qml
import torch

from qstudy.circuits.cones import Axes, seen_gates
from qstudy.circuits.gates import commuting_axes


def by_light_cones(qnode: Any, device: str) -> Any:
    """The same results, and no right gradients: what commutes is judged at the given values."""
    plain = qml.QNode(qnode.func, qml.device(device, seed=0), diff_method=None)
    gates = qml.transforms.decompose(
        qml.defer_measurements(plain), gate_set=(), stopping_condition=_is_small
    )
    return _split(qml.transforms.split_to_single_terms(gates))


def _is_small(operation: Any) -> bool:
    is_preparation = isinstance(operation, qml.StatePrep)
    return is_preparation or (len(operation.wires) <= 2 and operation.has_matrix)


def _axes(operator: Any, wires: Any) -> Axes:
    if operator is None:  # probabilities
        return [(wire, "Z") for wire in wires]
    if (sentence := operator.pauli_rep) is not None and len(sentence) == 1:
        return list(next(iter(sentence)).items())
    if not len(wires) or len(wires) > 2 or not operator.has_matrix:
        return [(wire, "") for wire in wires]
    matrix = torch.as_tensor(operator.matrix()).numpy(force=True)
    return list(zip(wires, commuting_axes(matrix), strict=True))


@qml.transform
def _split(tape: Any) -> tuple[list[Any], Callable[[Any], Any]]:
    gates = [_axes(operation, operation.wires) for operation in tape.operations]
    cones = defaultdict(list)
    for number, flags in enumerate(
        seen_gates(gates, [_axes(m.obs, m.wires) for m in tape.measurements])
    ):
        cones[flags.tobytes()].append(number)
    tapes = [
        qml.tape.QuantumScript(
            compress(tape.operations, flags), [tape.measurements[n] for n in own]
        )
        for flags, own in cones.items()
    ]

    def in_order(results: Any) -> Any:
        found = {}
        for part, numbers, result in zip(tapes, cones.values(), results, strict=True):
            for number, value in zip(
                numbers, result if len(numbers) > 1 else [result], strict=True
            ):
                is_unbatched = tape.batch_size and not part.batch_size
                found[number] = qml.math.stack([value] * tape.batch_size) if is_unbatched else value
        values = tuple(found[number] for number in range(len(found)))
        return values[0] if len(values) == 1 else values

    return tapes, in_order
