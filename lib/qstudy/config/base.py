"""What all parts of the configuration share."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator


class Misplaced(ValueError):
    """A fault that lies at `place`, below the section that found it."""

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place = place


def nearest(given: object, choices: Iterable[str]) -> str:
    names = list(choices)
    if close := get_close_matches(str(given).lower(), names, n=1):
        return f"did you mean {close[0]!r}?"
    return f"choose from {', '.join(names)}"


def missing_file(path: Path) -> str:
    others = [str(other) for other in path.parent.glob(f"*{path.suffix}")]
    return f"no file {str(path)!r}" + f"; {nearest(path, others[:20])}" * bool(others)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise Misplaced(f"unknown key; {nearest(key, cls.model_fields)}", str(key))
        return {} if given is None else given


def _check_name(name: str) -> str:
    # Names become folders and Snakemake wildcards.
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name):
        raise ValueError("expected a name of up to 64 letters, digits, _ or -, with a letter first")
    return name


def _check_distinct(values: list[Any]) -> list[Any]:
    seen = set()
    for value in values:
        if value in seen:
            raise ValueError(f"{value!r} is listed twice")
        seen.add(value)
    return values


Name = Annotated[str, AfterValidator(_check_name)]
Count = Annotated[int, Field(strict=True, ge=1)]
# A single value needs no brackets.
AS_LIST = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
ONE_OR_MORE = Field(min_length=1), AS_LIST, AfterValidator(_check_distinct)
