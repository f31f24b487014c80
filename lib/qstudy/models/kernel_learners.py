"""A support vector machine on a circuit's kernel, and its control without entanglement."""

import torch

from qstudy.circuits.editing import measured_in_xyz
from qstudy.models.blueprint import Blueprint, Setup
from qstudy.models.circuit_layers import check_inputs, circuit_start
from qstudy.models.kernels.kernel import KERNELS, WireFidelity
from qstudy.models.kernels.learner import KernelLearner
from qstudy.models.networks.no_entanglement import without_entanglement
from qstudy.tasks.task import Array

_DESCRIPTIONS = {
    "fidelity": "a support vector machine on the fidelity of a circuit's states",
    "projected": "a support vector machine on the RBF kernel of X, Y and Z on a circuit's wires",
}


class QuantumKernelLearner(KernelLearner):
    label = ""

    def __init__(self, blueprint: Blueprint, setup: Setup) -> None:
        super().__init__(blueprint, setup)
        circuit, name = blueprint.circuit, str(blueprint.own)
        assert circuit
        check_inputs(circuit, blueprint.width)
        kind, self.description = KERNELS[name], _DESCRIPTIONS[name]
        if circuit.weight_count:
            self.description += ", with the circuit's weights fixed at their start"
        if blueprint.kind == "kernel_no_entanglement":
            self.description = "the same kernel of the circuit without its two-wire gates"
            if name == "fidelity" and circuit.preparation.wires:
                kind = WireFidelity
        self.kernel = kind(circuit, setup.condition)

    @classmethod
    def adapted(cls, blueprint: Blueprint) -> Blueprint:
        assert blueprint.circuit
        circuit = measured_in_xyz(blueprint.circuit)
        if blueprint.kind == "kernel_no_entanglement":
            circuit = without_entanglement(circuit)
        return blueprint.model_copy(update={"circuit": circuit})

    def circuit_weights(self, seed: int) -> Array:
        """Those that the same circuit would start training from."""
        assert self.blueprint.circuit
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            start = self.setup.training["circuit_start"]
            return circuit_start(self.blueprint.circuit, start, self.setup.starts).numpy()


LEARNER = QuantumKernelLearner
