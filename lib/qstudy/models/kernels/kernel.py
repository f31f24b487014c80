"""The kernels. Each turns rows into points, compares those, and makes a Gram matrix of the result.

The first two steps hold all the simulation, and serve every value of gamma and of C.
"""

import numpy as np
from scipy.linalg import eigh
from sklearn.metrics.pairwise import euclidean_distances

from qstudy.circuits.editing import measured_in_xyz
from qstudy.circuits.gate_list import GateList
from qstudy.config.conditions import Condition
from qstudy.errors import QStudyError
from qstudy.models.kernels.fidelity import groups_of, overlaps
from qstudy.simulator.conditions import simulator_for
from qstudy.tasks.task import Array

Generator = np.random.Generator
_NO_VARIANCE = 1e-24  # round-off


class Kernel:
    """The RBF kernel exp(-gamma |x - y|^2 / (inputs x variance)) of the rows themselves."""

    is_sampled = False  # whether entries are drawn, so that a Gram matrix may be indefinite

    def __init__(self, inputs: int) -> None:
        self.inputs = inputs

    def points(self, rows: Array, weights: Array, generator: Generator) -> Array:
        return rows

    def compare(self, x: Array, y: Array | None, weights: Array, generator: Generator) -> Array:
        """Each point of `x` with each of `y` or, without that, of `x`."""
        centre = (x if y is None else y).mean(0)  # the expansion of |x - y|^2 then loses less
        return euclidean_distances(x - centre, None if y is None else y - centre, squared=True)

    def spread(self, train: Array) -> float:
        """What gamma is divided by, from the training rows' points."""
        variance = float(train.var())
        return self.inputs * variance if variance > _NO_VARIANCE else 1

    def gram(self, compared: Array, gamma: float) -> Array:
        """Overwrites `compared`."""
        compared *= -gamma
        return np.exp(compared, out=compared)


class Projected(Kernel):
    """The RBF kernel of <X>, <Y> and <Z> on every wire (Huang et al. 2021)."""

    def __init__(self, circuit: GateList, condition: Condition) -> None:
        super().__init__(circuit.input_count)
        self._runner = simulator_for(measured_in_xyz(circuit), condition)

    def points(self, rows: Array, weights: Array, generator: Generator) -> Array:
        return _finite(self._runner.forward(rows, weights, False, generator).outputs)


class Fidelity(Kernel):
    """The overlap of two rows' states (Havlíček et al. 2019)."""

    def __init__(self, circuit: GateList, condition: Condition) -> None:
        super().__init__(circuit.input_count)
        self._circuit, self._condition, self.is_sampled = circuit, condition, bool(condition.shots)
        self._groups = groups_of(circuit, condition)

    def compare(self, x: Array, y: Array | None, weights: Array, generator: Generator) -> Array:
        gram = _finite(self._overlaps(x, y, weights))
        if shots := self._condition.shots:
            for row, values in enumerate(gram):
                start = row if y is None else 0  # each pair is measured once
                values[start:] = generator.binomial(shots, values[start:].clip(0, 1)) / shots
                if y is None:
                    gram[start:, row] = values[start:]
        return gram

    def gram(self, compared: Array, gamma: float) -> Array:
        return compared

    def _overlaps(self, x: Array, y: Array | None, weights: Array) -> Array:
        return overlaps(self._groups, weights, x, y)


class WireFidelity(Fidelity):
    """The product of the overlaps of each wire's own state, which no entanglement can change."""

    def __init__(self, circuit: GateList, condition: Condition) -> None:
        super().__init__(circuit, condition)
        of_states = condition.model_copy(update={"shots": None, "readout": 0})
        self._runner = simulator_for(measured_in_xyz(circuit), of_states)

    def _overlaps(self, x: Array, y: Array | None, weights: Array) -> Array:
        left = self._runner.forward(x, weights, False).outputs
        right = left if y is None else self._runner.forward(y, weights, False).outputs
        gram = np.ones((len(left), len(right)))
        for start in range(0, left.shape[1], 3):
            gram *= (1 + left[:, start : start + 3] @ right[:, start : start + 3].T) / 2
        return gram


KERNELS = {"fidelity": Fidelity, "projected": Projected}


def semidefinite(gram: Array) -> Array:
    """The nearest positive semi-definite matrix, which has no negative eigenvalues."""
    values, vectors = eigh(gram, overwrite_a=True)
    vectors *= np.sqrt(values.clip(0))
    return vectors @ vectors.T


def _finite(values: Array) -> Array:
    if not np.isfinite(values.sum()):
        raise QStudyError(
            "the kernel is not finite. Look for arithmetic in the circuit that fails for some "
            "inputs, such as arcsin(x) past 1"
        )
    return values
