"""The overlaps of a circuit's states. Each row is simulated once, and products do the rest."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from qstudy.circuits.channels import has_channels
from qstudy.circuits.gate_list import GateList, Measurement, Preparation
from qstudy.config.conditions import Condition
from qstudy.core.limits import MAX_WIRES, state_size
from qstudy.errors import TooLargeError
from qstudy.simulator.conditions import pauli_vectors
from qstudy.simulator.runner import Simulator
from qstudy.tasks.task import Array

BLOCK_BYTES = 128 << 20  # of the states in one block; two blocks are held at a time
LEAST_BLOCK_ROWS, MOST_BLOCK_ROWS = 256, 2_048


class Group(NamedTuple):
    """Wires that no gate joins to any others."""

    states: Callable[[Array, Array], Array]  # complex amplitudes, or real Pauli expectations
    row_bytes: int


def separate_circuits(circuit: GateList) -> list[GateList]:
    """One for each group of wires that gates join, without its global phase."""
    joined = DisjointSet(range(circuit.wire_count))
    for wires in (circuit.preparation.wires, *(gate.wires for gate in circuit.gates)):
        for wire in wires[1:]:
            joined.merge(wires[0], wire)
    gates = defaultdict(list)
    for gate in circuit.gates:
        if gate.name != "GPHASE":
            gates[joined[gate.wires[0]]].append(gate)
    found = []
    for group in sorted(map(sorted, joined.subsets())):
        place, (prepared, amplitudes) = {w: n for n, w in enumerate(group)}, circuit.preparation
        preparation = Preparation()
        if prepared and prepared[0] in place:
            preparation = Preparation(tuple(place[wire] for wire in prepared), amplitudes)
        own = (g._replace(wires=tuple(place[w] for w in g.wires)) for g in gates[joined[group[0]]])
        found.append(
            replace(
                circuit,
                wire_labels=tuple(circuit.wire_labels[wire] for wire in group),
                preparation=preparation,
                gates=tuple(own),
                measurements=(Measurement("state", tuple(range(len(group)))),),
            )
        )
    return found


def groups_of(circuit: GateList, condition: Condition) -> list[Group]:
    """A device places the whole circuit on its qubits, so under one it is a single group."""
    groups = []
    for own in [circuit] if condition.device else separate_circuits(circuit):
        if condition.is_noisy or has_channels(own):
            groups.append(Group(pauli_vectors(own, condition), 8 * 4**own.wire_count))
        elif own.wire_count <= MAX_WIRES:
            groups.append(Group(Simulator(own).states, 16 * 2**own.wire_count))
        else:
            raise TooLargeError(
                f"a fidelity kernel needs the whole state of {own.wire_count} joined wires, which "
                f"would take {state_size(own.wire_count)}; the limit is {MAX_WIRES} wires. A "
                "projected kernel needs only light cones"
            )
    return groups


def overlaps(groups: list[Group], weights: Array, x: Array, y: Array | None = None) -> Array:
    """Tr(rho(x) rho(y)), of shape (rows of x, rows of y). Without `y`, that of `x` with itself."""
    gram = np.ones((len(x), len(x if y is None else y)))
    for group in groups:
        # Small states cost little to simulate again, so their products can stay in the cache.
        step = min(MOST_BLOCK_ROWS, max(LEAST_BLOCK_ROWS, group.row_bytes))
        step = min(step, max(1, BLOCK_BYTES // group.row_bytes))
        for top in range(0, len(x), step):
            rows, left = slice(top, top + step), group.states(x[top : top + step], weights)
            if y is None:
                gram[rows, rows] *= _with_themselves(left)
            for start in range(top + step if y is None else 0, gram.shape[1], step):
                columns = slice(start, start + step)
                right = group.states((x if y is None else y)[columns], weights)
                gram[rows, columns] *= _between(left, right)
                if y is None:
                    gram[columns, rows] = gram[rows, columns].T
    return gram


def _between(left: Array, right: Array) -> Array:
    if not np.iscomplexobj(left):
        return left @ right.T / np.sqrt(left.shape[1])
    products = left @ np.conjugate(right, out=right).T
    return products.real**2 + products.imag**2


def _with_themselves(states: Array) -> Array:
    """For states a + ib, a b' and the symmetric (a + b)(a + b)' give both parts of each inner
    product, in 3/8 of the operations of the complex product."""
    if not np.iscomplexobj(states):
        return _between(states, states)
    real, imaginary = states.real.copy(), states.imag.copy()
    mixed = real @ imaginary.T
    real += imaginary
    gram, mirrored = real @ real.T, mixed.T.copy()
    gram -= mixed + mirrored
    mixed -= mirrored
    gram *= gram
    mixed *= mixed
    gram += mixed
    return gram
