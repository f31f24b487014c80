"""A study's `audit.json`."""

from collections.abc import Mapping

from qstudy.core.files import StrPath
from qstudy.core.records import write_audit_entries
from qstudy.metrics.audit import Audit


def write_audits(path: StrPath, audits: Mapping[tuple[str, int, int], Audit]) -> None:
    """`audits` are keyed by model, qubits and layers."""
    entries = []
    for (model, qubits, layers), found in audits.items():
        outputs = [output._asdict() for output in found.outputs]
        key = {"model": model, "qubits": qubits, "layers": layers}
        entries.append(key | found._asdict() | {"warnings": found.warnings, "outputs": outputs})
    write_audit_entries(path, entries)
