"""Which bases a circuit is measured in, and its outputs from the outcomes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qstudy.circuits.gate_list import GateList, Measurement, PauliTerm


class Readout(NamedTuple):
    wires: list[int]  # bit j of an outcome is wires[j]
    bases: list[str]  # each has an X, Y or Z for each of those wires


def terms_of(measurement: Measurement) -> tuple[PauliTerm, ...]:
    in_z = PauliTerm(1, "Z" * len(measurement.wires), measurement.wires)
    return measurement.terms if measurement.kind == "expval" else (in_z,)


def plan_readout(circuit: GateList) -> Readout:
    """Terms that agree on every wire that they share are measured together."""
    terms = [term for measurement in circuit.measurements for term in terms_of(measurement)]
    bases: list[dict[int, str]] = []
    for _, word, on in sorted(terms, key=lambda term: -len(term.word)):
        own = dict(zip(on, word, strict=True))
        fitting = (basis for basis in bases if all(basis.get(w, p) == p for w, p in own.items()))
        if (basis := next(fitting, None)) is None:
            bases.append(own)
        else:
            basis.update(own)
    wires = sorted({wire for basis in bases for wire in basis}) or [0]
    return Readout(wires, ["".join(basis.get(wire, "Z") for wire in wires) for basis in bases])


def fitting_bases(readout: Readout, term: PauliTerm) -> tuple[list[int], list[int]]:
    """The bits of a term's wires, and the bases that measure it."""
    bits = [readout.wires.index(wire) for wire in term.wires]
    words = ("".join(basis[bit] for bit in bits) for basis in readout.bases)
    return bits, [number for number, word in enumerate(words) if word == term.word]


def _bit(outcomes: NDArray[Any], bit: int) -> NDArray[Any]:
    """Past 32 bits, an outcome is bytes along a fourth axis."""
    word, place = (outcomes, bit) if outcomes.ndim == 3 else (outcomes[..., bit // 8], bit % 8)
    return (word >> place & 1).astype(np.int64)


def outputs_from(
    circuit: GateList, readout: Readout, outcomes: NDArray[Any], shares: Any = None
) -> NDArray[Any]:
    """(rows, outputs) from `outcomes` of shape (bases, rows, shots), each with its share of the
    probability; by default an equal one. A term is averaged over every basis that measures it."""
    shares = np.broadcast_to(
        1 / outcomes.shape[2] if shares is None else shares, outcomes.shape[:3]
    )
    columns = []
    for measurement in circuit.measurements:
        total: Any = np.zeros((outcomes.shape[1], measurement.columns))
        for term in terms_of(measurement):
            bits, fit = fitting_bases(readout, term)
            seen, weights = outcomes[fit], shares[fit] / len(fit)
            if measurement.kind == "probs":
                states: Any = sum(_bit(seen, bit) << place for place, bit in enumerate(bits[::-1]))
                np.add.at(total, (np.arange(len(total))[:, None], states), weights)
            else:
                signs = 1 - 2.0 * (sum(_bit(seen, bit) for bit in bits) & 1)
                total[:, 0] += term.coefficient * (signs * weights).sum((0, 2))
        columns.append(total)
    return np.hstack(columns)
