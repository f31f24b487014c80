"""The exact quantum Fisher matrix over a circuit's weights, and two numbers that sum it up."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dpstrf

from qstudy.circuits.gate_list import GateList, Measurement, Node, Preparation
from qstudy.circuits.gates import ROTATIONS
from qstudy.core.limits import MAX_FISHER_BYTES
from qstudy.errors import QStudyError, TooLargeError
from qstudy.metrics.light_cones import separate_groups
from qstudy.metrics.states import FloatArray
from qstudy.simulator.arithmetic import with_slopes
from qstudy.simulator.plan import OPERATIONS
from qstudy.simulator.runner import Simulator

RANK_TOLERANCE = 1e-11


def quantum_fisher(
    circuit: GateList, inputs: ArrayLike, weights: ArrayLike
) -> Iterator[FloatArray]:
    """Yield 4 Re(<di psi|dj psi> - <di psi|psi><psi|dj psi>) for each row of inputs and weights."""
    # The matrix of a product state is the sum of its factors' matrices.
    parts = [_of_group(circuit, wires, inputs, weights) for wires in separate_groups(circuit)]
    return (np.sum(matrices, axis=0) for matrices in zip(*parts, strict=True))


def _of_group(
    circuit: GateList, wires: list[int], inputs: ArrayLike, weights: ArrayLike
) -> Iterator[FloatArray]:
    is_prepared = not set(wires).isdisjoint(circuit.preparation.wires)
    group = replace(
        circuit,
        preparation=circuit.preparation if is_prepared else Preparation(),
        gates=tuple(gate for gate in circuit.gates if gate.wires[0] in wires),
        measurements=(Measurement("state", tuple(wires)),),
    )
    shifted, angles, shifts, factors = _with_shifts(group)
    if (needed := len(shifts) * 16 << len(wires)) > MAX_FISHER_BYTES:
        raise TooLargeError(
            f"the Fisher matrix would take {needed / 2**30:.1f} GiB, past the limit of "
            f"{MAX_FISHER_BYTES >> 30} GiB; set skip: [fisher]"
        )
    simulator = Simulator(shifted)
    is_linear = not any(circuit.nodes[angle].operands for angle in angles)

    def matrices() -> Iterator[FloatArray]:
        jacobian = None
        for x, w in zip(np.asarray(inputs, float), np.asarray(weights, float), strict=True):
            states = simulator(np.hstack([np.tile(x, (len(shifts), 1)), shifts]), w)
            state, tangents = states[0].view(complex), states[1:]
            overlaps = tangents.view(complex) @ state.conj()
            gram = tangents @ tangents.T - np.outer(overlaps, overlaps.conj()).real
            if jacobian is None or not is_linear:
                jacobian = factors[:, None] * _slopes(circuit, angles, x, w)
            yield 4 * jacobian.T @ gram @ jacobian

    return matrices()


def fisher_ratio(matrix: FloatArray) -> float:
    """Trace over Frobenius norm: the square root of the rank, if the spectrum were flat."""
    norm = np.linalg.norm(matrix)
    return float(np.trace(matrix) / norm) if norm > RANK_TOLERANCE else 0.0


def fisher_rank(matrix: FloatArray) -> int:
    """The independent directions in which the weights move the state, by pivoted Cholesky."""
    largest = matrix.diagonal().max(initial=0)
    if largest <= RANK_TOLERANCE:
        return 0
    return int(dpstrf(matrix, tol=RANK_TOLERANCE * max(largest, 1))[2])


def _with_shifts(circuit: GateList) -> tuple[GateList, list[int], FloatArray, FloatArray]:
    """The circuit with one more input added to each trainable angle, and rows of those inputs.

    Row 0 shifts nothing. Each other row shifts one angle by a quarter period; its state times its
    factor is (one of two terms of) the derivative in that angle, whose node is listed.
    """
    trainable = circuit.depends_on("weight")
    if any(trainable[node] for node in circuit.preparation.amplitudes):
        raise QStudyError("the Fisher matrix takes no trainable amplitudes; set skip: [fisher]")
    nodes, gates, rows, slots = list(circuit.nodes), [], [], 0
    for gate in circuit.gates:
        if gate.angle is None or not trainable[gate.angle]:
            gates.append(gate)
            continue
        # The matrix ignores global phases, and RZ needs one shift where P needs two.
        name = "RZ" if gate.name == "P" else gate.name
        frequency, signs = ROTATIONS[name].frequency, (1, -1) if name.startswith("C") else (1,)
        for sign in signs:
            rows.append(
                (gate.angle, slots, sign * np.pi / (2 * frequency), sign * frequency / len(signs))
            )
        nodes.append(Node("input", value=circuit.input_count + slots))
        nodes.append(Node("add", (gate.angle, len(nodes) - 1)))
        gates.append(gate._replace(name=name, angle=len(nodes) - 1))
        slots += 1
    shifts = np.zeros((1 + len(rows), slots))
    for row, (_, slot, shift, _) in enumerate(rows, 1):
        shifts[row, slot] = shift
    shifted = replace(
        circuit, input_count=circuit.input_count + slots, nodes=tuple(nodes), gates=tuple(gates)
    )
    return shifted, [row[0] for row in rows], shifts, np.array([row[3] for row in rows])


def _slopes(circuit: GateList, angles: list[int], x: FloatArray, w: FloatArray) -> FloatArray:
    """The derivative of each of these nodes in each weight."""
    values: list[float] = []
    slopes: list[dict[int, float]] = []
    for operation, operands, value in circuit.nodes:
        slope = defaultdict[int, float](float)
        if operands:
            a, b = values[operands[0]], values[operands[-1]]
            with np.errstate(all="ignore"):
                value, *partials = with_slopes(OPERATIONS.index(operation), a, b)
            for operand, partial in zip(operands, partials, strict=False):
                for weight, inner in slopes[operand].items():
                    slope[weight] += partial * inner
        elif operation == "weight":
            slope[int(value)], value = 1, w[int(value)]
        elif operation == "input":
            value = x[int(value)]
        values.append(np.float64(value))
        slopes.append(slope)
    jacobian = np.zeros((len(angles), len(w)))
    for row, angle in enumerate(angles):
        jacobian[row, list(slopes[angle])] = list(slopes[angle].values())
    return jacobian
