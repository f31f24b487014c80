"""The entanglement of a trained circuit on test inputs, beside that of its starting weights."""

from collections.abc import Collection
from typing import Any

import numpy as np

from qstudy.circuits.gate_list import GateList
from qstudy.metrics.measuring import entanglement
from qstudy.metrics.states import FloatArray


def before_and_after(
    circuit: GateList,
    inputs: FloatArray,
    start: FloatArray,
    trained: FloatArray,
    taken: Collection[str],
    rows: int,
    seed: int,
) -> dict[str, dict[str, Any]]:
    """A record's sections, on the same random `rows` of inputs; `_start` marks the first set."""
    generator = np.random.default_rng(seed)
    sample = generator.permutation(inputs)[:rows, : circuit.input_count]
    before, after = (
        entanglement(circuit, sample, np.tile(weights, (len(sample), 1)), taken, generator).record(
            suffix
        )
        for weights, suffix in [(start, "_start"), (trained, "")]
    )
    return {section: before[section] | after[section] for section in after}
