"""`qstudy.QuantumKernel`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from qstudy.circuits.gate_list import GateList
from qstudy.config.base import nearest
from qstudy.config.conditions import Condition
from qstudy.config.validation import validated
from qstudy.core.limits import check_gram_size
from qstudy.errors import QStudyError
from qstudy.layer.known_circuits import known_gate_list
from qstudy.models.circuit_layers import circuit_start
from qstudy.models.kernels.kernel import KERNELS, Kernel, semidefinite
from qstudy.tasks.task import Array


class QuantumKernel(BaseEstimator):
    """The kernel of a circuit: a function from rows of angles to their Gram matrix, in float64.

    It serves as `SVC(kernel=...)`, where a search can tune `kernel__bandwidth` and the others.

    Args:
        circuit: A built-in circuit's name, a function `build(qubits, layers)`, or a Qiskit
            circuit. Its measurements play no part.
        qubits: The circuit's width.
        layers: Its depth. For `iqp` and `zz_feature_map`, the repeats.
        kind: `fidelity` is |<psi(x)|psi(y)>|^2 or, under noise, Tr(rho(x) rho(y)). `projected` is
            exp(-gamma |phi(x) - phi(y)|^2 / (d v)), where phi holds <X>, <Y> and <Z> of every
            wire, d is the number of features, and v is the variance of all entries of phi(Y).
            scikit-learn passes the training rows as Y, both to fit and to predict.
        bandwidth: Multiplies the inputs.
        gamma: Of the projected kernel.
        weights: The circuit's weights, flat. By default they are drawn from N(0, 1).
        condition: Noise and shots, with the keys of an entry under `conditions`. Under shots, the
            fidelity matrix of rows with themselves is made positive semi-definite.
        random_state: Seeds the weights and the shots.

    Example:
        >>> kernel = QuantumKernel("iqp", qubits=3)
        >>> kernel([[0.3, -0.7, 1.1]], [[0.5, 0.2, -0.4]]).round(6)
        array([[0.359552]])
        >>> from sklearn.svm import SVC
        >>> X, y = [[0.1, 0.2, 0], [0.2, 0, 0.1], [1.4, 1.2, 1], [1.1, 1.3, 1.5]], [0, 0, 1, 1]
        >>> SVC(kernel=kernel).fit(X, y).predict([[0, 0.1, 0.1], [1.2, 1.2, 1.2]]).tolist()
        [0, 1]
    """

    def __init__(
        self,
        circuit: Any,
        qubits: int,
        layers: int = 1,
        kind: str = "fidelity",
        *,
        bandwidth: float = 1,
        gamma: float = 1,
        weights: ArrayLike | None = None,
        condition: Mapping[str, Any] | None = None,
        random_state: int = 0,
    ) -> None:
        self.circuit, self.qubits, self.layers, self.kind = circuit, qubits, layers, kind
        self.bandwidth, self.gamma, self.weights = bandwidth, gamma, weights
        self.condition, self.random_state = condition, random_state

    def __call__(self, X: ArrayLike, Y: ArrayLike | None = None) -> Array:
        """The Gram matrix, of shape (rows of X, rows of Y).

        Args:
            X: Angles, of shape (rows, features). A single row needs no first axis.
            Y: Likewise; by default, X.
        """
        x = _rows(X, "X")
        y = x if Y is None else _rows(Y, "Y")
        if x.shape[1] != y.shape[1]:
            raise QStudyError(f"X has {x.shape[1]} columns, and Y has {y.shape[1]}")
        check_gram_size(len(x), len(y))
        for name in ("bandwidth", "gamma"):
            if not 0 < (value := getattr(self, name)) < np.inf:
                raise QStudyError(f"{name}: expected a number above 0, got {value}")
        circuit, kernel = self._traced(x.shape[1])
        if not (len(x) and len(y)):
            return np.empty((len(x), len(y)))
        weights, is_square = self._weights(circuit), np.array_equal(x, y)
        # Y comes first, so that its points get the same shots when fitting and when predicting.
        generator = np.random.default_rng(self.random_state)
        right = kernel.points(self.bandwidth * y, weights, generator)
        if is_square:
            compared = kernel.compare(right, None, weights, generator)
        else:
            left = kernel.points(self.bandwidth * x, weights, generator)
            compared = kernel.compare(left, right, weights, generator.spawn(1)[0])
        gram = kernel.gram(compared, self.gamma / kernel.spread(right))
        return semidefinite(gram) if is_square and kernel.is_sampled else gram

    def __getstate__(self) -> dict[str, Any]:
        """A simulator cannot be pickled, and is made again."""
        return {key: own for key, own in super().__getstate__().items() if key != "_made"}

    def _traced(self, features: int) -> tuple[GateList, Kernel]:
        if self.kind not in KERNELS:
            raise QStudyError(f"unknown kind {self.kind!r}; {nearest(self.kind, KERNELS)}")
        for name in ("qubits", "layers"):
            if not isinstance(value := getattr(self, name), int | np.integer) or value < 1:
                raise QStudyError(f"{name}: expected a whole number from 1, got {value!r}")
        condition = validated(Condition, self.condition or {})
        circuit = known_gate_list(self.circuit, int(self.qubits), int(self.layers), features)
        if circuit.input_count != features:
            raise QStudyError(
                f"the circuit takes {circuit.input_count} features, and X has {features} columns"
            )
        key = circuit, self.kind, condition
        if not hasattr(self, "_made") or self._made[0] != key:
            self._made: tuple[object, Kernel] = key, KERNELS[self.kind](circuit, condition)
        return circuit, self._made[1]

    def _weights(self, circuit: GateList) -> Array:
        if self.weights is None:
            with torch.random.fork_rng([]):
                torch.manual_seed(self.random_state)
                return circuit_start(circuit, "normal", {}).numpy()
        if len(weights := np.asarray(self.weights, float).ravel()) != circuit.weight_count:
            raise QStudyError(f"expected {circuit.weight_count} weights, got {len(weights)}")
        return weights


def _rows(given: ArrayLike, name: str) -> Array:
    rows = np.atleast_2d(np.asarray(given, float))
    if rows.ndim != 2:
        raise QStudyError(f"expected {name} to have the shape (rows, features), got {rows.shape}")
    if not np.isfinite(rows).all():
        raise QStudyError(f"{name} holds NaN or infinity")
    return rows
