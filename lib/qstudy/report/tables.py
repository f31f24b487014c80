"""Tables as a reader sees them. The report page and the LaTeX files show the same cells."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from qstudy.core.limits import MAX_SEEDS
from qstudy.report.results import Results, settings_in

ROWS_PER_PAGE = 45
NOTHING = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"

_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "\\": r"\textbackslash{}",
        "<": "$<$",
        ">": "$>$",
        "|": r"\textbar{}",
        "[": "{[}",  # after a line break, LaTeX would read it as an option
        MINUS: "$-$",
        NOTHING: "--",
    }
)


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int  # these come first and are set flush left

    def latex(self) -> str:
        """A `tabular` with booktabs rules or, past a page, a `longtable`."""

        def line(cells: Sequence[str]) -> str:
            return " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

        alignment = "l" * self.text_columns + "r" * (len(self.header) - self.text_columns)
        is_long = len(self.rows) > ROWS_PER_PAGE
        environment = "longtable" if is_long else "tabular"
        lines = [
            f"% {self.caption.translate(_LATEX)}",
            rf"\begin{{{environment}}}{{{alignment}}}",
            *(r"\toprule", line(self.header), r"\midrule" + r"\endhead" * is_long),
            *map(line, self.rows),
            *(r"\bottomrule", rf"\end{{{environment}}}", ""),
        ]
        return "\n".join(lines)


def number_text(value: float, digits: int = 1) -> str:
    return NOTHING if pd.isna(value) else f"{value:z.{digits}f}".replace("-", MINUS)


def interval_text(low: float, high: float, digits: int = 1) -> str:
    return NOTHING if pd.isna(low) else f"[{number_text(low, digits)}, {number_text(high, digits)}]"


def p_value_text(p: float, note: str) -> str:
    return note if pd.isna(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def seeds_text(comparison: Any) -> str:
    if pd.isna(comparison.seeds_needed) and pd.notna(comparison.cohens_d):
        return f"> {MAX_SEEDS}"
    return number_text(comparison.seeds_needed, 0)


def swept_settings(table: pd.DataFrame) -> list[str]:
    return [setting for setting in settings_in(table) if table[setting].nunique() > 1]


def setting_cells(row: Any, settings: Sequence[str]) -> list[str]:
    values = (getattr(row, setting) for setting in settings)
    return [("no", "yes")[value] if isinstance(value, bool) else str(value) for value in values]


def size_cells(results: Results, comparison: Any) -> list[str]:
    """The blocks and the live weights of the two circuits compared, which are seldom equal."""
    size = comparison.qubits, comparison.layers
    audits = {a["model"]: a for a in results.audits if (a["qubits"], a["layers"]) == size}
    pair = [audits.get(model, {}) for model in (comparison.model_a, comparison.model_b)]
    return [
        " / ".join(str(a.get(key, NOTHING)) for a in pair) for key in ("blocks", "live_weights")
    ]


def audit_table(results: Results) -> Table:
    counts = [
        "qubits",
        "layers",
        "wires",
        "depth",
        "two_qubit_gates",
        "blocks",
        "weights",
        "live_weights",
    ]
    rows = []
    for audit in results.audits:
        reach = sorted({len(output["inputs"]) for output in audit["outputs"]})
        span = str(reach[0]) if len(reach) == 1 else f"{reach[0]} to {reach[-1]}"
        rows.append(
            [audit["model"], *(str(audit[key]) for key in counts), span, str(len(audit["groups"]))]
        )
    header = [
        "Qubits",
        "Layers",
        "Wires",
        "Depth",
        "2-qubit gates",
        "Blocks",
        "Weights",
        "Live",
        "Reach",
        "Groups",
    ]
    caption = (
        "Depth counts a U3 as three gates. A block is a run of gates on one pair of wires. Live "
        "weights change some output. Reach: the inputs in an output's light cone. Groups: sets "
        "of wires that no gate joins."
    )
    return Table(caption, ["Circuit", *header], rows, 1)
