"""Verifies, before anything is sent, that a program gives the simulator's outputs on its rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit.primitives import BindingsArray
from qiskit.quantum_info import Pauli, SparsePauliOp
from qiskit_aer import AerSimulator

from qstudy.circuits.readout import fitting_bases, outputs_from, terms_of
from qstudy.errors import QStudyError
from qstudy.hardware.programs import Program
from qstudy.hardware.workload import Workload
from qstudy.simulator.runner import Simulator

TOLERANCE = 1e-6


def verify(program: Program, work: Workload) -> float:
    """The largest difference between the two."""
    exact = Simulator(work.circuit)(work.inputs, work.weights)
    difference = float(np.abs(_noiseless(program.on_used_qubits(), work) - exact).max())
    if not difference <= TOLERANCE:
        raise QStudyError(
            f"the transpiled circuit differs from the simulator by {difference:.2g}, so nothing "
            "was sent. Try a lower optimization_level, and report this"
        )
    return difference


def _noiseless(program: Program, work: Workload) -> NDArray[Any]:
    circuit, is_wide = program.circuit, program.is_wide
    measured = {
        circuit.find_bit(step.clbits[0]).index: circuit.find_bit(step.qubits[0]).index
        for step in circuit.data
        if step.name == "measure"
    }
    probe = circuit.remove_final_measurements(inplace=False)
    for number, observable in enumerate(program.observables or ()):
        used = np.flatnonzero((observable.paulis.x | observable.paulis.z).any(axis=0)).tolist() or [
            0
        ]
        terms = [(word, [*map(used.index, on)], c) for word, on, c in observable.to_sparse_list()]
        probe.save_expectation_value(
            SparsePauliOp.from_sparse_list(terms, len(used)), used, str(number)
        )
    if program.observables is None and is_wide:
        _save_terms(probe, work, measured)
    elif program.observables is None:
        probe.save_probabilities([measured[bit] for bit in range(circuit.num_clbits)])
    method = "matrix_product_state" if is_wide else "statevector"
    simulator, values = AerSimulator(method=method), BindingsArray.coerce(program.pub[-1])
    bases, rows = values.shape
    found = []
    for row in range(rows):
        result = simulator.run(
            [values.bind(probe, (b, row)) for b in range(bases)], shots=1
        ).result()
        if program.observables:
            found.append([result.data(0)[str(n)] for n in range(len(program.observables))])
            continue
        if is_wide:
            found.append(_from_terms(result, work))
            continue
        shares = np.array([[result.data(basis)["probabilities"]] for basis in range(bases)])
        outcomes = np.broadcast_to(np.arange(shares.shape[-1]), shares.shape)
        found.append(outputs_from(work.circuit, work.readout, outcomes, shares)[0].tolist())
    return np.array(found)


def _save_terms(probe: Any, work: Workload, measured: dict[int, int]) -> None:
    """In place of the probabilities of all outcomes, which are too many."""
    for number, measurement in enumerate(work.circuit.measurements):
        for place, term in enumerate(terms_of(measurement)):
            qubits = [measured[bit] for bit in fitting_bases(work.readout, term)[0]]
            if measurement.kind == "probs":
                probe.save_probabilities(qubits[::-1], f"{number}.{place}")
            else:
                parity = Pauli("Z" * len(qubits) or "I")
                probe.save_expectation_value(parity, qubits or [0], f"{number}.{place}")


def _from_terms(result: Any, work: Workload) -> list[float]:
    outputs = []
    for number, measurement in enumerate(work.circuit.measurements):
        total = np.zeros(measurement.columns)
        for place, term in enumerate(terms_of(measurement)):
            bases = fitting_bases(work.readout, term)[1]
            saved = [result.data(basis)[f"{number}.{place}"] for basis in bases]
            total += term.coefficient * np.mean(saved, axis=0)
        outputs += total.tolist()
    return outputs
