"""The names that the lines of a function used, read from its bytecode."""

import dis
from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import Any, Literal, NamedTuple

from qstudy.tracing.observation import Observation
from qstudy.tracing.origins import Line, is_library

# With one of these, code reaches attributes that it does not spell out.
_WHOLESALE = {"vars", "__dict__", "__getattribute__", "asdict", "astuple", "attrgetter"}
_WHOLESALE |= {"methodcaller", "parameters", "buffers", "children", "modules", "state_dict"}
_WHOLESALE |= {f"named_{name}" for name in ("parameters", "buffers", "children", "modules")}
_WHOLESALE |= {"get_parameter", "get_buffer", "get_submodule", "format", "format_map"}


class Use(NamedTuple):
    kind: Literal["global", "closure", "module", "attribute", "any attribute"]
    name: str
    line: Line


def used_names(code: CodeType, namespace: dict[str, Any], seen: Observation) -> Iterator[Use]:
    """Those on the lines that ran, in the functions within this one too."""
    ran = seen.lines_of(code)
    steps = [
        step
        for step in (dis.get_instructions(code) if ran else ())
        if step.positions and step.positions.lineno in ran
        if step.opname not in ("EXTENDED_ARG", "PUSH_NULL")
    ]
    for place, step in enumerate(steps):
        assert step.positions
        name, line = step.argval, (code.co_filename, step.positions.lineno or 0)
        if not isinstance(name, str):
            continue
        if "_GLOBAL" in step.opname or step.opname == "LOAD_NAME":
            yield Use("global", name, line)
        elif step.opname.endswith("_DEREF"):
            yield Use("closure", name, line)
        elif step.opname == "IMPORT_NAME":
            yield Use("module", name, line)
        elif step.opcode in dis.hasname or step.opcode in dis.hasconst:  # text serves getattr
            yield Use("attribute", name, line)
        if step.opcode in dis.hasname and (
            name in _WHOLESALE
            or (name in ("getattr", "hasattr") and _is_computed(steps[place + 1 :], namespace))
        ):
            yield Use("any attribute", name, line)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from used_names(constant, namespace, seen)


def _is_computed(arguments: list[dis.Instruction], namespace: dict[str, Any]) -> bool:
    """False for `getattr(self, "scale")`, and for `getattr(qml, name)`."""
    if len(arguments) < 3:
        return True
    owner, name, *following = arguments[:4]
    module = namespace.get(owner.argval) if owner.opname == "LOAD_GLOBAL" else None
    if isinstance(module, ModuleType) and is_library(module.__name__):
        return False
    if name.opname != "LOAD_CONST":
        return True
    # The count of arguments shows that the constant is the name, and not part of another.
    has_default = following[0].opname in ("LOAD_CONST", "LOAD_SMALL_INT")
    call = following[-1] if has_default else following[0]
    is_one_value = isinstance(owner.argval, str)  # one instruction may load two locals
    return not (is_one_value and call.opname == "CALL" and call.arg == (3 if has_default else 2))
