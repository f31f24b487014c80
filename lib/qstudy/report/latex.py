"""Text and tables as LaTeX, with no package but booktabs."""

import unicodedata
from collections.abc import Iterator, Sequence
from textwrap import wrap

_Row = list[list[str]]  # the lines of each cell

LINES_PER_PAGE = 42  # with the header's
WRAPPED_AT = 34, 26, 18  # characters of a cell of text, each tried if the table is still too wide
# About how many characters fit across a page of two columns, in each size of type.
_SIZES = {"": 100, r"\small": 108, r"\footnotesize": 118, r"\scriptsize": 132, r"\tiny": 1000}
# pdfLaTeX stops at these unless they are written as mathematics.
_MATHEMATICS = {
    **{
        letter: "\\" + unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
        for letter in "αβγδεζηθικλμνξπρστυφχψω"
    },
    **{
        letter: "\\" + unicodedata.name(letter).split()[-1].title().replace("Lamda", "Lambda")
        for letter in "ΓΔΘΛΞΠΣΦΨΩ"
    },
    **{"≤": r"\le", "≥": r"\ge", "≈": r"\approx", "≠": r"\ne", "∞": r"\infty", "√": r"\surd"},
    **{"⟨": r"\langle", "⟩": r"\rangle", "⊗": r"\otimes"},
    **{digit: f"_{place}" for place, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{digit: f"^{place}" for place, digit in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
}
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
        **{character: f"${command}$" for character, command in _MATHEMATICS.items()},
        "\N{MINUS SIGN}": "$-$",
        "\N{EN DASH}": "--",
    }
)


def latex_text(text: str) -> str:
    return text.translate(_ESCAPES)


def _wrapped(
    header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int, most: int
) -> tuple[list[_Row], int]:
    """The rows, with the header first, and the width of the table."""
    body = [
        [wrap(cell, most) or [""] if n < text_columns else [cell] for n, cell in enumerate(row)]
        for row in rows
    ]
    headings, width = [], 0
    for column, title in enumerate(header):
        widest = max(len(line) for row in body for line in row[column])
        longest_word = min(most, max(map(len, title.split()), default=0))
        headings.append(wrap(title, max(widest, 10, longest_word), break_on_hyphens=False) or [""])
        width += 2 + max(widest, *map(len, headings[-1]))
    return [headings, *body], width


def _cell(lines: Sequence[str], side: str, anchor: str) -> str:
    text = r"\\".join(map(latex_text, lines))
    if len(lines) == 1:
        return text
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"


def _row(cells: Sequence[Sequence[str]], alignment: str, anchor: str) -> str:
    texts = (_cell(lines, side, anchor) for lines, side in zip(cells, alignment, strict=True))
    return " & ".join(texts) + r" \\"


def _pages(rows: Sequence[_Row], lines: int) -> Iterator[list[_Row]]:
    page, height = list[_Row](), 0
    for row in rows:
        if page and height + max(map(len, row)) > lines:
            yield page
            page, height = [], 0
        page.append(row)
        height += max(map(len, row))
    yield page


def latex_table(
    caption: str, header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int
) -> str:
    """A `tabular` for each page of rows, since a `longtable` cannot stand in two columns."""
    if not rows:  # which only the results could tell, after the file was planned
        return "% This study has nothing to list here.\n"
    for most in (1000, *WRAPPED_AT):
        (headings, *body), width = _wrapped(header, rows, text_columns, most)
        if width <= _SIZES[r"\footnotesize"]:
            break
    size = next(size for size, fitting in _SIZES.items() if min(width, 1000) <= fitting)
    alignment = "l" * text_columns + "r" * (len(header) - text_columns)
    pages = [
        [
            rf"{{{size}\setlength{{\tabcolsep}}{{4pt}}\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            _row(headings, alignment, "b"),
            r"\midrule",
            *(_row(row, alignment, "t") for row in page),
            r"\bottomrule",
            r"\end{tabular}}",
        ]
        for page in _pages(body, LINES_PER_PAGE - max(map(len, headings)))
    ]
    return f"% {latex_text(caption)}\n" + "\n\n".join(map("\n".join, pages)) + "\n"
