"""Parameter shifts: the circuits from which a device gets a gradient."""

import math
from dataclasses import replace
from typing import NamedTuple

from qstudy.circuits.channels import CHANNEL
from qstudy.circuits.editing import Editor
from qstudy.circuits.gate_list import GateList, Node
from qstudy.errors import QStudyError

# Pairs of a shift and its factor. The derivative is the sum of factor times shifted output.
_TWO_TERMS = (math.pi / 2, 0.5), (-math.pi / 2, -0.5)
_NEAR, _FAR = ((math.sqrt(2) + sign) / (4 * math.sqrt(2)) for sign in (1, -1))
# A controlled rotation's generator has three eigenvalues (Anselmetti et al. 2021).
_FOUR_TERMS = (
    *((math.pi / 2, _NEAR), (-math.pi / 2, -_NEAR)),
    *((3 * math.pi / 2, -_FAR), (-3 * math.pi / 2, _FAR)),
)


class Shift(NamedTuple):
    gate: int
    angle: float
    factor: float


def shifts_of(circuit: GateList, for_inputs: bool) -> list[Shift]:
    """For each gate whose angle is differentiated, if a path leads from it to a measurement."""
    varies = circuit.depends_on("weight", "input") if for_inputs else circuit.depends_on("weight")
    reaching = {wire for measurement in circuit.measurements for wire in measurement.wires}
    shifts = []
    for number, (name, wires, angle) in reversed(list(enumerate(circuit.gates))):
        if reaching.isdisjoint(wires) or name == "GPHASE":
            continue
        reaching.update(wires)
        if angle is not None and varies[angle]:
            if name == CHANNEL:
                raise QStudyError("shots give no gradient for the strength of a channel")
            rule = _FOUR_TERMS if name.startswith("CR") else _TWO_TERMS
            shifts += [Shift(number, *term) for term in rule]
    return shifts


def with_offsets(circuit: GateList, gates: list[int]) -> GateList:
    """With one more input for each of these gates, which is added to its angle."""
    editor, changed = Editor(circuit), list(circuit.gates)
    for column, number in enumerate(gates, circuit.input_count):
        angle = changed[number].angle
        assert angle is not None
        total = editor.apply("add", angle, editor.add(Node("input", value=column)))
        changed[number] = changed[number]._replace(angle=total)
    return replace(
        circuit,
        input_count=circuit.input_count + len(gates),
        nodes=tuple(editor.nodes),
        gates=tuple(changed),
    )
