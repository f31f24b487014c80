"""A study's `audit.json`."""

from collections.abc import Mapping

from qstudy.circuits.gate_list import GateList
from qstudy.core.files import StrPath
from qstudy.core.progress import log
from qstudy.core.records import write_audit_entries
from qstudy.core.wording import setting_name
from qstudy.metrics.audit import audit


def write_audits(path: StrPath, circuits: Mapping[tuple[str, int, int], GateList]) -> None:
    """Audit circuits, keyed by model, qubits and layers, and say what each shows."""
    entries = []
    for (model, qubits, layers), circuit in circuits.items():
        found = audit(circuit)
        log.info(
            f"Audit: {model} at {setting_name(qubits, layers)} has depth {found.depth}, "
            f"{found.two_qubit_gates} two-qubit gates and {found.live_weights} of {found.weights} "
            f"weights live.{''.join(f' It {warning}.' for warning in found.warnings)}"
        )
        outputs = [output._asdict() for output in found.outputs]
        key = {"model": model, "qubits": qubits, "layers": layers}
        entries.append(key | found._asdict() | {"warnings": found.warnings, "outputs": outputs})
    write_audit_entries(path, entries)
