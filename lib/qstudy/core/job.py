"""What a workflow script is given."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Job:
    """`input` and `output` hold a path, or a list of paths, under each name that the rule gives."""

    rule: str
    script: str
    input: dict[str, Any]
    output: dict[str, Any]
    settings: dict[str, Any]
    threads: int
    log: str
    code: str  # a hash of all the code that it runs
    imports: list[str]  # the packages that this code names
