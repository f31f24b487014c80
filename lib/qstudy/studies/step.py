"""One job of a plan: all that a rule needs to know of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import qstudy
from qstudy.core.secrets import Service
from qstudy.studies.costs import Cost

_SCRIPTS = Path(qstudy.SNAKEFILE).with_name("workflow_scripts")


@dataclass(frozen=True)
class Step:
    """It runs again when its settings, its inputs, its sources or its code change."""

    script: str | Path  # a name in workflow_scripts/, or a path; it defines `main(job)`
    output: str  # the first of the rule's
    inputs: dict[str, str | list[str]] = field(default_factory=dict)  # other steps' outputs
    settings: dict[str, Any] = field(default_factory=dict)  # as JSON holds them
    cost: Cost = Cost()  # noqa: RUF009
    stage: str | None = None  # on a cluster, short steps of one stage share an allocation
    threads: int = 1
    sources: Sequence[Path] = ()  # users' data
    code_files: Sequence[Path] = ()  # code that the script does not import by name, such as users'
    unused: tuple[str, ...] = ()  # patterns of modules that the script could import, and will not
    but: str = ""  # the one among those that it will
    after: Sequence[str] = ()  # outputs that it waits for if they are being made, and never reads
    is_kept: bool = False  # a download, which is right whatever has changed
    service: Service | None = None  # whose token it is given

    @property
    def script_path(self) -> Path:
        return self.script if isinstance(self.script, Path) else _SCRIPTS / f"{self.script}.py"
