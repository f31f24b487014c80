"""What can affect what: light cones, effective volume (Kechedzhi et al. 2024) and groups."""

from typing import NamedTuple

from qstudy.circuits.gate_list import Gate, GateList, Measurement
from qstudy.circuits.gates import DIAGONAL


class LightCone(NamedTuple):
    gates: list[Gate]  # last first
    wires: set[int]


def light_cone(circuit: GateList, measurement: Measurement) -> LightCone:
    """The gates that can affect a measurement, and the wires it then covers."""
    wires, gates = set(measurement.wires), []
    # Where the observable, taken back this far, may fail to commute with Z.
    off_diagonal = set(measurement.wires if measurement.kind == "state" else ())
    for _, word, on in measurement.terms:
        off_diagonal |= {wire for letter, wire in zip(word, on, strict=True) if letter != "Z"}
    for gate in reversed(circuit.gates):
        is_diagonal = gate.name in DIAGONAL
        if gate.name != "GPHASE" and (off_diagonal if is_diagonal else wires) & {*gate.wires}:
            gates.append(gate)
            wires.update(gate.wires)
            off_diagonal.update(() if is_diagonal else gate.wires)
    return LightCone(gates, wires)


def effective_volume(circuit: GateList) -> list[int]:
    """For each measurement, the two-qubit gates in its light cone: an upper bound on V.

    A device with error e per two-qubit gate keeps about exp(-e V) of the signal.
    """
    cones = (light_cone(circuit, measurement) for measurement in circuit.measurements)
    return [sum(len(gate.wires) == 2 for gate in cone.gates) for cone in cones]


def separate_groups(circuit: GateList) -> list[list[int]]:
    """Sets of wires that no gate joins to each other."""
    group_of = list(range(circuit.wire_count))
    for wires in {circuit.preparation.wires, *(gate.wires for gate in circuit.gates)}:
        joined = {group_of[wire] for wire in wires}
        group_of = [min(joined) if group in joined else group for group in group_of]
    return [[w for w, of in enumerate(group_of) if of == group] for group in sorted({*group_of})]
