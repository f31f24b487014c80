"""Tables as a reader sees them. The report page and the LaTeX files show the same cells."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from qstudy.report.results import SETTINGS
from qstudy.statistics import MAX_SEEDS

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
        """A `tabular` for the booktabs package, with its caption as a comment."""

        def line(cells: Sequence[str]) -> str:
            return " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

        alignment = "l" * self.text_columns + "r" * (len(self.header) - self.text_columns)
        lines = [
            f"% {self.caption.translate(_LATEX)}",
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\toprule", line(self.header), r"\midrule"),
            *map(line, self.rows),
            *(r"\bottomrule", r"\end{tabular}", ""),
        ]
        return "\n".join(lines)


def _number(value: float, digits: int = 1) -> str:
    return NOTHING if pd.isna(value) else f"{value:z.{digits}f}".replace("-", MINUS)


def _interval(low: float, high: float) -> str:
    return NOTHING if pd.isna(low) else f"[{_number(100 * low)}, {_number(100 * high)}]"


def _p_value(p: float, note: str) -> str:
    return note if pd.isna(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def _swept(table: pd.DataFrame) -> list[str]:
    return [setting for setting in SETTINGS if table[setting].nunique() > 1]


def accuracy_table(summary: pd.DataFrame) -> Table:
    means = summary.set_index(["model", *SETTINGS, "metric"])["mean"]
    swept = _swept(summary)
    scores = summary[summary["metric"] == "test_accuracy"].sort_values(SETTINGS, kind="stable")
    rows = [
        [
            row.model,
            *(str(getattr(row, setting)) for setting in swept),
            *(
                f"{means[row.model, row.qubits, row.layers, count]:.0f}"
                for count in ("circuit_weights", "weights")
            ),
            str(row.n),
            _number(100 * row.mean),
            _number(100 * row.std),
            _interval(row.ci_low, row.ci_high),
        ]
        for row in scores.itertuples()
    ]
    header = ["Circuit weights", "All weights", "Seeds", "Mean", "SD", "95 % interval"]
    caption = "Test accuracy (%) over seeds, with the sample standard deviation and t interval."
    return Table(caption, ["Model", *map(str.capitalize, swept), *header], rows, 1)


def difference_table(comparisons: pd.DataFrame) -> Table:
    swept = _swept(comparisons)
    rows = [
        [
            row.model_a,
            row.model_b,
            *(str(getattr(row, setting)) for setting in swept),
            _number(100 * row.difference),
            _interval(row.paired_ci_low, row.paired_ci_high),
            _p_value(row.paired_p_holm, row.paired_note),
            _p_value(row.welch_p_holm, row.welch_note),
            _number(row.cohens_d, 2),
            f"> {MAX_SEEDS}"
            if pd.isna(row.seeds_needed) and pd.notna(row.cohens_d)
            else _number(row.seeds_needed, 0),
        ]
        for row in comparisons[comparisons["metric"] == "test_accuracy"].itertuples()
    ]
    header = [f"A {MINUS} B", "95 % interval", "Paired p", "Welch p", "d", "Seeds"]
    caption = (
        "Differences in test accuracy (points). The interval is paired by seed and uncorrected; "
        "p-values are Holm-corrected over this table; d is Cohen's. Seeds: how many per model "
        "would detect an effect of that size with 80 % power, in one unpaired test."
    )
    return Table(caption, ["A", "B", *map(str.capitalize, swept), *header], rows, 2)
