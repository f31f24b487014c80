"""Reads a Qiskit circuit from an OpenQASM 2, OpenQASM 3 or QPY file, with the line of any fault."""

import re
from contextlib import redirect_stderr
from io import BytesIO, StringIO
from pathlib import Path

import openqasm3
from qiskit import QuantumCircuit, qasm2, qpy

from qstudy.core.decoding import decode
from qstudy.errors import QStudyError
from qstudy.tracing.qasm3_import import Importer

_WAY_ROUND = (
    "If the file is valid, save the circuit with qiskit.qpy.dump as a .qpy file, or return it from "
    "build(qubits, layers) in a .py file"
)


def read_circuit(path: Path) -> QuantumCircuit:
    content = path.read_bytes()
    if path.suffix.lower() == ".qpy":
        return _read_qpy(content, path)
    printed = StringIO()  # the parser prints some faults, and raises an error with no words
    try:
        with redirect_stderr(printed):
            return _read_qasm(decode(content), path.parent)
    except Exception as error:
        words = (printed.getvalue() or str(error).strip("'\"")).partition("\n")[0]
        line = None
        if place := re.match(r"(?:line |L|<input>:)?(\d+)[:,]C?\d+:? *", words):
            line, words = place[1], words[place.end() :][:200]
        elif token := getattr(_first_cause(error), "offendingToken", None):
            line, words = token.line, f"unexpected {token.text!r}"
        where = f"{path}, line {line}" if line else path
        raise QStudyError(f"{where}: {words.rstrip('.')}. {_WAY_ROUND}") from None


def _read_qasm(text: str, folder: Path) -> QuantumCircuit:
    code = re.sub(r"//[^\n]*|/\*.*?\*/", "", text, flags=re.S)
    if not code.strip():
        raise QStudyError("it holds no circuit")
    version = re.match(r"\s*OPENQASM\s+(\d)", code)
    is_version_2 = version[1] == "2" if version else "qelib1.inc" in code
    if not is_version_2:
        return Importer().convert(openqasm3.parse(text), source=text).circuit
    # Qiskit writes gates such as rzz without defining them. The file's own definition comes first.
    defined = re.findall(r"\bgate\s+(\w+)", code)
    return qasm2.loads(
        text,
        include_path=[folder],
        custom_instructions=[g for g in qasm2.LEGACY_CUSTOM_INSTRUCTIONS if g.name not in defined],
        custom_classical=qasm2.LEGACY_CUSTOM_CLASSICAL,
    )


def _read_qpy(content: bytes, path: Path) -> QuantumCircuit:
    try:
        circuits = qpy.load(BytesIO(content))
    except Exception as error:
        raise QStudyError(f"{path}: Qiskit cannot read it as a QPY file: {error}") from None
    if len(circuits) != 1:
        raise QStudyError(f"{path}: expected one circuit, and it holds {len(circuits)}")
    return circuits[0]


def _first_cause(error: BaseException) -> object:
    while error.__cause__:
        error = error.__cause__
    return error.args[0] if error.args else error
