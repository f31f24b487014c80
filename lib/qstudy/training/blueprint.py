"""All that a model is but its weights: enough to build it for training, or again from its file."""

from dataclasses import replace

from qstudy.circuits.gate_list import GateList
from qstudy.config.base import Section
from qstudy.config.classify import FrontEnd
from qstudy.config.data_forms import Encoder
from qstudy.config.models import Model
from qstudy.config.training import Precision


class Blueprint(Section):
    model: Model
    classes: list[str]
    input_shape: tuple[int, ...]  # of one raw row; empty for a text
    has_pixels: bool = False
    columns: dict[str, list[str] | None] | None = None  # of a table, with their categories
    width: int  # the features that it takes
    circuit: GateList | None = None
    front_end: FrontEnd = "none"
    encoder: Encoder | None = None
    precision: Precision = "float32"


def without_entanglement(circuit: GateList) -> GateList:
    """The same weights and measurements, and no two-wire gate but SWAP."""
    gates = (gate for gate in circuit.gates if len(gate.wires) < 2 or gate.name == "SWAP")
    return replace(circuit, gates=tuple(gates))
