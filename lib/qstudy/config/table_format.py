"""How a table is laid out in its file."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from qstudy.config.base import AS_LIST, Section

_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
_Separator = Annotated[
    str,
    Field(min_length=1, max_length=1),
    BeforeValidator(lambda given: _NAMED_SEPARATORS.get(str(given), given)),
]
_Cell = Annotated[str, Field(coerce_numbers_to_str=True)]


class TableFormat(Section):
    """Keys of a `table` and of `points`, for a file that can be read in more than one way. An
    error names the one that it needs."""

    table: _Cell | None = Field(None, description="The sheet, table or entry, if it has several.")
    header: bool | None = Field(None, description="Whether its first row has names.")
    separator: _Separator | None = Field(
        None, description="The character between cells, or `tab` or `space`."
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark, in quotes. The other one then marks thousands."
    )
    missing: Annotated[list[_Cell], AS_LIST] | None = Field(
        None,
        description="Further cells that stand for no value, such as `-999`. With `[]`, labels "
        "and categories such as `NA` are kept as words.",
    )
    uneven_rows: Literal["refuse", "pad", "skip"] = Field(
        "refuse",
        description="For a line with too few or too many cells. `pad` takes the last cells of a "
        "short line as missing, and `skip` leaves such lines out.",
    )
