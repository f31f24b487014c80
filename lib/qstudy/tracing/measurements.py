"""Rewrites PennyLane's measurements as expectations of Pauli sums and probabilities of wires."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
import pennylane as qml

from qstudy.circuits.gate_list import Measurement, PauliTerm
from qstudy.errors import TraceError
from qstudy.tracing.symbolic import constant_array

MOST_SQUARED_TERMS = 256
MOST_PROJECTED_WIRES = 5
# A matrix has up to 4^wires Pauli terms, and a diagonal one 2^wires.
MOST_MATRIX_WIRES, MOST_DIAGONAL_WIRES = 10, 12


@dataclass
class Readout:
    """What a gate list measures, so as to give what the function returned.

    A variance is <O^2> - <O>^2. Its column holds <O>, and <O^2> follows the returned columns.
    """

    numbers: Mapping[Hashable, int]  # of the wires' labels
    shown: int  # how many wires a measurement that names none covers
    rotations: list[Any] = field(default_factory=list)  # closing operations that change the basis
    measurements: list[Measurement] = field(default_factory=list)
    squares: list[Measurement] = field(default_factory=list)
    variance_columns: list[int] = field(default_factory=list)
    widths: list[int] = field(default_factory=list)  # the columns of each returned measurement

    def add(self, measurement: Any, returned: Sequence[Any]) -> None:
        """Add one of the `returned` measurements."""
        kind, wires = type(measurement), self._numbered(measurement.wires)
        if kind is qml.measurements.ExpectationMP:
            parts = [self._expectation(_pauli_sum(measurement), wires)]
        elif kind is qml.measurements.VarianceMP:
            sentence = _pauli_sum(measurement)
            if len(sentence) > MOST_SQUARED_TERMS:
                raise TraceError(f"it takes the variance of over {MOST_SQUARED_TERMS} Pauli terms")
            square = sentence @ sentence
            square.simplify(tol=0)
            self.variance_columns.append(sum(self.widths))
            self.squares.append(self._expectation(square, wires, is_checked=False))
            parts = [self._expectation(sentence, wires)]
        elif kind is qml.measurements.ProbabilityMP and measurement.obs is None:
            parts = [Measurement("probs", wires or tuple(range(self.shown)))]
        elif kind is qml.measurements.ProbabilityMP:
            parts = self._eigenstate_probabilities(measurement, returned)
        elif kind is qml.measurements.StateMP:
            parts = [Measurement("state", tuple(range(len(self.numbers))))]
        else:
            raise TraceError(f"it returns {measurement}; expected qml.expval, qml.var or qml.probs")
        self.measurements += parts
        self.widths.append(sum(part.columns for part in parts))

    def _numbered(self, wires: Any) -> tuple[int, ...]:
        return tuple(self.numbers[wire] for wire in wires)

    def _expectation(
        self, sentence: Any, wires: tuple[int, ...], is_checked: bool = True
    ) -> Measurement:
        terms = []
        for word, coefficient in sentence.items():
            value = complex(constant_array(coefficient))
            if is_checked and abs(value.imag) > 1e-12:
                raise TraceError("its observable is not Hermitian")
            terms.append(PauliTerm(value.real, "".join(word.values()), self._numbered(word)))
        return Measurement("expval", wires, tuple(terms))

    def _eigenstate_probabilities(
        self, measurement: Any, returned: Sequence[Any]
    ) -> list[Measurement]:
        _require_constant(measurement.obs)
        labels, gates = measurement.wires, measurement.obs.diagonalizing_gates()
        wires, turned = self._numbered(labels), {wire for gate in gates for wire in gate.wires}
        sharing = [own for own in returned if turned.intersection(own.wires or self.numbers)]
        if len(sharing) <= 1 and all(len(gate.wires) == 1 for gate in gates):
            self.rotations += gates
            return [Measurement("probs", wires)]
        # Closing gates would disturb the other measurements, so each outcome is a projector.
        if len(labels) > MOST_PROJECTED_WIRES:
            raise TraceError(
                f"it takes probabilities of an observable on over {MOST_PROJECTED_WIRES} wires, "
                "which is no product or shares wires with another measurement"
            )
        basis = qml.matrix(qml.tape.QuantumScript(gates), wire_order=labels)
        return [
            self._expectation(_decompose(np.outer(row.conj(), row), labels), wires)
            for row in constant_array(basis)
        ]


def _require_constant(observable: Any) -> None:
    for parameter in observable.data:
        constant_array(parameter)


def _pauli_sum(measurement: Any) -> Any:
    observable = measurement.obs
    if observable is None:  # a function of mid-circuit outcomes
        return _of_diagonal(measurement.eigvals(), measurement.wires)
    _require_constant(observable)
    if observable.pauli_rep:
        return observable.pauli_rep
    wires = observable.wires
    _require_narrow(wires, MOST_DIAGONAL_WIRES)
    if isinstance(observable, qml.Projector) and len(observable.data[0]) == len(wires):
        return _of_diagonal(observable.eigvals(), wires)
    return _decompose(qml.matrix(observable), wires)


def _require_narrow(wires: Any, most: int) -> None:
    if len(wires) > most:
        raise TraceError(
            f"it measures a matrix on {len(wires)} wires, where the limit is {MOST_MATRIX_WIRES}, "
            f"or {MOST_DIAGONAL_WIRES} if diagonal; use Pauli words or qml.probs"
        )


def _decompose(matrix: Any, wires: Any) -> Any:
    matrix = constant_array(matrix)
    if np.count_nonzero(matrix) == np.count_nonzero(matrix.diagonal()):
        return _of_diagonal(matrix.diagonal(), wires)
    _require_narrow(wires, MOST_MATRIX_WIRES)
    return qml.pauli_decompose(matrix, wire_order=wires, pauli=True)


def _of_diagonal(diagonal: Any, wires: Any) -> Any:
    """A Fourier transform over axes of length two gives the coefficient of each word of Zs."""
    entries = constant_array(diagonal).astype(complex).reshape((2,) * len(wires))
    coefficients, round_off = np.fft.fftn(entries, norm="forward"), 1e-15 * abs(entries).max()
    return qml.pauli.PauliSentence(
        {
            qml.pauli.PauliWord(dict.fromkeys(compress(wires, bits), "Z")): coefficient
            for bits, coefficient in np.ndenumerate(coefficients)
            if abs(coefficient) > round_off or not any(bits)
        }
    )
