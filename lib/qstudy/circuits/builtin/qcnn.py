"""Quantum convolutional networks (Cong, Choi and Lukin 2019), as in J. Park's comparison.

A layer is a convolution over the active wires, then pooling, after which the wires at even
positions stay active. The three circuits differ only in which pairs a convolution joins.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pennylane as qml

from qstudy.circuits.builtin.readouts import Circuit, measure
from qstudy.config.circuits import Readout
from qstudy.core.limits import max_qcnn_layers
from qstudy.errors import QStudyError

Wires = Sequence[int]
Pairs = list[tuple[int, int]]


def neighbour_pairs(active: Wires) -> Pairs:
    """Positions (0, 1), (2, 3), ..., then (1, 2), (3, 4), ..."""
    pairs = list(zip(active, active[1:], strict=False))
    return pairs[::2] + pairs[1::2]


def dilated_pairs(active: Wires, distance: int) -> Pairs:
    """Positions (0, d), (1, d + 1), ...; neighbours if too few wires are active for that."""
    return list(zip(active, active[distance:], strict=False)) or neighbour_pairs(active)


def published_pairs(active: Wires) -> Pairs:
    """The study's released wiring. It names wire labels, and drops pairs with an inactive one."""
    special = {8: [(0, 2), (1, 3), (4, 6), (5, 7)], 2: [(0, 1)]}
    pairs = special.get(len(active), [(wire, wire + 2) for wire in range(len(active) - 2)])
    return [(a, b) for a, b in pairs if a in active and b in active]


def block(weights: Any, a: int, b: int) -> None:
    """A general two-wire gate, with 15 weights."""
    qml.U3(*weights[0:3], wires=a)
    qml.U3(*weights[3:6], wires=b)
    qml.IsingZZ(weights[6], wires=[a, b])
    qml.IsingYY(weights[7], wires=[a, b])
    qml.IsingXX(weights[8], wires=[a, b])
    qml.U3(*weights[9:12], wires=a)
    qml.U3(*weights[12:15], wires=b)


def _network(
    wiring: Callable[[Wires], Pairs],
    qubits: int,
    layers: int,
    pooling: bool,
    readout: Readout,
    rotates_idle_wires: bool = False,
) -> Circuit:
    if not 1 <= layers <= max_qcnn_layers(qubits):
        raise QStudyError(
            f"expected over 2^(layers - 1) qubits, got {qubits} qubits for {layers} layers"
        )
    *levels, left = (range(0, qubits, 2**level) for level in range(layers + 1))
    convolutions = [*levels, left] if pooling and len(left) > 2 else levels

    def idle_wires(active: Wires) -> list[int]:
        joined = {wire for pair in wiring(active) for wire in pair}
        return [wire for wire in active if wire not in joined and rotates_idle_wires]

    def circuit(inputs: Any, **weights: Any) -> Any:
        blocks, rotations, pools = (
            iter(weights.get(name, ())) for name in ("blocks", "rotations", "pooling")
        )
        qml.AngleEmbedding(inputs, wires=range(qubits), rotation="Y")
        for active in convolutions:
            for a, b in wiring(active):
                block(next(blocks), a, b)
            for wire in idle_wires(active):
                qml.U3(*next(rotations), wires=wire)
            if pooling and active is not left:
                for kept, measured in zip(active[::2], active[1::2], strict=False):
                    qml.cond(qml.measure(measured), qml.U3)(*next(pools), wires=kept)
        if pooling and len(left) == 2:
            qml.ArbitraryUnitary(weights["last"], wires=left)
        elif pooling and len(left) == 1:
            qml.U3(*weights["last"], wires=left)
        return measure(readout, left)

    shapes: dict[str, tuple[int, ...]] = {
        "blocks": (sum(len(wiring(active)) for active in convolutions), 15),
        "rotations": (sum(len(idle_wires(active)) for active in convolutions), 3),
        "pooling": (qubits - len(left) if pooling else 0, 3),
        "last": (4 ** len(left) - 1 if pooling and len(left) <= 2 else 0,),
    }
    return circuit, {name: shape for name, shape in shapes.items() if shape[0]}


def qcnn(qubits: int, layers: int, pooling: bool = True, readout: Readout = "pauli") -> Circuit:
    """A quantum convolutional network whose blocks join neighbours, after RY encoding.

    Args:
        qubits: Wires, and features.
        layers: Rounds of convolution and pooling. It takes over 2^(layers - 1) qubits.
        pooling: False leaves out the pooling gates and the last step.
        readout: What is measured on the wires left; see `readouts.measure`.

    Returns:
        The function `circuit(inputs, **weights)`, and the shapes of those weights that it has:
        `blocks` (blocks, 15), `pooling` (measured wires, 3), and `last` for the last step.

    Example:
        >>> qcnn(qubits=8, layers=2)[1]
        {'blocks': (10, 15), 'pooling': (6, 3), 'last': (15,)}
    """
    return _network(neighbour_pairs, qubits, layers, pooling, readout)


def dilated_qcnn(
    qubits: int, layers: int, distance: int = 2, pooling: bool = True, readout: Readout = "pauli"
) -> Circuit:
    """A quantum convolutional network whose blocks skip wires, after RY encoding.

    Args:
        qubits: Wires, and features.
        layers: Rounds of convolution and pooling. It takes over 2^(layers - 1) qubits.
        distance: How many active wires apart a block's two wires are.
        pooling: False leaves out the pooling gates and the last step.
        readout: What is measured on the wires left; see `readouts.measure`.

    Returns:
        The function `circuit(inputs, **weights)`, and the shapes of those weights that it has:
        `blocks` (blocks, 15), `pooling` (measured wires, 3), and `last` for the last step.

    Example:
        >>> dilated_qcnn(qubits=8, layers=2)[1]
        {'blocks': (8, 15), 'pooling': (6, 3), 'last': (15,)}
    """
    return _network(partial(dilated_pairs, distance=distance), qubits, layers, pooling, readout)


def dilated_qcnn_published(
    qubits: int, layers: int, pooling: bool = True, readout: Readout = "pauli"
) -> Circuit:
    """The dilated network with the wiring that J. Park's study released, after RY encoding.

    Args:
        qubits: Wires, and features.
        layers: Rounds of convolution and pooling. It takes over 2^(layers - 1) qubits.
        pooling: False leaves out the pooling gates and the last step.
        readout: What is measured on the wires left; see `readouts.measure`.

    Returns:
        The function `circuit(inputs, **weights)`, and the shapes of those weights that it has:
        `blocks` (blocks, 15), `pooling` (measured wires, 3), and `last` for the last step.
        `rotations` (wires, 3) is for the U3 on each active wire that no block reaches.

    Example:
        >>> dilated_qcnn_published(qubits=8, layers=2)[1]
        {'blocks': (5, 15), 'rotations': (2, 3), 'pooling': (6, 3), 'last': (15,)}
    """
    return _network(published_pairs, qubits, layers, pooling, readout, rotates_idle_wires=True)
