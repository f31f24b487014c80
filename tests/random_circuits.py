"""Hypothesis strategies for PennyLane functions, and a comparison of two layers."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pennylane as qml
import qstudy
import torch
from hypothesis import strategies as st

INPUTS, WEIGHTS = 3, 5

# name: (operation, wires, angles)
GATES = {
    **{name: (getattr(qml, name), 1, 0) for name in ("H", "X", "Y", "Z", "S", "T", "SX")},
    **{name: (getattr(qml, name), 1, 1) for name in ("RX", "RY", "RZ", "PhaseShift", "U1")},
    **{name: (getattr(qml, name), 1, 3) for name in ("Rot", "U3")},
    **{name: (getattr(qml, name), 2, 0) for name in ("CNOT", "CY", "CZ", "CH", "SWAP", "ISWAP")},
    **{name: (getattr(qml, name), 2, 1) for name in ("CRX", "CRY", "CRZ", "CPhase", "MultiRZ")},
    **{f"Ising{axes}": (getattr(qml, f"Ising{axes}"), 2, 1) for axes in ("XX", "YY", "ZZ")},
    **{name: (getattr(qml, name), 3, 0) for name in ("Toffoli", "CSWAP")},
    **{
        word: (partial(qml.PauliRot, pauli_word=word), len(word), 1)
        for word in ("XZ", "YX", "IY", "ZXY")
    },
    "CRot": (qml.CRot, 2, 3),
    "SingleExcitation": (qml.SingleExcitation, 2, 1),
    "adjoint U3": (qml.adjoint(qml.U3), 1, 3),
    "U3 on zero": (lambda *a, wires: qml.ctrl(qml.U3, wires[0], [0])(*a, wires=wires[1]), 2, 3),
    "ccU3": (lambda *a, wires: qml.ctrl(qml.U3, wires[:2], [0, 1])(*a, wires=wires[2]), 3, 3),
    "cIsingXX": (lambda a, wires: qml.ctrl(qml.IsingXX, wires[0])(a, wires=wires[1:]), 3, 1),
    "cccRX": (lambda a, wires: qml.ctrl(qml.RX, wires[:3])(a, wires=wires[3]), 4, 1),
    "ccRY": (lambda a, wires: qml.ctrl(qml.RY, wires[:2])(a, wires=wires[2]), 3, 1),
}
ANGLES = {
    "weight": lambda x, w: w,
    "input": lambda x, w: x,
    "constant": lambda x, w: torch.tensor(0.7, dtype=w.dtype),
    "scaled": lambda x, w: w * x - 0.3,
    "squashed": lambda x, w: np.pi * torch.sigmoid(x) + w**2,
}


@dataclass
class RandomCircuit:
    wires: int
    gates: list
    measurements: list

    def __call__(self, inputs, weights):
        for wire in range(self.wires):
            qml.RY(inputs[..., wire % INPUTS] + weights[wire % WEIGHTS], wire)
        for name, wires, angles in self.gates:
            values = [ANGLES[kind](inputs[..., i], weights[j]) for kind, i, j in angles]
            GATES[name][0](*values, wires=wires)
        return [
            qml.expval(qml.dot([0.8, -0.5], [pauli(words[0], wires), pauli(words[1], wires)]))
            if words
            else qml.probs(wires)
            for wires, words in self.measurements
        ]


def pauli(word, wires):
    return qml.prod(*(getattr(qml, letter)(w) for letter, w in zip(word, wires, strict=True)))


@st.composite
def circuits(draw, min_wires=1, max_wires=6, max_gates=25):
    count = draw(st.integers(min_wires, max_wires))
    shuffled = st.permutations(range(count))
    angle = st.tuples(
        st.sampled_from(list(ANGLES)), st.integers(0, INPUTS - 1), st.integers(0, WEIGHTS - 1)
    )
    names = st.sampled_from([name for name, gate in GATES.items() if gate[1] <= count])
    gates = [
        (name, draw(shuffled)[: GATES[name][1]], [draw(angle) for _ in range(GATES[name][2])])
        for name in (draw(names) for _ in range(draw(st.integers(0, max_gates))))
    ]
    # Closing CNOTs and CZs are folded into the observables, so draw them often.
    for _ in range(draw(st.integers(0, 4)) if count > 1 else 0):
        gates.append((draw(st.sampled_from(["CNOT", "CZ"])), draw(shuffled)[:2], []))
    measurements = []
    for _ in range(draw(st.integers(1, 4))):
        wires = draw(shuffled)[: draw(st.integers(1, min(count, 4)))]
        word = st.text("ZXYI", min_size=len(wires), max_size=len(wires))
        is_probs = draw(st.integers(0, 4)) == 4
        measurements.append((wires, None if is_probs else (draw(word), draw(word))))
    return RandomCircuit(count, gates, measurements)


def layer_pair(qnode, shapes, dtype=torch.float64):
    """Our layer and PennyLane's, each initialised by itself from the same seed."""
    layers = []
    for layer_type in (qstudy.TorchLayer, qml.qnn.TorchLayer):
        torch.manual_seed(0)
        layers.append(layer_type(qnode, shapes).to(dtype))
    return layers


def values_and_gradients(layer, inputs):
    inputs = inputs.clone().requires_grad_()
    outputs = layer(inputs)
    direction = torch.arange(outputs.numel(), dtype=outputs.dtype).cos().reshape(outputs.shape)
    leaves = inputs, *layer.parameters()
    return outputs, *torch.autograd.grad(outputs, leaves, direction, materialize_grads=True)


def assert_layers_agree(ours, theirs, inputs, tolerance=1e-10):
    """PennyLane works in float64 here, so that its own round-off plays no part."""
    torch.testing.assert_close(
        [part.double() for part in values_and_gradients(ours, inputs)],
        values_and_gradients(theirs.double(), inputs.double()),
        atol=tolerance,
        rtol=tolerance / 10,  # a weight's gradient is a sum over all rows
    )


def uniform(*shape, dtype=torch.float64, low=-1.0, high=1.0):
    generator = torch.Generator().manual_seed(1)
    return low + (high - low) * torch.rand(shape, generator=generator, dtype=dtype)
