"""The tensor network behind some of a circuit's outputs.

A leg is a wire between two gates. It has only the Paulis that can matter there: those that the
initial state can reach and that the observables can see. A leg left with the identity alone is
dropped, and so is a gate with no leg going out. That is the light cone, which noise does not widen.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from qstudy.circuits.channels import LETTERS, pauli_words
from qstudy.circuits.gate_list import GateList, PauliTerm
from qstudy.circuits.gates import Matrix
from qstudy.simulator.noise.transfers import ONE, VALUE, Source, Transfer, transfers_of

ON_INPUTS, ON_WEIGHTS = 1, 2
# Sets of Paulis are bit masks, and always hold the identity.
IDENTITY, I_AND_Z, ALL = 0b0001, 0b1001, 0b1111
_TO_PROBABILITIES = np.array([[0.5, 0, 0, 0.5], [0.5, 0, 0, -0.5]])


class Leg(NamedTuple):
    number: int
    size: int
    paulis: int = 0


@dataclass(eq=False, slots=True)
class Tensor:
    """Constant `values`, coefficients from `sources`, or the contraction of two `operands`."""

    legs: frozenset[Leg]
    size: int
    incoming: frozenset[Leg] = frozenset()  # the legs that come from earlier gates
    depends: int = 0  # ON_INPUTS and ON_WEIGHTS
    axes: tuple[Leg, ...] = ()  # of the values or coefficients
    values: Matrix | None = None
    sources: tuple[Source, ...] = ()
    operands: tuple[Tensor, ...] = ()


class Network(NamedTuple):
    """Its contraction is added to the outputs. An entry's column is a sum over its legs."""

    tensors: list[Tensor]  # in the order of the gates
    first_column: int
    columns: dict[Leg, Sequence[int]]


def size_of(legs: Iterable[Leg]) -> int:
    return math.prod([leg.size for leg in legs])


@cache
def _letters(paulis: int) -> list[int]:
    return [letter for letter in range(4) if paulis >> letter & 1]


@cache
def _reached(pattern: bytes, given: tuple[int, ...], backward: bool) -> tuple[int, ...]:
    """The Paulis on each wire, on the other side of a matrix."""
    wires = len(given)
    matrix = np.frombuffer(pattern, bool).reshape(4**wires, -1)
    by_wire = (matrix if backward else matrix.T).reshape(*[4] * wires, -1)
    words = by_wire[np.ix_(*map(_letters, given))].reshape(-1, *[4] * wires).any(0)
    return tuple(IDENTITY | sum({1 << int(p) for p in letters}) for letters in np.nonzero(words))


def _constant(values: Matrix, axes: Sequence[Leg], incoming: Iterable[Leg] = ()) -> Tensor:
    kept = tuple(leg for leg in axes if leg.size > 1)
    legs = frozenset(kept)
    values = values.reshape([leg.size for leg in kept])
    return Tensor(legs, values.size, legs.intersection(incoming), axes=kept, values=values)


