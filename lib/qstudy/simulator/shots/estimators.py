"""Draws a circuit's outputs as estimates from shots. Outputs in one basis share their shots."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate, combinations, product
from typing import Protocol

import numpy as np

from qstudy.circuits.gate_list import Gate, GateList, Measurement, PauliTerm
from qstudy.circuits.readout import Readout, fitting_bases, outputs_from, plan_readout
from qstudy.core.limits import MAX_SAMPLED_WIRES, MIN_NORMAL_SHOTS
from qstudy.errors import TooLargeError
from qstudy.simulator.noise.network import Networks
from qstudy.simulator.plan import Array
from qstudy.simulator.shots.counting import draw_shares, numbers_needed

# With several bases on this few wires, one run gives every Pauli word, and so every basis.
FEW_WIRES = 3
MAX_MATRIX_SIZE = 1 << 22
_TO_Z = {"X": ("H",), "Y": ("SX",), "Z": ()}

Simulate = Callable[[Array, Array], Array]
Simulators = Callable[[GateList], Simulate]


class Estimator(Protocol):
    numbers_per_row: int  # that it holds while it works

    def __call__(self, inputs: Array, weights: Array, generator: np.random.Generator) -> Array: ...


def estimator_for(circuit: GateList, shots: int, simulators: Simulators) -> Estimator:
    readout = plan_readout(circuit)
    is_normal_allowed = shots >= MIN_NORMAL_SHOTS and all(
        measurement.kind == "expval" for measurement in circuit.measurements
    )
    try:
        if len(readout.wires) > MAX_SAMPLED_WIRES:
            raise TooLargeError(
                f"the circuit measures {len(readout.wires)} wires; past {MAX_SAMPLED_WIRES}, only "
                f"expectations can be sampled, from {MIN_NORMAL_SHOTS} shots or more"
            )
        return _Counts(circuit, readout, shots, simulators)
    except TooLargeError:
        if not is_normal_allowed:
            raise
        return _Normal(circuit, readout, shots, simulators)


def _expectations(circuit: GateList, words: list[dict[int, str]]) -> GateList:
    terms = (PauliTerm(1, "".join(word.values()), tuple(word)) for word in words)
    return replace(circuit, measurements=tuple(Measurement("expval", t.wires, (t,)) for t in terms))


class _Counts:
    """Draws how often each outcome occurs."""

    def __init__(
        self, circuit: GateList, readout: Readout, shots: int, simulators: Simulators
    ) -> None:
        self._circuit, self._readout, self._shots = circuit, readout, shots
        self._outcomes = np.arange(1 << len(readout.wires))
        self.numbers_per_row = len(readout.bases) * numbers_needed(len(self._outcomes), shots)
        self._from_words: Array | None = None
        if len(readout.bases) > 1 and len(readout.wires) <= FEW_WIRES:
            self._simulators = [simulators(self._in_every_word())]
        else:
            self._simulators = [simulators(self._in_basis(basis)) for basis in readout.bases]
        self._to_outputs: Array | None = None
        if len(readout.bases) * len(self._outcomes) * circuit.output_count <= MAX_MATRIX_SIZE:
            bases = np.eye(len(readout.bases))[..., None, None]
            each = np.broadcast_to(self._outcomes[:, None], (len(bases), len(self._outcomes), 1))
            self._to_outputs = np.vstack([outputs_from(circuit, readout, each, b) for b in bases])

    def __call__(self, inputs: Array, weights: Array, generator: np.random.Generator) -> Array:
        found = np.hstack([simulate(inputs, weights) for simulate in self._simulators], dtype=float)
        if self._from_words is not None:
            found = found @ self._from_words
        shares = draw_shares(found.reshape(-1, len(self._outcomes)), self._shots, generator)
        if self._to_outputs is not None:
            return shares.reshape(found.shape) @ self._to_outputs
        shares = shares.reshape(len(inputs), -1, len(self._outcomes)).swapaxes(0, 1)
        outcomes = np.broadcast_to(self._outcomes, shares.shape)
        return outputs_from(self._circuit, self._readout, outcomes, shares)

    def _in_basis(self, basis: str) -> GateList:
        wires = self._readout.wires
        turns = [
            Gate(name, (w,)) for w, axis in zip(wires, basis, strict=True) for name in _TO_Z[axis]
        ]
        probabilities = Measurement("probs", tuple(reversed(wires)))
        return replace(
            self._circuit, gates=(*self._circuit.gates, *turns), measurements=(probabilities,)
        )

    def _in_every_word(self) -> GateList:
        wires, bases = self._readout
        words = list(product("IXYZ", repeat=len(wires)))
        signs = np.zeros((len(words), len(bases), len(self._outcomes)))
        for (row, word), (column, basis) in product(enumerate(words), enumerate(bases)):
            if all(letter in ("I", axis) for letter, axis in zip(word, basis, strict=True)):
                mask = sum(1 << bit for bit, letter in enumerate(word) if letter != "I")
                signs[row, column] = (-1.0) ** np.bitwise_count(self._outcomes & mask)
        self._from_words = signs.reshape(len(words), -1) / len(self._outcomes)
        on_wires = (zip(wires, word, strict=True) for word in words)
        return _expectations(self._circuit, [{w: p for w, p in on if p != "I"} for on in on_wires])


class _Normal:
    """For outcomes too many to list: draws each basis's terms from the normal distribution that has
    the exact mean and covariance of their estimates. Terms with separate cones are independent."""

    def __init__(
        self, circuit: GateList, readout: Readout, shots: int, simulators: Simulators
    ) -> None:
        self._shots, self._output_count = shots, circuit.output_count
        by_basis = defaultdict[int, list[tuple[int, float, PauliTerm]]](list)
        starts = accumulate((own.columns for own in circuit.measurements), initial=0)
        for column, measurement in zip(starts, circuit.measurements, strict=False):
            for term in measurement.terms:
                fitting = fitting_bases(readout, term)[1]
                for basis in fitting:
                    by_basis[basis].append((column, term.coefficient / len(fitting), term))
        networks, words = Networks(circuit), dict[frozenset[tuple[int, str]], int]()
        self._bases = []
        for terms in by_basis.values():
            letters = [frozenset(zip(t.wires, t.word, strict=True)) for *_, t in terms]
            cones = [networks.causes(term) for *_, term in terms]
            pairs = [(a, b) for a, b in combinations(range(len(terms)), 2) if cones[a] & cones[b]]
            to_outputs = np.zeros((len(terms), circuit.output_count))
            for row, (column, share, _) in enumerate(terms):
                to_outputs[row, column] = share
            singles = [words.setdefault(own, len(words)) for own in letters]
            products = [words.setdefault(letters[a] ^ letters[b], len(words)) for a, b in pairs]
            self._bases.append(
                (singles, np.array(pairs, int).reshape(-1, 2).T, products, to_outputs)
            )
        self.numbers_per_row = len(words) + max(len(own) for own in by_basis.values()) ** 2
        self._simulate = simulators(_expectations(circuit, [dict(sorted(own)) for own in words]))

    def __call__(self, inputs: Array, weights: Array, generator: np.random.Generator) -> Array:
        found = self._simulate(inputs, weights).astype(float)
        outputs = np.zeros((len(inputs), self._output_count))
        for singles, (a, b), products, to_outputs in self._bases:
            means, diagonal = found[:, singles], np.arange(len(singles))
            covariance = np.zeros((*means.shape, len(singles)))
            covariance[:, a, b] = covariance[:, b, a] = (
                found[:, products] - means[:, a] * means[:, b]
            )
            covariance[:, diagonal, diagonal] = 1 - means**2
            # It may be singular, which rules out Cholesky's method.
            variances, axes = np.linalg.eigh(np.nan_to_num(covariance))
            steps = generator.standard_normal(means.shape) * np.sqrt(
                variances.clip(0) / self._shots
            )
            outputs += (means + np.matvec(axes, steps)) @ to_outputs
        return outputs
