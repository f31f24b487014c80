"""What is to be learnt, and how it is scored. Importing this package loads no heavy library."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from qstudy.core.plugins import names_in

if TYPE_CHECKING:
    from qstudy.tasks.task import Task


def score_names(kind: str) -> tuple[str, ...]:
    return names_in(f"tasks.scores.{kind}")


@cache
def task_for(kind: str) -> Task:
    """The task of a study of kind `classify` or `regress`."""
    task = import_module(f"qstudy.tasks.{kind}").TASK
    modules = {n: import_module(f"qstudy.tasks.scores.{kind}.{n}") for n in score_names(kind)}
    return task({name: module.SCORE for name, module in modules.items()})