class Networks:
    """Makes a circuit's networks, which share whatever tensors they have in common."""

    def __init__(self, circuit: GateList) -> None:
        self._circuit, self._transfers = circuit, transfers_of(circuit)
        on_inputs, on_weights = circuit.depends_on("input"), circuit.depends_on("weight")
        self._depends = [
            (ON_INPUTS if a else 0) | (ON_WEIGHTS if b else 0)
            for a, b in zip(on_inputs, on_weights, strict=True)
        ]
        # Bond w is the start of wire w.
        self._last_bonds = list(range(circuit.wire_count))
        self._reachable = [
            ALL if wire in circuit.preparation.wires else I_AND_Z for wire in self._last_bonds
        ]
        self._bonds: list[tuple[list[int], list[int]]] = []
        for transfer in self._transfers:
            before = [self._last_bonds[wire] for wire in transfer.wires]
            given = tuple(self._reachable[bond] for bond in before)
            for wire, paulis in zip(
                transfer.wires, _reached(transfer.pattern, given, False), strict=True
            ):
                self._last_bonds[wire] = len(self._reachable)
                self._reachable.append(paulis)
            self._bonds.append((before, [self._last_bonds[wire] for wire in transfer.wires]))
        self._other_legs = 0
        self._gates: dict[tuple[int, tuple[Leg, ...]], Tensor] = {}
        self._origins: dict[Tensor, Transfer] = {}
        self._starts: dict[Leg, Tensor] = {}
        self._coefficients: dict[tuple[Source, ...], Tensor] = {}
        self._contractions: dict[frozenset[Tensor], Tensor] = {}

    def contract(self, a: Tensor, b: Tensor) -> Tensor:
        if (key := frozenset((a, b))) not in self._contractions:
            legs, size = a.legs ^ b.legs, a.size * b.size // size_of(a.legs & b.legs) ** 2
            incoming = (a.incoming | b.incoming) & legs
            self._contractions[key] = Tensor(
                legs, size, incoming, a.depends | b.depends, operands=(a, b)
            )
        return self._contractions[key]

    def of_word(self, column: int, term: PauliTerm) -> Network:
        letters = dict(zip(term.wires, map(LETTERS.index, term.word), strict=True))
        tensors, ends = self._cone({wire: 1 << letter for wire, letter in letters.items()})
        scale = term.coefficient
        for wire, leg in ends.items():
            tensors.append(
                _constant(scale * np.eye(4)[letters[wire], _letters(leg.paulis)], [leg], [leg])
            )
            scale = 1
        return Network(tensors or [_constant(np.array(scale), ())], column, {})

    def of_terms(self, terms: Sequence[tuple[int, PauliTerm]]) -> Network:
        """Terms with their columns, as one tensor with a leg for each wire and one for columns."""
        tensors, ends = self._cone(measured_paulis(term for _, term in terms))
        columns = {column: place for place, column in enumerate(sorted({c for c, _ in terms}))}
        observables = np.zeros([len(columns), *(leg.size for leg in ends.values())])
        for column, (coefficient, word, wires) in terms:
            letters = dict(zip(wires, map(LETTERS.index, word), strict=True))
            needed = [(letters.get(wire, 0), _letters(leg.paulis)) for wire, leg in ends.items()]
            if all(letter in held for letter, held in needed):
                place = columns[column], *(held.index(letter) for letter, held in needed)
                observables[place] += coefficient
        outputs = self._new_leg(len(columns))
        tensors.append(_constant(observables, [outputs, *ends.values()], ends.values()))
        return Network(tensors, 0, {outputs: list(columns)})

    def of_probabilities(self, column: int, wires: Sequence[int]) -> Network:
        tensors, ends = self._cone(dict.fromkeys(wires, I_AND_Z))
        columns: dict[Leg, Sequence[int]] = {}
        for place, leg in enumerate(reversed(ends.values())):
            bit = self._new_leg(2)
            tensors.append(_constant(_TO_PROBABILITIES[:, _letters(leg.paulis)], [bit, leg], [leg]))
            columns[bit] = [0, 1 << place]
        return Network(tensors, column, columns)

    def of_pauli_vector(self, wires: int) -> Network:
        tensors, ends = self._cone(dict.fromkeys(range(wires), ALL))
        columns: dict[Leg, Sequence[int]] = {
            leg: [letter * 4**place for letter in _letters(leg.paulis)]
            for place, leg in enumerate(reversed(ends.values()))
        }
        return Network(tensors or [_constant(np.array(1), ())], 0, columns)

    def causes(self, term: PauliTerm) -> set[object]:
        """What a term can see. Terms for which these have nothing in common are independent."""
        tensors, _ = self._cone(measured_paulis([term]))
        gates = {self._origins[tensor] for tensor in tensors if tensor in self._origins}
        prepared = ["preparation"] if any(tensor.sources for tensor in tensors) else []
        return {*gates, *term.wires, *prepared}

    def _new_leg(self, size: int) -> Leg:
        self._other_legs += 1
        return Leg(len(self._reachable) + self._other_legs, size)

    def _leg(self, bond: int, seen: int) -> Leg:
        paulis = IDENTITY | seen & self._reachable[bond]
        return Leg(bond, paulis.bit_count(), paulis)

    def _cone(self, measured: dict[int, int]) -> tuple[list[Tensor], dict[int, Leg]]:
        """The tensors that these Paulis on each wire can see, and the legs that end the wires."""
        ends = {wire: self._leg(self._last_bonds[wire], seen) for wire, seen in measured.items()}
        live = {leg.number: leg for leg in ends.values() if leg.size > 1}
        tensors = []
        for number in reversed(range(len(self._transfers))):
            before, after = self._bonds[number]
            if after[0] not in live and after[-1] not in live:
                continue
            outgoing = [live.pop(bond, Leg(bond, 1, IDENTITY)) for bond in after]
            given = tuple(leg.paulis for leg in outgoing)
            reached = _reached(self._transfers[number].pattern, given, True)
            incoming = list(map(self._leg, before, reached, strict=True))
            live |= {leg.number: leg for leg in incoming if leg.size > 1}
            if (key := (number, (*outgoing, *incoming))) not in self._gates:
                self._gates[key] = self._gate(self._transfers[number], outgoing, incoming)
                self._origins[self._gates[key]] = self._transfers[number]
            tensors.append(self._gates[key])
        prepared = [live.pop(w, Leg(w, 1, IDENTITY)) for w in self._circuit.preparation.wires]
        for leg in live.values():
            if leg not in self._starts:
                self._starts[leg] = _constant(np.ones(2), [leg])
            tensors.append(self._starts[leg])
        return [*self._preparation(prepared), *reversed(tensors)], ends

    def _gate(self, transfer: Transfer, outgoing: list[Leg], incoming: list[Leg]) -> Tensor:
        legs = [*outgoing, *incoming]
        parts = transfer.parts.reshape(-1, *[4] * len(legs))
        for axis, leg in enumerate(legs, 1):
            if leg.size < 4:
                parts = parts.take(_letters(leg.paulis), axis)
        if transfer.is_constant or np.abs(parts[1:]).max() == 0:
            return _constant(parts[0], legs, incoming)
        if transfer.sources not in self._coefficients:
            own = self._from_nodes(transfer.sources, [self._new_leg(len(parts))])
            self._coefficients[transfer.sources] = own
        coefficients = self._coefficients[transfer.sources]
        return self.contract(coefficients, _constant(parts, [*coefficients.axes, *legs], incoming))

    def _from_nodes(self, sources: tuple[Source, ...], axes: Sequence[Leg]) -> Tensor:
        depends = 0
        for source in sources:
            if source.kind != ONE:
                depends |= self._depends[source.node]
        return Tensor(
            frozenset(axes), size_of(axes), depends=depends, axes=tuple(axes), sources=sources
        )

    def _preparation(self, legs: list[Leg]) -> Iterator[Tensor]:
        """The amplitudes as a bra and as a ket, and on each wire the Paulis between them."""
        if all(leg.size == 1 for leg in legs):
            return
        sources = tuple(Source(VALUE, node) for node in self._circuit.preparation.amplitudes)
        bras, kets = ([self._new_leg(2) for _ in legs] for _ in range(2))
        yield self._from_nodes(sources, bras)
        yield self._from_nodes(sources, kets)
        # Y is imaginary, so each word's factor i^(number of Y) is carried as a complex number.
        phase = self._new_leg(2)
        yield _constant(np.array([1, 0]), [phase])
        for leg, bra, ket in zip(legs, bras, kets, strict=True):
            paulis, following = pauli_words(1)[_letters(leg.paulis)], self._new_leg(2)
            as_real = np.array([[paulis.real, -paulis.imag], [paulis.imag, paulis.real]])
            yield _constant(as_real, [following, phase, leg, bra, ket], [phase, bra, ket])
            phase = following
        yield _constant(np.array([1, 0]), [phase], [phase])


def measured_paulis(terms: Iterable[PauliTerm]) -> dict[int, int]:
    paulis: dict[int, int] = {}
    for _, word, wires in terms:
        for letter, wire in zip(word, wires, strict=True):
            paulis[wire] = paulis.get(wire, IDENTITY) | 1 << LETTERS.index(letter)
    return paulis
