"""A variational circuit."""

from qstudy.config.heads import check_head
from qstudy.models.circuit_layers import Circuit, CircuitAttention, check_inputs
from qstudy.models.layers import Linear
from qstudy.models.network_learner import NetworkLearner
from qstudy.training.network import Layer


class Variational(NetworkLearner):
    label, description = "", "a variational circuit"
    is_frozen = False

    def body(self, width: int) -> tuple[list[Layer], int]:
        blueprint, circuit = self.blueprint, self.blueprint.circuit
        assert circuit
        check_inputs(circuit, width)
        layers: list[Layer] = [Circuit(circuit, self.setup, blueprint.precision, self.is_frozen)]
        outputs = blueprint.circuit_width or circuit.output_count
        if blueprint.circuit_width:
            layers.append(Linear("readout", circuit.output_count, outputs))
        if blueprint.head != "attention":
            return layers, outputs
        check_head(blueprint.head, width, outputs, blueprint.outputs)
        return [CircuitAttention(layers, width)], width


LEARNER = Variational
