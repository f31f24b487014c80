"""Makes a workload ready for a device, real or simulated, and records it in the ledger."""

from importlib.metadata import version

from qiskit.providers import BackendV2

from qstudy.config.hardware import Hardware
from qstudy.hardware.budget import estimate
from qstudy.hardware.ledger import Ledger
from qstudy.hardware.programs import Program, describe, transpile
from qstudy.hardware.verification import verify
from qstudy.hardware.workload import Workload

PACKAGES = ("qiskit", "qiskit-ibm-runtime", "qiskit-aer")


def prepare(
    name: str, study: Hardware, tag: str, work: Workload, backend: BackendV2, ledger: Ledger
) -> Program:
    program = transpile(work, backend, study)
    difference = verify(program, work)
    ledger.save(tag, "values", {"values": program.values})
    ledger.update(
        tag,
        study=name,
        execution=study.execution,
        rows=len(work.inputs),
        estimate_seconds=estimate(work, study),
        proof_difference=difference,
        versions={package: version(package) for package in PACKAGES},
        **describe(program, work, backend),
    )
    return program
