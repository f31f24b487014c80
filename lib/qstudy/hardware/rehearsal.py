"""IBM's fake backends, simulated with their noise."""

from functools import cache, lru_cache
from typing import Any

from qiskit.providers import BackendV2, Options
from qiskit.transpiler import Target
from qiskit_aer import AerSimulator

from qstudy.config.hardware import Execution
from qstudy.core.hdf5 import Arrays
from qstudy.core.limits import MAX_WIRES
from qstudy.hardware.primitives import raw_result, start
from qstudy.hardware.programs import Program, steps

Pairs = frozenset[tuple[int, ...]]  # the qubits of two-qubit gates
_NEVER_RUN = ("id", "reset", "delay")


@cache
class _Cut(BackendV2):
    """Some of a device's qubits, with their gates and errors. The estimator measures every qubit
    of its backend, and the noise model of a whole device takes seconds to build."""

    max_circuits = None

    def __init__(self, device: BackendV2, qubits: tuple[int, ...], pairs: Pairs) -> None:
        super().__init__(name=device.name)
        whole = device.target
        properties = whole.qubit_properties and [whole.qubit_properties[q] for q in qubits]
        self._target = Target(num_qubits=len(qubits), dt=whole.dt, qubit_properties=properties)
        wanted = pairs | {(qubit,) for qubit in qubits}
        for name, places in whole.items():
            inside = [on for on in places if on in wanted and name not in _NEVER_RUN]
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


@lru_cache(16)  # a study's jobs mostly share their qubits
def _noisy_simulator(device: BackendV2, qubits: tuple[int, ...], pairs: Pairs) -> AerSimulator:
    method = "matrix_product_state" if len(qubits) > MAX_WIRES else "automatic"
    return AerSimulator.from_backend(_Cut(device, qubits, pairs), method=method)


def rehearse(program: Program, backend: BackendV2, execution: Execution, seed: int) -> Arrays:
    pairs = frozenset(qubits for _, qubits in steps(program.circuit) if len(qubits) == 2)
    simulator = _noisy_simulator(backend, tuple(program.used_qubits), pairs)
    options = {"seed_simulator": seed}
    return raw_result(start(program.on_used_qubits(), simulator, execution, simulator=options))
