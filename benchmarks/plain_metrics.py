"""Each metric as one would write it with PennyLane and NumPy."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pennylane as qml
import torch
from qstudy.circuits.builtin.qcnn import qcnn
from torch.autograd.functional import jacobian


class Plain:
    """The convolutions of a two-layer QCNN, run once per draw or as one broadcast batch."""

    def __init__(self, qubits: int, is_broadcast: bool) -> None:
        self.wires, self.is_broadcast = range(qubits), is_broadcast
        self.function, shapes = qcnn(qubits, 2, pooling=False, readout="z")
        self.shape = shapes["blocks"]

    def states(self, x: Any, w: Any) -> Any:
        @qml.qnode(qml.device("default.qubit"))
        def state(x: Any, w: Any) -> Any:
            for measurement in self.function(x, blocks=w.T.reshape(*self.shape, *w.shape[:-1])):
                qml.QueuingManager.remove(measurement)
            return qml.state()

        return state(x, w) if self.is_broadcast else np.array([*map(state, x, w, strict=True)])

    def _purity(self, states: Any, wires: Any) -> Any:
        return (np.abs(qml.math.reduce_statevector(states, wires)) ** 2).sum(axis=(1, 2))

    def _entropy(self, states: Any, wires: Any) -> Any:
        marginal = qml.math.reduce_statevector(states, wires)
        return qml.math.vn_entropy(marginal, range(len(wires)), base=2)

    def _smaller(self, wires: Any) -> list[int]:
        return min([*wires], [wire for wire in self.wires if wire not in wires], key=len)

    def meyer_wallach(self, x: Any, w: Any) -> Any:
        states = self.states(x, w)
        return 2 - 2 * np.mean([self._purity(states, [wire]) for wire in self.wires], axis=0)

    def concentratable(self, x: Any, w: Any) -> Any:
        states, n = self.states(x, w), len(self.wires)
        # A subset and its complement are equally pure, so half of them suffice.
        subsets = [s for size in range(1, n) for s in combinations(range(n - 1), size)]
        return 1 - (1 + sum(self._purity(states, self._smaller(s)) for s in subsets)) / 2 ** (n - 1)

    def mutual_information(self, x: Any, w: Any) -> Any:
        states = self.states(x, w)
        single = [self._entropy(states, [wire]) for wire in self.wires]
        pairs = combinations(self.wires, 2)
        return np.transpose(
            [single[i] + single[j] - self._entropy(states, [i, j]) for i, j in pairs]
        )

    def bipartite_entropy(self, x: Any, w: Any) -> Any:
        states = self.states(x, w)
        return np.transpose(
            [self._entropy(states, self._smaller(range(k))) for k in self.wires[1:]]
        )

    def expressibility(self, x: Any, w: Any) -> Any:
        states = self.states(x, w)
        fidelities = np.abs((states[::2].conj() * states[1::2]).sum(axis=1)) ** 2
        counts = np.histogram(1 - (1 - fidelities) ** (states.shape[1] - 1), 75, (0, 1))[0]
        shares = counts[counts > 0] / len(fidelities)
        return (shares * np.log(75 * shares)).sum()

    def fisher(self, x: Any, w: Any) -> Any:
        ratios = []
        for row, weights in zip(x, w, strict=True):
            # Shifting by pi differentiates every gate here, up to a multiple of the state itself.
            shifted = weights + np.pi * np.eye(len(weights) + 1, len(weights), -1)
            states = self.states(np.tile(row, (len(shifted), 1)), shifted)
            is_phase = np.isin(np.arange(len(weights)) % 15, [1, 2, 4, 5, 10, 11, 13, 14])
            states[1:][is_phase] *= -1j
            overlaps = states[1:] @ states[0].conj()
            matrix = (states[1:] @ states[1:].conj().T - np.outer(overlaps, overlaps.conj())).real
            ratios.append(np.trace(matrix) / np.linalg.norm(matrix))
        return ratios

    def effective_dimension(self, x: Any, w: Any) -> Any:
        qnode = qml.QNode(self.function, qml.device("default.qubit"))

        def outputs(rows: Any, weights: Any) -> Any:
            return torch.stack(qnode(rows, blocks=weights.reshape(self.shape)), -1).flatten()

        matrices = []
        for weights in torch.tensor(w):
            batches = [torch.tensor(x)] if self.is_broadcast else torch.tensor(x)
            z = torch.cat([outputs(rows, weights) for rows in batches])
            slopes = torch.cat([jacobian(partial(outputs, rows), weights) for rows in batches])
            matrices.append((slopes.T / (1 - z**2) @ slopes).numpy())
        k, count = 5000 / (2 * np.pi * np.log(5000)), w.shape[1]
        scaled = count * np.array(matrices) / np.trace(np.mean(matrices, axis=0))
        roots = np.linalg.slogdet(np.eye(count) + k * scaled)[1] / 2
        return 2 * (np.logaddexp.reduce(roots) - np.log(len(w))) / np.log(k)

    def effective_volume(self, x: Any, w: Any) -> Any:
        tape = qml.tape.make_qscript(self.function)(x[0], blocks=w[0].reshape(self.shape))
        gates = [op for op in tape.operations if op.name != "AngleEmbedding"][::-1]
        volumes = []
        for measurement in tape.measurements:
            cone, volume = set(measurement.wires), 0
            for gate in (gate for gate in gates if not cone.isdisjoint(gate.wires)):
                cone.update(gate.wires)
                volume += len(gate.wires) == 2
            volumes.append(volume)
        return volumes
