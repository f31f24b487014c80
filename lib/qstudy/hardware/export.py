"""The circuit that was sent, as OpenQASM 3, with the values of its parameters."""

from collections.abc import Sequence

import numpy as np

from qstudy.core.files import StrPath, atomic, write_text
from qstudy.hardware.ledger import Ledger


def export(tags: Sequence[str], ledger: Ledger, qasm: StrPath, values: StrPath) -> None:
    """Of the first job. `values` has a line for each row, basis by basis."""
    entry, table = ledger.entry(tags[0]), ledger.load(tags[0], "values")["values"]
    write_text(qasm, entry["qasm"])
    with atomic(values) as draft:
        header = ",".join(entry["parameters"])
        np.savetxt(draft, np.vstack(list(table)), "%.17g", ",", header=header, comments="")
