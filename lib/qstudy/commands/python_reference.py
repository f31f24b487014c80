"""Prints the manual's Python reference, from the docstrings of the public names."""

import ast
import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from textwrap import dedent
from typing import Any

INTRODUCTION = """\
# Python reference

Every public name, with its arguments and an example. [The Python interface](python.md) shows how
they are used together. `make docs` writes this page from the docstrings, which `help()` shows too.
The examples assume that you have imported the name, and NumPy as `np`.
"""
# All of a package's `__all__`, or these names of a module.
PUBLIC: dict[str, list[str]] = {
    "qstudy": [],
    "qstudy.models.saved": ["SavedModel"],
    "qstudy.metrics": [],
    "qstudy.manifold": [],
    "qstudy.circuits.builtin.qcnn": ["qcnn"],
    "qstudy.circuits.loading": ["checked_trace"],
    "qstudy.simulator.runner": ["Simulator"],
    "qstudy.errors": ["QStudyError", "TraceError", "TooLargeError", "DataNotice", "FallbackNotice"],
}
_NOT_CALLED = ("SavedModel", "TraceError")  # by users
_HEADING = re.compile(
    r"^(Args|Returns|Raises|Attributes|Shapes|Examples?):\n((?:\n|    .*\n)*)", re.M
)


def public_names() -> dict[str, Any]:
    found: dict[str, Any] = {}
    for path, names in PUBLIC.items():
        module = import_module(path)
        found |= {f"{path}.{name}": getattr(module, name) for name in names or module.__all__}
    return {name: own for name, own in found.items() if callable(own)}


def reference() -> str:
    names = public_names()
    links = (f"[`{name.rpartition('.')[2]}`](#{name.replace('.', '').lower()})" for name in names)
    blocks, first_with = [INTRODUCTION, ", ".join(links)], dict[str, str]()
    for name, own in names.items():
        blocks.append(f"## `{name}`")
        if signature := _signature(own):
            blocks.append(f"```text\n{own.__name__}({signature})\n```")
        for block in _markdown(own.__doc__):
            is_repeated = block.count("\n") > 20 and first_with.setdefault(block, name) != name
            blocks.append(f"As for `{first_with[block]}`." if is_repeated else block)
        for method, function in vars(own).items() if inspect.isclass(own) else ():
            if inspect.isfunction(function) and function.__doc__ and not method.startswith("_"):
                blocks += [f"### `{own.__name__}.{method}({_signature(function)})`"]
                blocks += _markdown(function.__doc__)
    return "\n\n".join(block.strip() for block in blocks)


def _signature(own: Any) -> str:
    """As it is written in the source, without its annotations."""
    function = own.__init__ if inspect.isclass(own) else own
    if not inspect.isfunction(function) or own.__name__ in _NOT_CALLED:
        return ""
    definition: Any = ast.parse(dedent(inspect.getsource(function))).body[0]
    for node in ast.walk(definition.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    arguments = ast.unparse(definition.args).removeprefix("self").removeprefix(", ")
    return (
        re.sub(r"(.{70,}?,) ", "\\1\n    ", arguments) if "." not in own.__qualname__ else arguments
    )


def _markdown(docstring: str) -> Iterator[str]:
    text, *sections = _HEADING.split(inspect.cleandoc(docstring) + "\n")
    yield from _paragraphs(text)
    for heading, body, after in zip(*(sections[start::3] for start in range(3)), strict=True):
        body = dedent(body)
        if heading in ("Args", "Raises", "Attributes"):
            body = re.sub(r"^(\S[^:]*):", r"- `\1`:", body, flags=re.M)
        yield f"**{heading.replace('Args', 'Arguments')}**"
        yield from _paragraphs(body + after)


def _paragraphs(text: str) -> Iterator[str]:
    for paragraph in filter(None, text.strip().split("\n\n")):
        if paragraph.startswith(">>>"):
            paragraph = "```pycon\n" + re.sub(r" *# doctest:.*", "", paragraph) + "\n```"
        yield paragraph


if __name__ == "__main__":
    print(reference())
