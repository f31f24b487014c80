"""Starts a program and reads its result, in the same way on real and simulated devices."""

from typing import Any

import numpy as np
from qiskit_ibm_runtime import Estimator, Sampler

from qstudy.config.hardware import Execution
from qstudy.core.hdf5 import Arrays
from qstudy.errors import QStudyError
from qstudy.hardware.programs import Program


def start(program: Program, backend: Any, execution: Execution, **options: Any) -> Any:
    if execution.primitive == "sampler":
        return Sampler(backend, options).run([program.pub], shots=execution.shots)
    options |= {"resilience_level": execution.resilience_level, "default_shots": execution.shots}
    return Estimator(backend, options).run([program.pub])


def raw_result(job: Any) -> Arrays:
    """Every shot's `outcomes`, or the estimator's `outputs` with their `errors`."""
    if (result := job.result()) is None:
        raise QStudyError("IBM sent an empty result")
    data = result[0].data
    if "evs" in data:
        return {"outputs": data.evs.T, "errors": data.stds.T}
    (register,) = data.values()
    bits = register.to_bool_array(order="little")
    if bits.shape[-1] > 32:
        return {"outcomes": np.packbits(bits, axis=-1, bitorder="little")}
    return {"outcomes": bits @ (np.uint32(1) << np.arange(bits.shape[-1], dtype=np.uint32))}
