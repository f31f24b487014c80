"""Reads an OpenQASM 3 file, with the line of any fault."""

import re
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path

from qiskit import QuantumCircuit, qasm3

from qstudy.errors import QStudyError


def read_qasm(path: Path) -> QuantumCircuit:
    printed = StringIO()  # the parser prints some faults, and raises an error with no words
    try:
        with redirect_stderr(printed):
            return qasm3.loads(path.read_text(encoding="utf-8-sig"))
    except Exception as error:
        words = (printed.getvalue() or str(error).strip("'\"")).partition("\n")[0]
        place = re.match(r"(?:line |L)?(\d+)[:,]C?\d+:? *", words)
        token = getattr(_first_cause(error), "offendingToken", None)
        if place:
            raise QStudyError(f"{path}, line {place[1]}: {words[place.end() :][:200]}") from None
        if token:
            raise QStudyError(f"{path}, line {token.line}: unexpected {token.text!r}") from None
        raise QStudyError(f"{path}: {words}") from None


def _first_cause(error: BaseException) -> object:
    while error.__cause__:
        error = error.__cause__
    return error.args[0] if error.args else error
