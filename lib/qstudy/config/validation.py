"""Reads and validates a configuration, and words all its faults for the user."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from qstudy.config.base import Faults, Section, nearest
from qstudy.config.yaml_file import parse_yaml
from qstudy.core.decoding import decode
from qstudy.core.files import StrPath
from qstudy.errors import QStudyError

PREFIX = "Error in the configuration, at"
Place = tuple[str | int, ...]


class Fault(NamedTuple):
    place: Place
    message: str

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.place)) or 'the top level'}: {self.message}"


def read_config(path: StrPath) -> dict[str, Any]:
    """The content of a YAML or JSON file, not yet validated."""
    try:
        text = decode(Path(path).read_bytes())
    except FileNotFoundError:
        raise QStudyError(f"{path}: no such file in {Path.cwd()}") from None
    except (OSError, QStudyError) as error:
        raise QStudyError(f"{path}: {error}") from None
    if not isinstance(content := parse_yaml(text, str(path)), dict):
        raise QStudyError(f"{path}: expected keys, such as 'studies:'")
    return content


def validated[S: Section](section: type[S], given: Mapping[str, Any]) -> S:
    """The section, or an error with a line for each of its faults."""
    try:
        return section.model_validate(given)
    except ValidationError as error:
        faults = _faults(error, given)
    faults += _hidden_faults(section, given, faults)
    raise QStudyError("\n".join(f"{PREFIX} {fault}" for fault in faults))


def describe_fault(error: ValidationError, given: Any) -> str:
    """A line for each fault that Pydantic found in `given`."""
    return "\n".join(map(str, _faults(error, given)))


def _hidden_faults(
    section: type[Section], given: Mapping[str, Any], known: list[Fault]
) -> list[Fault]:
    """A check of several keys runs only once each is valid, so try again without the faulty."""
    hidden, removed, latest = list[Fault](), list[Place](), known
    while (rest := _without(given, [fault.place for fault in latest])) != given:
        given, removed = rest, removed + [fault.place for fault in latest]
        try:
            section.model_validate(given)
            break
        except ValidationError as error:
            latest = _faults(error, given)
        hidden += [fault for fault in latest if not _may_follow_from(fault, removed)]
    return hidden


def _without(section: Any, places: list[Place]) -> Any:
    """A copy without the keys at these places, or without the last key on the way to each."""
    kept = dict(section)
    for key, value in section.items():
        below = [place[1:] for place in places if place[:1] == (key,)]
        is_deeper = isinstance(value, Mapping) and all(own and own[0] in value for own in below)
        if below and is_deeper:
            kept[key] = _without(value, below)
        elif below:
            del kept[key]
    return kept


def _may_follow_from(fault: Fault, removed: list[Place]) -> bool:
    """Whether the fault may be no more than the result of a key that was taken out."""
    words = re.findall(r"[\w-]+", fault.message.partition(";")[0])
    is_about_a_name = fault.message.startswith(("unknown ", "no file", "no folder"))
    return any(
        all(own == other for own, other in zip(fault.place, place, strict=False))
        or (fault.place[:2] == place[:2] and not is_about_a_name)
        or (fault.place[:2] != place[:2] and place[1:] and place[1] in words)
        or (len(place) == 1 and is_about_a_name)  # a whole section, whose names are then unknown
        for place in removed
    )


def _faults(error: ValidationError, given: Any) -> list[Fault]:
    faults: list[Fault] = []
    for details in error.errors():
        for fault in _worded(details, given):
            # A union of types has a fault for each type.
            is_repeated = fault.message.startswith("expected") and any(
                other.place == fault.place for other in faults
            )
            if not is_repeated and fault not in faults:
                faults.append(fault)
    meant = {  # a misspelt key is also a missing one
        Fault(fault.place[:-1], f"{found[1]} is missing")
        for fault in faults
        if (found := re.fullmatch(r"unknown key; did you mean ('\w+')\?", fault.message))
    }
    return [fault for fault in faults if fault not in meant]


def _worded(fault: ErrorDetails, given: Any) -> Iterator[Fault]:
    kind, context, value = fault["type"], fault.get("ctx", {}), fault["input"]
    place = _keys_on_path(fault["loc"], given)
    if kind == "value_error":
        raised = context["error"]
        for own in raised.found if isinstance(raised, Faults) else [raised]:
            yield Fault((*place, *getattr(own, "place", ())), str(own))
        return
    if kind in ("tuple_type", "too_long") or (
        kind == "missing" and isinstance(fault["loc"][-1], int)
    ):
        message = f"expected [low, high], got {value!r}"
    elif kind == "missing":
        message = f"{fault['loc'][-1]!r} is missing"
    elif kind == "union_tag_not_found":
        keys = "'kind'" if context["discriminator"] == "'kind'" else "'builtin' or 'file'"
        message = f"expected {keys} as a key, got {value!r}"
    elif kind in ("literal_error", "union_tag_invalid"):
        if kind == "union_tag_invalid":
            place.append(context["discriminator"].strip("'"))
            value = value[place[-1]] if isinstance(value, Mapping) else context["tag"]
        choices = re.findall(r"'([^']*)'", context.get("expected") or context["expected_tags"])
        fault_text = "it has no value" if value is None else f"unknown value {value!r}"
        message = f"{fault_text}; {nearest(value, choices)}"
    elif kind == "too_short":
        message = "expected at least one entry"
    elif kind in ("model_type", "model_attributes_type", "dict_type"):
        message = f"expected keys with values, got {value!r}"
    else:
        message = f"{fault['msg'].replace('Input should be', 'expected')}, got {value!r}"
        message = re.sub(r"expected (greater|less)", r"expected a number \1", message)
    yield Fault(tuple(place), message)


def _keys_on_path(path: Place, section: Any) -> list[str | int]:
    """Pydantic's path also holds positions in lists, and the tags of unions."""
    keys, tag = [], None
    for step in path:
        if step == tag:  # `kind: table` may stand beside a key `table`
            tag = None
        elif isinstance(section, Mapping) and step in section:
            keys.append(step)
            section = section[step]
            tag = section.get("kind") if isinstance(section, Mapping) else None
    return keys
