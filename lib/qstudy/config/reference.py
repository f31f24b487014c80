"""Prints the configuration's reference page, from the models: `make docs`."""

import json
from collections.abc import Iterator
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from qstudy.config.base import Section
from qstudy.config.circuits import DilatedQcnn, Qcnn, StronglyEntangling, UserCircuit
from qstudy.config.classify import Classify, Features, Split, Training
from qstudy.config.datasets import Digits
from qstudy.config.metrics import Metrics
from qstudy.config.root import Config
from qstudy.config.study import Study

_SECTIONS: dict[str, type[Section]] = {
    "Top level": Config,
    "`datasets.NAME`": Digits,
    "`circuits.NAME`: QCNN": Qcnn,
    "`circuits.NAME`: dilated QCNN": DilatedQcnn,
    "`circuits.NAME`: strongly entangling": StronglyEntangling,
    "`circuits.NAME`: your own": UserCircuit,
    "`studies.NAME`": Study,
    "`studies.NAME`: metrics": Metrics,
    "`studies.NAME`: classify": Classify,
    "`studies.NAME.split`": Split,
    "`studies.NAME.features`": Features,
    "`studies.NAME.training`": Training,
}
_INTRODUCTION = """# Configuration

<!-- Generated from lib/qstudy/config by `make docs`. -->

Snakemake reads `config.yaml` in the working directory, and qstudy checks it before any job starts.
A name has letters, digits, `_` and `-`, and starts with a letter. Built-in circuits and `digits`
need no entry of their own unless you change a setting.
"""


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if isinstance(value := field.default, Section | dict | None):
        return ""
    rounded = json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 4))
    return f"`{json.dumps(rounded)}`".replace('"', "")


def _lines() -> Iterator[str]:
    yield _INTRODUCTION
    for title, section in _SECTIONS.items():
        yield f"## {title}\n\n{section.__doc__}\n\n| Key | Default | Meaning |\n|---|---|---|"
        for key, field in sorted(
            section.model_fields.items(), key=lambda f: not f[1].is_required()
        ):
            if section is not Study and key in Study.model_fields:
                continue
            meaning = field.description
            if get_origin(field.annotation) is Literal:
                meaning = f"{' or '.join(f'`{c}`' for c in get_args(field.annotation))}. {meaning}"
            yield f"| `{key}` | {_default(field)} | {meaning} |"
        yield ""


def reference_page() -> str:
    return "\n".join(_lines())


if __name__ == "__main__":
    print(reference_page(), end="")
