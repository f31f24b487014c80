"""IBM's fake backends, simulated with their noise."""

from typing import Any

from qiskit.providers import BackendV2, Options
from qiskit.transpiler import Target
from qiskit_aer import AerSimulator
from qiskit_ibm_runtime import fake_provider

from qstudy.config.base import nearest
from qstudy.config.hardware import Execution
from qstudy.core.hdf5 import Arrays
from qstudy.errors import QStudyError
from qstudy.hardware.primitives import raw_result, start
from qstudy.hardware.programs import Program


def fake_backend(name: str) -> Any:
    offered = vars(fake_provider).values()
    fakes = {own.backend_name: own for own in offered if hasattr(own, "backend_name")}
    if name not in fakes:
        raise QStudyError(f"unknown fake backend {name!r}; {nearest(name, fakes)}")
    return fakes[name]()


class _Cut(BackendV2):
    """Some of a device's qubits, with their gates and errors. The estimator measures every qubit
    of its backend, and the noise model of a whole device takes seconds to build."""

    max_circuits = None

    def __init__(self, device: Any, qubits: list[int]) -> None:
        super().__init__(name=device.name)
        whole = device.target
        properties = whole.qubit_properties and [whole.qubit_properties[q] for q in qubits]
        self._target = Target(num_qubits=len(qubits), dt=whole.dt, qubit_properties=properties)
        for name, places in whole.items():
            inside = [on for on in places if on and {*on} <= {*qubits}]
            if own := {tuple(map(qubits.index, on)): places[on] for on in inside}:
                self._target.add_instruction(whole.operation_from_name(name), own, name)

    @property
    def target(self) -> Target:
        return self._target

    @classmethod
    def _default_options(cls) -> Options:
        return Options()

    def run(self, run_input: Any, **options: Any) -> Any:
        raise NotImplementedError("it only describes a device to Aer")


def rehearse(program: Program, backend: Any, execution: Execution, seed: int) -> Arrays:
    method = "matrix_product_state" if program.is_wide else "automatic"
    simulator = AerSimulator.from_backend(_Cut(backend, program.used_qubits), method=method)
    options = {"seed_simulator": seed}
    return raw_result(start(program.on_used_qubits(), simulator, execution, simulator=options))
