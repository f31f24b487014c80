"""A gate list with the channels of a condition."""

from dataclasses import replace

import numpy as np

from qstudy.circuits import channels
from qstudy.circuits.editing import Editor, prepared_by_gates
from qstudy.circuits.gate_list import Gate, GateList
from qstudy.circuits.gates import Matrix
from qstudy.config.conditions import CHANNEL_KEYS, Condition, ReadoutError


def under(circuit: GateList, condition: Condition, is_measured: bool = True) -> GateList:
    """The circuit with the condition's errors. Those of read-out come last, if it is measured."""
    if condition.device:
        from qstudy.simulator.noise.devices import OnDevice  # only a device needs Qiskit

        on_device = OnDevice(circuit, condition.device)
        noisy, maps = on_device.with_gate_noise(), on_device.readout_maps()
    else:
        noisy, maps, error = _with_gate_noise(circuit, condition), [], condition.readout_error
        if error != ReadoutError():
            maps = [
                channels.misreading(error.one_given_zero, error.zero_given_one)
            ] * circuit.wire_count
    if not (maps and is_measured):
        return noisy
    editor = Editor(noisy)
    closing = [editor.channel(matrix, (wire,)) for wire, matrix in enumerate(maps)]
    return replace(noisy, nodes=tuple(editor.nodes), gates=(*noisy.gates, *closing))


def _with_gate_noise(circuit: GateList, condition: Condition) -> GateList:
    """Channels follow each two-wire gate on both its wires, and each run of one-wire gates, which
    a device plays as one gate. Amplitudes are prepared by gates, as a device would have to."""
    after_one, after_two = (_channel(condition, kind) for kind in ("one_qubit", "two_qubit"))
    if after_one is None and after_two is None:
        return circuit
    circuit = prepared_by_gates(circuit)
    editor, gates, in_a_run = Editor(circuit), list[Gate](), set[int]()

    def add(matrix: Matrix | None, wires: list[int]) -> None:
        if matrix is not None:
            gates.extend(editor.channel(matrix, (wire,)) for wire in wires)

    for gate in circuit.gates:
        if gate.name in (channels.CHANNEL, "GPHASE"):
            gates.append(gate)
        elif len(gate.wires) == 1:
            gates.append(gate)
            in_a_run.update(gate.wires)
        else:
            add(after_one, [wire for wire in gate.wires if wire in in_a_run])
            in_a_run.difference_update(gate.wires)
            gates.append(gate)
            add(after_two, list(gate.wires))
    add(after_one, sorted(in_a_run))
    return replace(circuit, nodes=tuple(editor.nodes), gates=tuple(gates))


def _channel(condition: Condition, gate_kind: str) -> Matrix | None:
    """The condition's channels after one kind of gate, in the order of their keys."""
    strengths = {key: getattr(condition.strengths(key), gate_kind) for key in CHANNEL_KEYS}
    if not any(strengths.values()):
        return None
    matrix = np.eye(4)
    for key, strength in strengths.items():
        matrix = getattr(channels, key)(strength) @ matrix
    return matrix
