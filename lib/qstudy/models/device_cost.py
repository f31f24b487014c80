"""What training a circuit would ask of a device."""

from qstudy.circuits.channels import without_channels
from qstudy.circuits.editing import prepared_by_gates
from qstudy.circuits.gate_list import GateList
from qstudy.circuits.readout import plan_readout
from qstudy.config.training import CircuitOptimiser
from qstudy.simulator.shots.shift_rules import shifts_of


def circuits_per_row(
    circuit: GateList, optimiser: CircuitOptimiser | None, for_inputs: bool = False
) -> int:
    """That a device would run for one row: to predict it or, with an optimiser, to train on it."""
    bases = len(plan_readout(circuit).bases)
    if optimiser is None:
        return bases
    if optimiser == "spsa":
        return 3 * bases
    shifts = shifts_of(prepared_by_gates(without_channels(circuit)), for_inputs)
    # At the least, one circuit for each distinct entry of the metric.
    entries = circuit.weight_count * (circuit.weight_count + 1) // 2 if optimiser == "qng" else 0
    return bases * (1 + len(shifts)) + entries
