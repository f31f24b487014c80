"""The circuits of Sim et al., against their expressibility as qml-essentials' tests list it."""

import pytest
from qstudy.circuits.loading import gate_list_of
from qstudy.config.circuits import BUILTIN_CIRCUITS
from qstudy.config.metrics import METRICS
from qstudy.metrics.measuring import measure

# At four qubits: the weights of a layer, and the KL divergence with one layer and with three.
PUBLISHED = {
    1: (8, 0.2999, 0.2079),
    2: (8, 0.2860, 0.0084),
    3: (11, 0.2396, 0.0403),
    4: (11, 0.1343, 0.0107),
    5: (28, 0.0602, 0.0030),
    6: (28, 0.0043, 0.0039),
    7: (19, 0.0977, 0.0162),
    8: (19, 0.0858, 0.0122),
    9: (4, 0.6773, 0.0322),
    10: (8, 0.2286, 0.1297),
    11: (12, 0.1312, 0.0038),
    12: (12, 0.1984, 0.0089),
    13: (16, 0.0516, 0.0049),
    14: (16, 0.0144, 0.0035),
    15: (8, 0.1892, 0.1152),
    16: (11, 0.2602, 0.0375),
    17: (11, 0.1359, 0.0180),
    18: (12, 0.2340, 0.0221),
    19: (12, 0.0809, 0.0040),
}


@pytest.mark.parametrize("number", PUBLISHED)
def test_expressibility(number):
    weights, *divergences = PUBLISHED[number]
    skip = [name for name in METRICS if name != "expressibility"]
    for layers, expected in zip((1, 3), divergences, strict=True):
        circuit = gate_list_of(BUILTIN_CIRCUITS[f"sim_{number}"], 4, layers)
        assert layers > 1 or circuit.weight_count == weights
        found = measure(circuit, skip=skip, input_range=(0, 0), pairs=50_000).estimates
        # The published values are single runs of 5,000 pairs.
        assert found["expressibility_kl_sim"].value == pytest.approx(
            expected, abs=0.01 + expected / 10
        )


@pytest.mark.parametrize("qubits", [1, 2, 5])
def test_other_widths(qubits):
    for number in (6, 10, 11, 14):
        circuit = gate_list_of(BUILTIN_CIRCUITS[f"sim_{number}"], qubits, 1)
        assert circuit.wire_count == circuit.output_count == qubits
