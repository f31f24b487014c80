"""The control that asks whether entanglement helps."""

from dataclasses import replace

import numpy as np

from qstudy.circuits.channels import without_channels
from qstudy.circuits.editing import measured_in_xyz
from qstudy.circuits.gate_list import Gate, GateList, Measurement, Node
from qstudy.models.blueprint import Blueprint, Setup
from qstudy.models.networks.circuit import Variational
from qstudy.simulator.runner import Simulator
from qstudy.tasks.task import Array

_PROBES = 8  # random inputs, since a slope may vanish at some
_ROUND_OFF = 1e-10


def without_entanglement(circuit: GateList) -> GateList:
    """The circuit without its two-wire gates, seeing every input that the circuit sees.

    It keeps the circuit's measurements if they still tell as much apart. Otherwise, as behind
    pooling, it measures X, Y and Z on every wire. An input that only the removed gates carried
    is encoded by RY on a wire of its own. A state of amplitudes is measured one wire at a time,
    which gives the results of the product of its wires' states.
    """
    gates = tuple(gate for gate in circuit.gates if len(gate.wires) < 2 or gate.name == "SWAP")
    product = replace(circuit, gates=gates)
    seen, rank = _sensitivity(circuit)
    if len(circuit.preparation.wires) < 2 or all(map(_is_local, circuit.measurements)):
        own_seen, own_rank = _sensitivity(product)
        if own_rank >= rank and not (seen & ~own_seen).any():
            return product
    lost = np.flatnonzero(seen & ~_sensitivity(measured_in_xyz(product))[0]).tolist()
    wires, nodes = circuit.wire_count, len(circuit.nodes)
    widened = replace(
        product,
        wire_labels=(*circuit.wire_labels, *(f"input {place}" for place in lost)),
        nodes=(*circuit.nodes, *(Node("input", (), place) for place in lost)),
        gates=(*gates, *(Gate("RY", (wires + n,), nodes + n) for n in range(len(lost)))),
    )
    return measured_in_xyz(widened)


def _unused_weights(circuit: GateList) -> int:
    used = {gate.angle for gate in circuit.gates} | {*circuit.preparation.amplitudes}
    for place, node in reversed(list(enumerate(circuit.nodes))):
        if place in used:
            used.update(node.operands)
    read = {
        n.value
        for place, n in enumerate(circuit.nodes)
        if place in used and n.operation == "weight"
    }
    return circuit.weight_count - len(read)


def _is_local(measurement: Measurement) -> bool:
    if measurement.kind == "expval":
        return all(len(term.wires) < 2 for term in measurement.terms)
    return len(measurement.wires) < 2


def _sensitivity(circuit: GateList) -> tuple[Array, int]:
    """Which inputs move the outputs at random weights, and along how many directions."""
    draw, simulator = np.random.default_rng(0), Simulator(without_channels(circuit))
    directions = min(circuit.input_count, circuit.output_count)
    # One point, repeated for the rank, and others. Angles under 1 suit arccos and the like.
    point = draw.uniform(0.1, 0.9, (1, circuit.input_count))
    others = draw.uniform(-0.9, 0.9, (_PROBES, circuit.input_count))
    inputs = np.vstack([point.repeat(directions, 0), others])
    done = simulator.forward(inputs, draw.uniform(0.2, 2.9, circuit.weight_count))
    slopes = np.nan_to_num(simulator.backward(done, draw.normal(size=done.outputs.shape))[0])
    rank = np.linalg.matrix_rank(slopes[:directions], _ROUND_OFF)
    return np.abs(slopes).max(axis=0) > _ROUND_OFF, int(rank)


class NoEntanglement(Variational):
    label = "No entanglement"

    def __init__(self, blueprint: Blueprint, setup: Setup) -> None:
        super().__init__(blueprint, setup)
        self.description = "the circuit without its two-wire gates"
        assert blueprint.circuit
        self.unused_weights = _unused_weights(blueprint.circuit)
        if blueprint.circuit.measurements == measured_in_xyz(blueprint.circuit).measurements:
            self.description += ", measured in X, Y and Z on every wire so that no input is lost"

    @classmethod
    def adapted(cls, blueprint: Blueprint) -> Blueprint:
        """New measurements are mapped linearly to as many as the circuit has, if that matters."""
        assert blueprint.circuit
        product, outputs = without_entanglement(blueprint.circuit), blueprint.circuit.output_count
        is_narrow = blueprint.head != "linear" or outputs < blueprint.outputs - 1
        is_changed = product.measurements != blueprint.circuit.measurements
        width = outputs if is_narrow and is_changed else None
        return blueprint.model_copy(update={"circuit": product, "circuit_width": width})


LEARNER = NoEntanglement
