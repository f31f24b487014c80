"""Reads YAML as people mean it, where PyYAML's rules of 2005 would change what they typed."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from qstudy.errors import QStudyError

# Their values name things, so `no`, `007` and `1.10` are names there, not False, 7 and 1.1.
_KEYS_OF_NAMES = {
    *("classes", "positive", "label", "labels", "text", "time", "group", "split", "colour"),
    *(
        "columns",
        "ignore",
        "categories",
        "missing",
        "decimal",
        "inputs",
        "table",
        "path",
        "file",
        "credit",
    ),
    *("dataset", "study", "studies", "models", "circuits", "checksums"),
}
_MAPPINGS_OF_NAMES = {"labels", "checksums"}
_TAG = "tag:yaml.org,2002:"


class _Loader(yaml.CSafeLoader):
    def construct_whole_number(self, node: yaml.ScalarNode) -> int | str:
        """010 is ten, not eight, and 1:30 is text, not ninety."""
        if ":" in node.value:
            return node.value
        is_decimal = re.fullmatch(r"[-+]?\d+", node.value)
        return int(node.value) if is_decimal else self.construct_yaml_int(node)


_Loader.add_constructor(f"{_TAG}int", _Loader.construct_whole_number)
_Loader.add_constructor(f"{_TAG}timestamp", lambda loader, node: node.value)
_Loader.add_implicit_resolver(f"{_TAG}int", re.compile(r"[-+]?\d+$"), list("-+0"))
_Loader.add_implicit_resolver(
    f"{_TAG}float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"), list("-+.0123456789")
)


def parse_yaml(text: str, name: str) -> Any:
    """The content of a file of this name. An error gives the line, also for a repeated key.

    >>> parse_yaml("{classes: [yes, no, 007, 3], rate: 1e-3, spend: no}", "config.yaml")
    {'classes': ['yes', 'no', '007', 3], 'rate': 0.001, 'spend': False}
    """
    loader = _Loader(_with_plain_spaces(text))
    try:
        if (document := loader.get_single_node()) is None:
            return None
        mappings = list(_mappings(document, set()))
        if repeated := [key for mapping in mappings for key in _repeated_keys(mapping)]:
            lines = (f"line {key.start_mark.line + 1}: {key.value!r}" for key in repeated)
            raise QStudyError("\n".join(f"{name}, {line} is given twice" for line in lines))
        # Under `settings` are the arguments of users' functions, where `time: 0.1` is a number.
        arguments = {own for m in mappings for key, own in m.value if key.value == "settings"}
        for mapping in (own for own in mappings if own not in arguments):
            mapping.value = [_with_names(key, value) for key, value in mapping.value]
        return loader.construct_document(document)
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        problem = " ".join(filter(None, [error.problem, error.context]))
        line = "".join(text.splitlines()[number : number + 1])
        if re.match(r" *\t", line):
            problem = "it is indented with a tab, and other lines with spaces"
        elif line.lstrip().startswith("```"):
            problem = "``` marks a block of code in Markdown, and is not YAML; remove such lines"
        raise QStudyError(f"{name}, line {number + 1}: {problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        if isinstance(error, QStudyError):
            raise
        raise QStudyError(f"{name} is not YAML: {str(error).splitlines()[0]}") from None


def _with_plain_spaces(text: str) -> str:
    """Web pages indent with no-break spaces. Tabs are clear where no line starts with a space."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    text = re.sub(r"(?m)^[ \t]+(?=#|\r?$)", "", text)
    if re.search(r"(?m)^ ", text):
        return text
    return re.sub(r"(?m)^\t+", lambda tabs: "    " * len(tabs[0]), text)


def _mappings(node: yaml.Node, seen: set[yaml.Node]) -> Iterator[yaml.MappingNode]:
    if node in seen or isinstance(node, yaml.ScalarNode):  # an alias repeats its node
        return
    seen.add(node)
    is_mapping = isinstance(node, yaml.MappingNode)
    if isinstance(node, yaml.MappingNode):
        yield node
    for entry in node.value:
        yield from _mappings(entry[1] if is_mapping else entry, seen)


def _repeated_keys(mapping: yaml.MappingNode) -> Iterator[yaml.Node]:
    seen = set()
    for key, _ in mapping.value:
        if str(key.value) in seen and key.value != "<<":
            yield key
        seen.add(str(key.value))


def _with_names(key: yaml.Node, value: yaml.Node) -> tuple[yaml.Node, yaml.Node]:
    """A pair whose key, and whose value if it names things, are kept as they were typed."""
    if str(key.value) in _KEYS_OF_NAMES and value.tag != f"{_TAG}null":
        if isinstance(value, yaml.SequenceNode):
            value = yaml.SequenceNode(value.tag, [*map(_as_typed, value.value)])
        elif isinstance(value, yaml.MappingNode) and key.value in _MAPPINGS_OF_NAMES:
            value = yaml.MappingNode(value.tag, [(*map(_as_typed, own),) for own in value.value])
        else:
            value = _as_typed(value)
    return _as_typed(key) if key.tag == f"{_TAG}bool" else key, value


def _as_typed(node: yaml.Node) -> yaml.Node:
    if not isinstance(node, yaml.ScalarNode) or re.fullmatch(r"0|-?[1-9]\d{0,17}", node.value):
        return node
    return yaml.ScalarNode(f"{_TAG}str", node.value, node.start_mark, node.end_mark)
