"""What can be said of a circuit before any training."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qstudy.circuits.gate_list import GateList, Measurement
from qstudy.metrics.light_cones import effective_volume, light_cones, separate_groups
from qstudy.simulator.runner import Simulator

TRIAL_POINTS, NO_GRADIENT = 3, 1e-12


class Output(NamedTuple):
    name: str
    inputs: list[int]  # those in its light cone
    effective_volume: int


class Audit(NamedTuple):
    wires: int
    depth: int  # in the gates of the gate list, where a U3 is three
    two_qubit_gates: int
    blocks: int  # runs of two-qubit gates on one pair of wires
    weights: int
    live_weights: int  # those that change some output
    groups: list[list[str]]  # of wires that no gate joins to any others
    outputs: list[Output]
    unseen_inputs: list[int]

    @property
    def warnings(self) -> list[str]:
        found = []
        if len(self.groups) > 1:
            listed = " and ".join(f"({', '.join(group)})" for group in self.groups)
            found.append(f"is {len(self.groups)} separate circuits: no gate joins wires {listed}")
        if self.unseen_inputs:
            found.append(
                f"has inputs that reach no output: {', '.join(map(str, self.unseen_inputs))}"
            )
        return found


def audit(circuit: GateList) -> Audit:
    """A circuit's size, and which weights and inputs can reach its outputs.

    Args:
        circuit: A gate list.

    Returns:
        The fields of `audit.json`, and `warnings`, a list of what looks like a mistake.

    Example:
        >>> from qstudy.circuits.builtin.sim import sim
        >>> from qstudy.circuits.loading import checked_trace
        >>> found = audit(checked_trace(*sim(2, 1, 1), 2))  # a closing RZ changes no <Z>
        >>> found.weights, found.live_weights, found.groups
        (4, 2, [['0'], ['1']])
    """
    depths = [0] * circuit.wire_count
    for gate in circuit.gates:
        depth = max(depths[wire] for wire in gate.wires) + (gate.name != "GPHASE")
        for wire in gate.wires:
            depths[wire] = depth
    reads = _inputs_of_nodes(circuit)
    cones = zip(circuit.measurements, light_cones(circuit), effective_volume(circuit), strict=True)
    outputs = [
        Output(output_name(circuit, one), _reaching(circuit, one, cone, reads), volume)
        for one, cone, volume in cones
    ]
    pairs = [set(gate.wires) for gate in circuit.gates if len(gate.wires) == 2]
    seen = {position for output in outputs for position in output.inputs}
    return Audit(
        wires=circuit.wire_count,
        depth=max(depths),
        two_qubit_gates=len(pairs),
        blocks=len([*groupby(pairs)]),
        weights=circuit.weight_count,
        live_weights=_live_weights(circuit),
        groups=[
            [circuit.wire_labels[wire] for wire in group] for group in separate_groups(circuit)
        ],
        outputs=outputs,
        unseen_inputs=[position for position in range(circuit.input_count) if position not in seen],
    )


def _live_weights(circuit: GateList) -> int:
    """A gradient that vanishes at random points vanishes everywhere, for analytic arithmetic."""
    generator, simulator = np.random.default_rng(0), Simulator(circuit)
    inputs = generator.uniform(0.05, 0.95, (TRIAL_POINTS, circuit.input_count))
    weights = generator.uniform(0.05, 0.95, (TRIAL_POINTS, circuit.weight_count))
    done = simulator.forward(inputs, weights)
    gradients = simulator.backward(done, generator.normal(size=done.outputs.shape))[1]
    return int((np.abs(gradients) > NO_GRADIENT).any(axis=0).sum())


def _inputs_of_nodes(circuit: GateList) -> list[int]:
    """For each node, a bit mask of the inputs that it depends on."""
    masks: list[int] = []
    for operation, operands, value in circuit.nodes:
        masks.append(1 << int(value) if operation == "input" else _union(masks, operands))
    return masks


def _union(masks: Sequence[int], nodes: Iterable[int]) -> int:
    union = 0
    for node in nodes:
        union |= masks[node]
    return union


def _reaching(
    circuit: GateList, measurement: Measurement, cone: NDArray[Any], reads: Sequence[int]
) -> list[int]:
    gates = [circuit.gates[number] for number in np.flatnonzero(cone)]
    mask = _union(reads, (gate.angle for gate in gates if gate.angle is not None))
    wires = set(measurement.wires).union(*(gate.wires for gate in gates))
    if wires.intersection(circuit.preparation.wires):
        mask |= _union(reads, circuit.preparation.amplitudes)
    return [position for position in range(circuit.input_count) if mask >> position & 1]


def output_name(circuit: GateList, measurement: Measurement) -> str:
    labels = circuit.wire_labels
    if len(measurement.terms) == 1:
        _, word, wires = measurement.terms[0]
        return " ".join(f"{p}({labels[w]})" for p, w in zip(word, wires, strict=True)) or "I"
    return f"{measurement.kind}({', '.join(labels[wire] for wire in measurement.wires)})"
