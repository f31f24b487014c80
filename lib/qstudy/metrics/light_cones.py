"""What can affect what: light cones, effective volume (Kechedzhi et al. 2024) and groups."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qstudy.circuits.cones import in_z_alone, measured_axes, seen_gates
from qstudy.circuits.gate_list import GateList, Measurement, Preparation
from qstudy.circuits.gates import DIAGONAL


def light_cones(circuit: GateList) -> NDArray[Any]:
    """Flags of shape (measurements, gates). Only diagonal gates count as commuting, since a
    device's errors need not commute as other gates do."""
    gates = [
        [(wire, "Z" if name in DIAGONAL else "") for wire in wires if name != "GPHASE"]
        for name, wires, _ in circuit.gates
    ]
    return seen_gates(gates, [in_z_alone(measured_axes(own)) for own in circuit.measurements])


def effective_volume(circuit: GateList) -> list[int]:
    """For each measurement, the two-qubit gates in its light cone: an upper bound on V.

    A device with error e per two-qubit gate keeps about exp(-e V) of the signal.

    Args:
        circuit: A gate list.

    Example:
        >>> from qstudy.circuits.builtin.sim import sim
        >>> from qstudy.circuits.loading import checked_trace
        >>> effective_volume(checked_trace(*sim(3, 1, 2), 3))  # a ladder of CNOTs
        [2, 2, 1]
    """
    is_pair = np.array([len(gate.wires) == 2 for gate in circuit.gates], bool)
    return (light_cones(circuit) & is_pair).sum(axis=1).tolist()


def separate_groups(circuit: GateList) -> list[list[int]]:
    """Sets of wires that no gate joins to each other."""
    group_of = list(range(circuit.wire_count))
    for wires in {circuit.preparation.wires, *(gate.wires for gate in circuit.gates)}:
        joined = {group_of[wire] for wire in wires}
        group_of = [min(joined) if group in joined else group for group in group_of]
    return [[w for w, of in enumerate(group_of) if of == group] for group in sorted({*group_of})]


def factor_circuits(circuit: GateList) -> list[GateList]:
    """For each separate group of wires, a circuit that returns its state. The whole circuit's state
    is their product."""
    factors = []
    for wires in separate_groups(circuit):
        is_prepared = not set(wires).isdisjoint(circuit.preparation.wires)
        factor = replace(
            circuit,
            preparation=circuit.preparation if is_prepared else Preparation(),
            gates=tuple(gate for gate in circuit.gates if gate.wires[0] in wires),
            measurements=(Measurement("state", tuple(wires)),),
        )
        factors.append(factor)
    return factors
