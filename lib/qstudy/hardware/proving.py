"""Proves, before anything is sent, that a program gives the simulator's outputs on its rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit.primitives import BindingsArray
from qiskit_aer import AerSimulator

from qstudy.errors import QStudyError, TooLargeError
from qstudy.hardware.programs import Program
from qstudy.hardware.readout import outputs_from
from qstudy.hardware.work import Work
from qstudy.limits import MAX_DEVICE_QUBITS
from qstudy.simulator.runner import Simulator

TOLERANCE = 1e-6


def prove(program: Program, work: Work) -> float:
    """The largest difference between the two."""
    if (qubits := len(program.used_qubits)) > MAX_DEVICE_QUBITS:
        raise TooLargeError(
            f"the transpiled circuit has {qubits} qubits; it can be checked up to "
            f"{MAX_DEVICE_QUBITS}"
        )
    exact = Simulator(work.circuit)(work.inputs, work.weights)
    difference = float(np.abs(_noiseless(program.on_used_qubits(), work) - exact).max())
    if not difference <= TOLERANCE:
        raise QStudyError(
            f"the transpiled circuit differs from the simulator by {difference:.2g}, so nothing "
            "was sent. Try a lower optimization_level, and report this"
        )
    return difference


def _noiseless(program: Program, work: Work) -> NDArray[Any]:
    circuit = program.circuit
    measured = {
        circuit.find_bit(step.clbits[0]).index: circuit.find_bit(step.qubits[0]).index
        for step in circuit.data
        if step.name == "measure"
    }
    probe = circuit.remove_final_measurements(inplace=False)
    for number, observable in enumerate(program.observables or ()):
        probe.save_expectation_value(observable, probe.qubits, str(number))
    if program.observables is None:
        probe.save_probabilities([measured[bit] for bit in range(circuit.num_clbits)])
    simulator, values = AerSimulator(method="statevector"), BindingsArray.coerce(program.pub[-1])
    bases, rows = values.shape
    found = []
    for row in range(rows):
        result = simulator.run(
            [values.bind(probe, (b, row)) for b in range(bases)], shots=1
        ).result()
        if program.observables:
            found.append([result.data(0)[str(n)] for n in range(len(program.observables))])
            continue
        shares = np.array([[result.data(basis)["probabilities"]] for basis in range(bases)])
        outcomes = np.broadcast_to(np.arange(shares.shape[-1]), shares.shape)
        found.append(outputs_from(work.circuit, work.readout, outcomes, shares)[0].tolist())
    return np.array(found)
