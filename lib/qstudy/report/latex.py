"""Text and tables as LaTeX, with no package but booktabs."""

from collections.abc import Sequence
from textwrap import wrap

ROWS_PER_PAGE = 40
# About how many characters fit across a page of two columns, in each size of type.
_SIZES = {"": 100, r"\small": 108, r"\footnotesize": 118, r"\scriptsize": 132, r"\tiny": 1000}
_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "\\": r"\textbackslash{}",
        "<": "$<$",
        ">": "$>$",
        "|": r"\textbar{}",
        "[": "{[}",  # after a line break, LaTeX would read this and the star as options
        "*": "{*}",
        "\n": " ",
        "²": "$^2$",
        "\N{MINUS SIGN}": "$-$",
        "\N{EN DASH}": "--",
    }
)


def latex_text(text: str) -> str:
    return text.translate(_ESCAPES)


def latex_table(
    caption: str, header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int
) -> str:
    """A `tabular` for each page of rows, since a `longtable` cannot stand in two columns."""
    headings, width = list[str](), 0
    for title, *cells in zip(header, *rows, strict=True):
        widest = max(map(len, cells), default=0)
        lines = wrap(title, max(widest, 10), break_long_words=False, break_on_hyphens=False)
        width += 2 + max(widest, *map(len, lines))
        side, text = (
            "l" if len(headings) < text_columns else "r",
            r"\\".join(map(latex_text, lines)),
        )
        headings.append(rf"\shortstack[{side}]{{{text}}}" if len(lines) > 1 else text)
    size = next(size for size, fitting in _SIZES.items() if min(width, 1000) <= fitting)
    alignment = "l" * text_columns + "r" * (len(header) - text_columns)
    pages = [
        [
            rf"{{{size}\setlength{{\tabcolsep}}{{4pt}}\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            " & ".join(headings) + r" \\",
            r"\midrule",
            *(" & ".join(map(latex_text, row)) + r" \\" for row in rows[start:][:ROWS_PER_PAGE]),
            r"\bottomrule",
            r"\end{tabular}}",
        ]
        for start in range(0, max(1, len(rows)), ROWS_PER_PAGE)
    ]
    return f"% {latex_text(caption)}\n" + "\n\n".join(map("\n".join, pages)) + "\n"
