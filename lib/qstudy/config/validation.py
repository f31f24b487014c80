"""Validates a configuration, and words its first fault for the user."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from qstudy.config.base import nearest
from qstudy.config.root import Config
from qstudy.core.files import StrPath
from qstudy.errors import QStudyError

_PREFIX = "Error in the configuration, at"


def check_yaml(path: StrPath) -> None:
    """Name the line of a syntax error, and refuse a repeated key, of which YAML keeps the last."""
    try:
        document = yaml.compose(Path(path).read_bytes(), yaml.SafeLoader)
    except FileNotFoundError:
        raise QStudyError(f"{path}: no such file in {Path.cwd()}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise QStudyError(f"{path}, line {line}: {error.problem}") from None
    except yaml.YAMLError:
        raise QStudyError(f"{path}: expected text in UTF-8") from None
    if not isinstance(document, yaml.MappingNode):
        raise QStudyError(f"{path}: expected keys, such as 'studies:'")
    for key in _repeated_keys(document):
        raise QStudyError(f"{path}, line {key.start_mark.line + 1}: {key.value!r} is given twice")


def _repeated_keys(node: yaml.Node) -> Iterator[yaml.Node]:
    seen = set()
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if str(key.value) in seen:
            yield key
        seen.add(str(key.value))
        yield from _repeated_keys(value)


def validate(given: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(given)
    except ValidationError as error:
        raise QStudyError(f"{_PREFIX} {describe_fault(error, given)}") from None


def check_study_names(config: Config, rule_names: Collection[str]) -> None:
    """Each study is a target, so it cannot be named as a rule is."""
    for name in config.studies.keys() & set(rule_names):
        raise QStudyError(f"{_PREFIX} studies.{name}: a rule has that name; choose another")


def describe_fault(error: ValidationError, given: Any) -> str:
    fault = error.errors()[0]
    kind, context, value = fault["type"], fault.get("ctx", {}), fault["input"]
    # Pydantic's place also holds list positions and the tags of unions, which are not keys.
    place, section = [], given
    for key in fault["loc"]:
        if isinstance(section, Mapping) and key in section:
            place.append(key)
            section = section[key]
    if kind == "value_error":
        place += getattr(context["error"], "place", ())
        message = str(context["error"])
    elif kind in ("tuple_type", "too_long") or (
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
            value = context["tag"]
        choices = re.findall(r"'([^']*)'", context.get("expected") or context["expected_tags"])
        message = f"unknown value {value!r}; {nearest(value, choices)}"
    elif kind == "too_short":
        message = "expected at least one entry"
    elif kind in ("model_type", "model_attributes_type", "dict_type"):
        message = f"expected keys with values, got {value!r}"
    else:
        message = f"{fault['msg'].replace('Input should be', 'expected')}, got {value!r}"
        message = re.sub(r"expected (greater|less)", r"expected a number \1", message)
    return f"{'.'.join(map(str, place)) or 'the top level'}: {message}"
