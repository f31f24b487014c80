"""What all parts of the configuration share."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError
from pydantic_core.core_schema import ErrorType


class Misplaced(ValueError):
    """A fault that lies at `place`, below the section that found it."""

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place = place


class Faults(ValueError):
    """Gathers the faults that one validator finds, so that the user hears of them all at once.

    >>> faults = Faults()
    >>> faults.add("too few", "seeds")
    >>> with faults.at("studies", "mine"):
    ...     raise Misplaced("unknown model", "models")
    >>> [fault.place for fault in faults.found]
    [('seeds',), ('studies', 'mine', 'models')]
    """

    def __init__(self) -> None:
        super().__init__()
        self.found: list[Misplaced] = []

    def __str__(self) -> str:
        return "; ".join(map(str, self.found))

    def add(self, message: str, *place: str | int) -> None:
        self.found.append(Misplaced(message, *place))

    @contextmanager
    def at(self, *place: str | int) -> Iterator[None]:
        """Catch a `Misplaced` or `Faults` from the block, and keep it as lying below `place`."""
        try:
            yield
        except (Misplaced, Faults) as caught:
            for fault in caught.found if isinstance(caught, Faults) else [caught]:
                self.add(str(fault), *place, *fault.place)

    def raise_any(self) -> None:
        if self.found:
            raise self


def nearest(given: object, choices: Iterable[str]) -> str:
    names = list(choices)
    by_lower_case = {name.lower(): name for name in reversed(names)}
    if close := get_close_matches(str(given).lower(), by_lower_case, n=1):
        return f"did you mean {by_lower_case[close[0]]!r}?"
    others = f" and {len(names) - 40:,} more" if len(names) > 40 else ""
    return f"choose from {', '.join(names[:40])}{others}"


def missing_file(path: Path) -> str:
    others = [str(other) for other in path.parent.glob(f"*{path.suffix}")]
    hint = f"; {nearest(path, others[:20])}" if others else ""
    return f"no file {str(path)!r}{hint}"


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="wrap")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        """The known keys are checked all the same, so that one run names every fault."""
        faults = Faults()
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                required = [name for name, own in cls.model_fields.items() if own.is_required()]
                meant = get_close_matches(str(key).lower(), set(required) - set(given), cutoff=0.75)
                faults.add(f"unknown key; {nearest(key, meant or cls.model_fields)}", str(key))
        if not faults.found:
            return handler({} if given is None else given)
        errors: list[Any] = [{"type": "value_error", "input": given, "ctx": {"error": faults}}]
        try:
            handler(given)
        except ValidationError as error:
            errors += map(_raisable, error.errors())
        raise ValidationError.from_exception_data(cls.__name__, errors)


def _raisable(details: ErrorDetails) -> Any:
    """Pydantic takes back only its core's types of error by name."""
    if details["type"] in get_args(ErrorType):
        return details
    return {**details, "type": PydanticCustomError(details["type"], details["msg"])}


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
_IN_QUOTES = BeforeValidator(lambda given: int(given) if str(given).isdecimal() else given)
Count = Annotated[int, Field(strict=True, ge=1), _IN_QUOTES]
# It is in no dump of the settings, so that no job, checkpoint or saved model depends on it.
Label = Annotated[
    Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)] | None,
    Field(
        exclude=True,
        description="What figures, tables and sentences call it, unless a study's `labels` differ.",
    ),
]
# A single value needs no brackets.
AS_LIST = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
DISTINCT = AfterValidator(_check_distinct)
ONE_OR_MORE = Field(min_length=1), AS_LIST, DISTINCT
