"""Sections in which a list stands for several values to try."""

import math
from collections.abc import Collection, Mapping
from itertools import product
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from qstudy.config.base import Misplaced, Section
from qstudy.core.limits import MAX_CANDIDATES

Choices = dict[str, Any]


def listed(choices: Mapping[str, Any]) -> dict[str, list[Any]]:
    return {key: values for key, values in choices.items() if isinstance(values, list)}


def candidate_count(choices: Mapping[str, Any]) -> int:
    return math.prod(map(len, listed(choices).values()))


def combinations(choices: Mapping[str, Any]) -> list[Choices]:
    """Every combination of the lists, in which the last one varies fastest."""
    lists = listed(choices)
    return [{**choices, **dict(zip(lists, own, strict=True))} for own in product(*lists.values())]


def check_grid(choices: Choices) -> Choices:
    if not (count := candidate_count(choices)):
        raise ValueError("expected at least one entry in each list")
    if count > MAX_CANDIDATES:
        raise ValueError(f"this is {count:,} combinations; the limit is {MAX_CANDIDATES:,}")
    return choices


Grid = Annotated[Choices, AfterValidator(check_grid)]


def candidates[S: Section](section: type[S], choices: Mapping[str, Any]) -> list[S]:
    """Every combination of the lists.

    >>> from qstudy.config.training import Training
    >>> [(c.epochs, c.patience) for c in candidates(Training, {"epochs": [1, 2], "patience": 3})]
    [(1, 3), (2, 3)]
    """
    return [section.model_validate(own) for own in combinations(choices)]


def choices_of(
    section: type[Section], lists: Collection[str] | None = None, with_defaults: bool = True
) -> BeforeValidator:
    """Validates such a section, in which the keys `lists`, or all keys, may hold a list."""

    def validate(given: Any) -> Choices:
        if not isinstance(given, dict):
            section.model_validate(given)  # refuses all but a blank
            given = {}
        for key, values in listed(given).items():
            if lists is not None and key not in lists and key in section.model_fields:
                raise Misplaced(f"expected one value, got {values}", key)
            if not values:
                raise Misplaced("expected at least one entry", key)
        check_grid(given)
        checked = [vars(candidate) for candidate in candidates(section, given)]
        choices = {}
        for key in section.model_fields if with_defaults else given:
            values = list(dict.fromkeys(candidate[key] for candidate in checked))
            choices[key] = values if len(values) > 1 else values[0]
        return choices

    return BeforeValidator(validate)
