"""Tables and numbers as a reader sees them. The page and the LaTeX files show the same cells."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from qstudy.core.wording import ALPHA, lower_first, upper_first
from qstudy.report.latex import latex_table
from qstudy.report.results import Results, at

NOTHING = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"
TEST_HEADER = ["95 % interval", "p"]
CORRECTED = (
    "Both p and the interval are corrected for the number of comparisons (Holm), so the interval "
    "excludes 0 just where p is below 0.05."
)
_HEADINGS = {
    "dataset": "Data set",
    "train_rows": "Training rows",
    "train_under": "Trained under",
    "test_under": "Tested under",
    "whiten": "Whitened",
}


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int  # these come first and are set flush left

    def latex(self) -> str:
        return latex_table(*self)


class Scale(NamedTuple):
    """How to show a metric."""

    metric: str
    label: str
    digits: int = 3
    is_share: bool = False
    sign: int = 1  # -1 where less is better

    @property
    def factor(self) -> int:
        return 100 if self.is_share else 1

    @property
    def name(self) -> str:
        """Within a sentence."""
        return lower_first(self.label)

    @property
    def heading(self) -> str:
        return f"{self.label} (%)" if self.is_share else self.label

    def axis_label(self, part: str) -> str:
        return f"{part} {lower_first(self.heading)}"

    def number(self, value: float) -> str:
        return number_text(self.factor * value, self.digits)

    def text(self, value: float) -> str:
        return f"{self.number(value)} %" if self.is_share else self.number(value)

    def gap(self, value: float) -> str:
        """The size of a difference, which is never rounded to nothing."""
        size, step = abs(value), 10.0**-self.digits / self.factor
        is_tiny = self.number(size) == self.number(0)
        text = f"less than {self.number(step)}" if is_tiny else self.number(size)
        return f"{text} percentage points" if self.is_share else text

    @property
    def best(self) -> str:
        return "highest" if self.sign > 0 else "lowest"

    def interval(self, low: float, high: float) -> str:
        return NOTHING if pd.isna(low) else f"[{self.number(low)}, {self.number(high)}]"

    def test_cells(self, test: Any) -> list[str]:
        """The difference, and the cells under `TEST_HEADER`, for a row of comparisons."""
        interval = self.interval(test.ci_low_holm, test.ci_high_holm)
        return [self.number(test.difference), interval, p_text(test.p_holm)]

    def verdict(self, test: Any) -> str:
        """A sentence on the gap in a row of comparisons, whichever model leads."""
        start = f"The difference of {self.gap(test.difference)}"
        if pd.isna(test.p_holm):
            return f"{start} could not be tested ({test.note})."
        ends = np.copysign(1, test.difference) * np.array([test.ci_low_holm, test.ci_high_holm])
        facts = f"95 % CI {' to '.join(map(self.number, sorted(ends)))}, {p_clause(test.p_holm)}"
        facts += ", Holm-corrected" + (f"; {test.note}" if pd.notna(test.note) else "")
        return f"{start} was {significance(test.p_holm)} ({facts})."


def significance(p: float) -> str:
    return "significant" if p < ALPHA else "not significant"


def three_digits(value: float) -> str:
    """
    >>> three_digits(4.4), three_digits(0.0187), three_digits(12345.6)
    ('4.40', '0.0187', '12,346')
    """
    return number_text(value, 0) if abs(value) >= 99.95 else f"{value:#.3g}"


def digits_for(values: pd.Series, significant: int = 3) -> int:
    """The decimals that give a typical one of these values that many digits."""
    typical = values[values != 0].abs().median()
    return (
        significant if pd.isna(typical) else max(0, significant - 1 - int(np.log10(typical) // 1))
    )


def number_text(value: float, digits: int = 1) -> str:
    if pd.isna(value):
        return NOTHING
    # Round-off must not decide which way a mean such as 75.85 goes.
    return f"{round(float(value), digits + 6):z,.{digits}f}".replace("-", MINUS)


def p_text(p: float) -> str:
    if pd.isna(p):
        return NOTHING
    return "< 0.001" if p < 0.001 else f"{min(p, ALPHA - 0.001) if p < ALPHA else p:.3f}"


def p_clause(p: float) -> str:
    return f"p {p_text(p)}" if p < 0.001 else f"p = {p_text(p)}"


def between(comparisons: pd.DataFrame, a: str, b: str) -> Any:
    """The row that compares these two models, in either order, or None."""
    rows = pd.concat([at(comparisons, model_a=a, model_b=b), at(comparisons, model_a=b, model_b=a)])
    return next(rows.itertuples(), None)


def notes_on(tests: pd.DataFrame) -> str:
    """For a caption: why some rows have no test, or what their test leaves out."""
    kinds = tests.dropna(subset="note").groupby(tests["p"].isna())["note"]
    starts = {
        True: "A dash marks a test that cannot be made",
        False: "Where all seeds agree, or there is one",
    }
    return "".join(f" {starts[key]}: {'; '.join(notes.unique())}." for key, notes in kinds)


def setting_header(results: Results, but: str = "") -> list[str]:
    names = (name for name in results.swept if name != but)
    return [_HEADINGS.get(name, upper_first(name.replace("_", " "))) for name in names]


def setting_cells(results: Results, row: Any, but: str = "") -> list[str]:
    values = (getattr(row, setting) for setting in results.swept if setting != but)
    return [("no", "yes")[value] if isinstance(value, bool) else str(value) for value in values]


def audited_size(results: Results, audit: Mapping[str, Any]) -> dict[str, int]:
    """The circuit's own. A study's `qubits` and `layers` are only what it is built from."""
    seen = {place for output in audit["outputs"] for place in output["inputs"]}
    own = results.settings.get("circuits", {}).get(audit["model"], {}).get("settings", {})
    layers = own.get("layers", audit["layers"])
    return {
        "features": len(seen) + len(audit["unseen_inputs"]),
        "qubits": audit["wires"],
        "layers": layers[0] if isinstance(layers, list) else layers,
    }


def audit_table(results: Results) -> Table:
    counts = {
        "features": "Features",
        "qubits": "Qubits",
        "layers": "Layers",
        "depth": "Depth",
        "two_qubit_gates": "2-qubit gates",
        "blocks": "Blocks",
        "weights": "Weights",
        "live_weights": "Live weights",
    }
    rows = []
    for audit in results.audits:
        reach = sorted({len(output["inputs"]) for output in audit["outputs"]})
        span = str(reach[0]) if len(reach) == 1 else f"{reach[0]} to {reach[-1]}"
        name = results.label(audit["model"])
        cells = audit | audited_size(results, audit)
        rows.append([name, *(str(cells[key]) for key in counts), span, str(len(audit["groups"]))])
    caption = (
        "The audit of each circuit. Depth counts a U3 as three gates. A block is a run of gates on "
        "one pair of wires. Live weights change some output. Reach is the number of inputs in an "
        "output's light cone. Groups are sets of wires that no gate joins."
    )
    return Table(caption, ["Circuit", *counts.values(), "Reach", "Groups"], rows, 1)
