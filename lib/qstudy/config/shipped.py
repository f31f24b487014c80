"""The files of circuits and models that the shipped studies name."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

import qstudy

FOLDER = "published"


def _or_shipped(path: Path) -> Path:
    """So that the shipped configuration works in any folder. A copy there comes first."""
    if path.parts[:1] != (FOLDER,) or path.exists():
        return path
    shipped = Path(qstudy.SNAKEFILE).parent / path
    return shipped if shipped.is_file() else path


CodeFile = Annotated[Path, AfterValidator(_or_shipped)]
