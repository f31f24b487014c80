import os
import py_compile
import sys

import pytest
from qstudy.core.user_files import user_file
from qstudy.errors import QStudyError


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def value_in(file):
    with user_file(file) as namespace:
        return namespace["value"]


@pytest.mark.parametrize(
    ("statement", "helper"),
    [
        ("from gates import value", "gates.py"),
        ("from .gates import value", "gates.py"),
        ("from . import gates; value = gates.value", "gates.py"),
        ("from parts.gates import value", "parts/gates.py"),
        ("from .parts import value", "parts/__init__.py"),
        (
            "import sys; sys.path.append(__file__[:-14] + 'far'); from own import value",
            "far/own.py",
        ),
    ],
)
def test_an_edit_to_a_neighbour_is_seen_and_nothing_stays(tmp_path, statement, helper):
    write(tmp_path, {"my-circuit2.py": statement, helper: "value = 1"})
    py_compile.compile(tmp_path / helper)
    before = set(sys.modules), list(sys.path), list(sys.meta_path)
    assert value_in(tmp_path / "my-circuit2.py") == 1
    written = (tmp_path / helper).stat()
    write(tmp_path, {helper: "value = 2"})  # of the same size and time, which bytecode goes by
    os.utime(tmp_path / helper, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert value_in(tmp_path / "my-circuit2.py") == 2
    assert (set(sys.modules), sys.path, sys.meta_path) == before


def test_a_file_within_a_package_reaches_its_parents(tmp_path):
    files = {"__init__.py": "", "shared.py": "value = 3", "inner/__init__.py": ""}
    write(tmp_path, files | {"inner/mine.py": "from ..shared import value"})
    assert value_in(tmp_path / "inner/mine.py") == 3


def test_it_is_a_module_and_not_a_script(tmp_path):
    text = (
        "from __future__ import annotations\nimport dataclasses\n"
        "@dataclasses.dataclass\nclass Size:\n    wires: int = 4\n"
        "value = Size().wires\nif __name__ == '__main__':\n    value = 0"
    )
    write(tmp_path, {"mine.py": text})
    assert value_in(tmp_path / "mine.py") == 4


@pytest.mark.parametrize(
    ("helper", "message"),
    [
        ("\n1 / 0", "gates.py, line 2: ZeroDivisionError"),
        ("\n\ndef (", "gates.py, line 3: SyntaxError"),
        ("import sys\nsys.exit()", "gates.py, line 2: it exits when loaded"),
    ],
)
def test_a_fault_is_pointed_at_its_line(tmp_path, helper, message):
    write(tmp_path, {"mine.py": "import gates", "gates.py": helper})
    with pytest.raises(QStudyError, match=message):
        value_in(tmp_path / "mine.py")
