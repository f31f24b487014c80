"""The derivatives of a circuit's state in its trainable angles, and their overlaps.

Shifting an angle by a quarter period gives its derivative as another state. Overlaps stay the same
if every state goes through one more unitary, so each may be taken back through the circuit to its
start. All gates outside the angle's past light cone then cancel, and leave their wires in |0>.
In a shallow circuit most of these states are therefore small. A deep one is cheaper run to its end.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import accumulate, combinations_with_replacement, groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qstudy.circuits.gate_list import Gate, GateList, Measurement, Node, Preparation
from qstudy.circuits.gates import FIXED, ROTATIONS
from qstudy.metrics.states import FloatArray
from qstudy.simulator.runner import Simulator

SMALL_CONE = 5  # wires; the angles of the cones within such a one share its circuit
# Rough times in ns. They only choose between two ways to the same result.
PLANNING_TIME, GATE_PLANNING_TIME, CONE_PAIR_TIME = 600_000, 20_000, 4_000


class Shift(NamedTuple):
    """The state with one gate's angle shifted, times `factor`, is a term of the derivative."""

    gate: int
    angle: float
    factor: float


class _Cone(NamedTuple):
    wires: tuple[int, ...]
    gates: list[int]
    shifts: list[Shift]


class Tangents:
    """For a circuit whose one measurement is the state of its wires, to be run on `draws` draws.

    `shifts` lists the tangents. `nodes` are those whose values `overlaps` needs.
    """

    def __init__(self, circuit: GateList, draws: int) -> None:
        trainable = circuit.depends_on("weight")
        # Overlaps ignore global phases here, and RZ needs one shift where P needs two.
        gates = [gate._replace(name="RZ") if gate.name == "P" else gate for gate in circuit.gates]
        shifts = [
            shift
            for number, gate in enumerate(gates)
            if gate.angle is not None and trainable[gate.angle]
            for shift in _shifts(number, gate)
        ]
        cones = [_Cone(circuit.measurements[0].wires, list(range(len(gates))), shifts)]
        self._is_at_start = False
        if shifts and not circuit.preparation.wires:
            past = _past_cones(gates, shifts)
            if _time(past, gates, draws, 2) < _time(cones, gates, draws, 1):
                cones, self._is_at_start = past, True
        self._cones, self._gates, self._preparation = cones, gates, circuit.preparation
        self._labels = circuit.wire_labels
        self.shifts = [shift for cone in cones for shift in cone.shifts]
        angles = (gate.angle for gate in gates if gate.angle is not None)
        self.nodes = sorted({*angles, *circuit.preparation.amplitudes})
        self.state_bytes = sum(16 * (1 + len(cone.shifts)) << len(cone.wires) for cone in cones)

    @cached_property
    def _runs(self) -> list[tuple[Simulator, FloatArray, list[int], FloatArray]]:
        return [self._run_of(cone) for cone in self._cones]

    def overlaps(self, values: FloatArray) -> FloatArray:
        """Re(<i|j> - <i|psi><psi|j>) as (draws, shifts, shifts), from (draws, nodes)."""
        tangents = [
            simulator(np.broadcast_to(rows, (len(values), *rows.shape)), values[:, columns] * signs)
            for simulator, rows, columns, signs in self._runs
        ]
        if not self._is_at_start:
            state, own = tangents[0][:, :1], tangents[0][:, 1:]
            along = np.vecdot(state.view(complex), own.view(complex))
            parts = np.stack([along.real, along.imag], axis=-1)
            return own @ own.mT - parts @ parts.mT
        for own in tangents:
            own[..., :2] = 0  # the part along the state, which is |0...0>

        @cache
        def on_wires(number: int, wires: tuple[int, ...]) -> FloatArray:
            whole = self._cones[number].wires
            if wires == whole:
                return tangents[number]
            return tangents[number].take(_columns(whole, wires), axis=-1)

        overlaps = np.zeros((len(values), len(self.shifts), len(self.shifts)))
        edges = accumulate((len(cone.shifts) for cone in self._cones), initial=0)
        spans = [slice(*edge) for edge in pairwise(edges)]
        for a, b in combinations_with_replacement(range(len(spans)), 2):
            if shared := tuple(w for w in self._cones[a].wires if w in self._cones[b].wires):
                block = on_wires(a, shared) @ on_wires(b, shared).mT
                overlaps[:, spans[a], spans[b]], overlaps[:, spans[b], spans[a]] = block, block.mT
        return overlaps

    def _run_of(self, cone: _Cone) -> tuple[Simulator, FloatArray, list[int], FloatArray]:
        """A circuit whose inputs are shifts, and whose weights are signed values of `nodes`."""
        column_of = {node: column for column, node in enumerate(self.nodes)}
        slots = {gate: slot for slot, gate in enumerate(sorted({s.gate for s in cone.shifts}))}
        nodes, columns, signs = list[Node](), list[int](), list[float]()

        def weight(node: int, sign: float) -> int:
            nodes.append(Node("weight", value=len(columns)))
            columns.append(column_of[node])
            signs.append(sign)
            return len(nodes) - 1

        amplitudes = tuple(weight(node, 1) for node in self._preparation.amplitudes)
        gates = []
        for number in cone.gates:
            name, wires, angle = self._gates[number]
            if angle is not None:
                angle = weight(angle, 1)
                if number in slots:
                    nodes += [Node("input", value=slots[number]), Node("add", (angle, angle + 1))]
                    angle += 2
            gates.append(Gate(name, wires, angle))
        if self._is_at_start:
            for name, wires, angle in (self._gates[number] for number in reversed(cone.gates)):
                if angle is None:
                    gates += [Gate(name, wires)] * (_order(name) - 1)
                else:
                    gates.append(Gate(name, wires, weight(angle, -1)))
        unshifted = 0 if self._is_at_start else 1
        rows = np.zeros((unshifted + len(cone.shifts), len(slots)))
        for row, shift in enumerate(cone.shifts, unshifted):
            rows[row, slots[shift.gate]] = shift.angle
        circuit = GateList(
            wire_labels=self._labels,
            input_count=len(slots),
            weight_shapes={"angles": (len(columns),)},
            nodes=tuple(nodes),
            preparation=Preparation(self._preparation.wires, amplitudes),
            gates=tuple(gates),
            measurements=(Measurement("state", cone.wires),),
        )
        return Simulator(circuit), rows, columns, np.array(signs)


