"""Runs a gate list on one of PennyLane's devices."""

from functools import partial
from typing import Any

import pennylane as qml
import torch

from qstudy.circuits.gate_list import GateList, Measurement
from qstudy.circuits.node_values import node_values
from qstudy.tracing.lowering import PENNYLANE_GATES


def on_pennylane(
    circuit: GateList, device: str, inputs: torch.Tensor, weights: torch.Tensor
) -> torch.Tensor:
    """Map inputs (rows, inputs) and flat weights to (rows, outputs), in double precision."""
    qnode = qml.QNode(partial(_queue, circuit), qml.device(device, circuit.wire_count, seed=0))
    # Lightning has no batches of its own, and cannot differentiate every batched circuit.
    batches = [inputs] if device == "default.qubit" and len(inputs) > 1 else inputs.unbind()
    outputs = []
    for batch in batches:
        results = zip(qnode(batch.double(), weights.double()), circuit.measurements, strict=True)
        rows = len(batch) if batch.ndim == 2 else 1
        columns = [torch.as_tensor(r).reshape(-1, m.columns).expand(rows, -1) for r, m in results]
        outputs.append(torch.hstack(columns))
    return torch.cat(outputs).to(inputs.dtype)


def _queue(circuit: GateList, inputs: torch.Tensor, weights: torch.Tensor) -> list[Any]:
    values = node_values(circuit, inputs, weights)
    if circuit.preparation.wires:
        amplitudes = torch.broadcast_tensors(*(values[n] for n in circuit.preparation.amplitudes))
        qml.StatePrep(torch.stack(amplitudes, -1), circuit.preparation.wires)
    for name, wires, angle in circuit.gates:
        angles = [] if angle is None else [values[angle]]
        if name in PENNYLANE_GATES:
            PENNYLANE_GATES[name](*angles, wires=wires)
        elif name != "GPHASE":  # no expectation or probability can see it
            qml.PauliRot(*angles, name[1:], wires=wires)
    return [_measure(measurement) for measurement in circuit.measurements]


def _measure(measurement: Measurement) -> Any:
    if measurement.kind == "probs":
        return qml.probs(measurement.wires)
    sentence = {
        qml.pauli.PauliWord(dict(zip(wires, word, strict=True))): coefficient
        for coefficient, word, wires in measurement.terms
    }
    return qml.expval(qml.pauli.PauliSentence(sentence).operation(wire_order=measurement.wires))
