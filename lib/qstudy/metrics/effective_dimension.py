"""The effective dimension of Abbas et al. (2021), from the Fisher information of the outputs."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from qstudy.circuits.gate_list import GateList
from qstudy.core.limits import MAX_DIMENSION_OUTPUTS, MIN_DATA_SIZE
from qstudy.core.threads import map_on_threads
from qstudy.errors import QStudyError, TooLargeError
from qstudy.metrics.states import FloatArray, pieces
from qstudy.simulator.runner import Simulator

PIECE_BYTES = 8 << 20
LEAST_PIECES = 4  # for threads to share
FEW_ROWS = 64  # these repay neither a thread nor the planning of more circuits
IMPOSSIBLE = 1e-12  # an outcome this unlikely is round-off, and is left out


def effective_dimension(
    circuit: GateList, inputs: ArrayLike, weights: ArrayLike, data_size: int = 5000
) -> float:
    """2 ln(mean over weights of sqrt det(I + k G)) / ln k, where k = N / (2 pi ln N).

    G is the Fisher information averaged over all rows of `inputs`, for one row of `weights`,
    scaled so that its mean trace is the number of weights.

    Args:
        circuit: A gate list with at most 1,024 outputs.
        inputs: Of shape (rows, inputs), or (draws, rows, inputs) to give each draw its own.
        weights: Of shape (draws, weights).
        data_size: N, the number of data; at least 20.

    Example:
        >>> from qstudy.circuits.builtin.sim import sim
        >>> from qstudy.circuits.loading import checked_trace
        >>> circuit, draw = checked_trace(*sim(2, 1, 1), 2), np.random.default_rng(0).uniform
        >>> round(effective_dimension(circuit, draw(0, 3, (9, 2)), draw(0, 6, (50, 4))))
        2
    """
    spectra = information_spectra(circuit, inputs, weights)
    return dimension_of(spectra, circuit.weight_count, data_size)


def dimension_of(spectra: FloatArray, weight_count: int, data_size: int) -> float:
    if data_size < MIN_DATA_SIZE:
        raise QStudyError(f"expected a data size of at least {MIN_DATA_SIZE}, got {data_size}")
    if (mean_trace := spectra.sum(axis=1).mean()) < IMPOSSIBLE**2:
        return 0.0
    k = data_size / (2 * math.pi * math.log(data_size))
    log_roots = np.log1p(k * weight_count / mean_trace * spectra).sum(axis=1) / 2
    return 2 * float(np.logaddexp.reduce(log_roots) - math.log(len(spectra))) / math.log(k)


def information_spectra(circuit: GateList, inputs: ArrayLike, weights: ArrayLike) -> FloatArray:
    """For each row of weights, the eigenvalues of the Fisher information that can be nonzero."""
    w = np.asarray(weights, float)
    x = np.broadcast_to(inputs, (len(w), *np.shape(inputs)[-2:]))
    per_draw = x.shape[1]
    if (outputs := circuit.output_count) > MAX_DIMENSION_OUTPUTS:
        raise TooLargeError(
            f"the effective dimension takes at most {MAX_DIMENSION_OUTPUTS} outputs, "
            f"got {outputs}; set skip: [effective_dimension]"
        )
    is_small = len(w) * per_draw <= FEW_ROWS
    simulators = [
        Simulator(own) for own in ([circuit] if is_small else _by_measured_wires(circuit))
    ]

    def of_draws(piece: slice) -> FloatArray:
        draws, slopes = w[piece], []
        given = np.concatenate(x[piece]), draws.repeat(per_draw, axis=0)
        for simulator in simulators:
            done = simulator.forward(*given)
            information = _information_per_squared_slope(simulator.circuit, done.outputs)
            scales = np.sqrt(information / per_draw)
            slopes += [simulator.backward(done, scales * one)[1] for one in np.eye(scales.shape[1])]
        rows = np.stack(slopes, axis=-2).reshape(len(draws), per_draw * outputs, w.shape[1])
        if not np.isfinite(rows).all():
            raise QStudyError("the circuit's gradient is not finite for some inputs and weights")
        gram = rows @ rows.mT if rows.shape[1] < rows.shape[2] else rows.mT @ rows
        return np.maximum(np.linalg.eigvalsh(gram), 0)

    most = PIECE_BYTES // (8 * per_draw * outputs * max(1, circuit.weight_count))
    own = pieces(len(w), most if is_small else min(most, -(-len(w) // LEAST_PIECES)))
    return np.concatenate(map_on_threads(of_draws, own))


def _by_measured_wires(circuit: GateList) -> list[GateList]:
    """Each output takes a backward pass, which then need not leave the output's light cone."""
    groups = defaultdict(list)
    for measurement in circuit.measurements:
        groups[frozenset(measurement.wires)].append(measurement)
    return [replace(circuit, measurements=tuple(own)) for own in groups.values()]


def _information_per_squared_slope(circuit: GateList, outputs: FloatArray) -> FloatArray:
    """A probability p gives 1 / p. An expectation z counts as the outcomes (1 +- z) / 2.

    An observable that is no Pauli product is first divided by the sum of its |coefficients|.
    """
    widths = [measurement.columns for measurement in circuit.measurements]
    bounds = [sum(abs(term.coefficient) for term in m.terms) or 1 for m in circuit.measurements]
    is_expectation = np.repeat([m.kind == "expval" for m in circuit.measurements], widths)
    bound = np.repeat(bounds, widths)

    def inverse(p: FloatArray) -> FloatArray:
        return np.divide(1, p, out=np.zeros_like(p), where=p > IMPOSSIBLE)

    z = outputs / bound
    two_outcomes = (inverse((1 + z) / 2) + inverse((1 - z) / 2)) / (2 * bound) ** 2
    return np.where(is_expectation, two_outcomes, inverse(outputs))