def _shifts(number: int, gate: Gate) -> list[Shift]:
    frequency = ROTATIONS[gate.name].frequency
    signs = (1, -1) if gate.name.startswith("C") else (1,)
    return [
        Shift(number, sign * np.pi / (2 * frequency), sign * frequency / len(signs))
        for sign in signs
    ]


def _past_cones(gates: Sequence[Gate], shifts: Sequence[Shift]) -> list[_Cone]:
    """Shifts whose past light cones have the same wires go together."""
    latest = defaultdict[int, tuple[int, int]](lambda: (0, 0))
    pasts = []  # for each gate, bit masks of wires and of gates
    for number, gate in enumerate(gates):
        wires, earlier = 0, 1 << number
        for wire in gate.wires:
            wires, earlier = wires | latest[wire][0] | 1 << wire, earlier | latest[wire][1]
        pasts.append((wires, earlier))
        latest |= dict.fromkeys(gate.wires, pasts[-1])
    masks = sorted({pasts[shift.gate][0] for shift in shifts}, key=int.bit_count, reverse=True)
    small = [mask for mask in masks if mask.bit_count() <= SMALL_CONE]
    homes = {mask: next((own for own in small if mask & own == mask), mask) for mask in masks}
    members, reached = defaultdict[int, list[Shift]](list), defaultdict[int, int](int)
    for shift in shifts:
        wires, earlier = pasts[shift.gate]
        members[homes[wires]].append(shift)
        reached[homes[wires]] |= earlier
    return [_Cone(tuple(_bits(mask)), _bits(reached[mask]), own) for mask, own in members.items()]


def _time(cones: Sequence[_Cone], gates: Sequence[Gate], draws: int, passes: int) -> float:
    planning, running = 0.0, CONE_PAIR_TIME * len(cones) ** 2 / 2
    for wires, numbers, shifts in cones:
        pairs = (frozenset(gates[n].wires) for n in numbers if len(gates[n].wires) == 2)
        # The state grows wire by wire, so the first blocks cost little.
        blocks = max(2, passes * len(list(groupby(pairs))) - len(wires) + 2)
        size, rows = 1 << len(wires), len(shifts)
        planning += PLANNING_TIME + GATE_PLANNING_TIME * passes * len(numbers)
        running += rows * (size * (blocks / 5 + 1) + 2 * len(numbers)) + rows * rows * size / 20
    return planning + draws * running


def _bits(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


def _columns(wires: tuple[int, ...], kept: tuple[int, ...]) -> NDArray[np.int64]:
    """Of a state's real and imaginary parts, those in which only `kept` wires may be 1."""
    chosen = (slice(None) if wire in kept else 0 for wire in wires)
    return np.arange(2 << len(wires)).reshape((2,) * (len(wires) + 1))[*chosen].ravel()


@cache
def _order(name: str) -> int:
    """How often a fixed gate must act to give the identity."""
    identity = np.eye(len(FIXED[name]))
    return next(
        n for n in (2, 4, 8) if np.allclose(np.linalg.matrix_power(FIXED[name], n), identity)
    )
