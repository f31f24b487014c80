from pathlib import Path
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.studies.reporting import compare_models

    compare_models(Path(snakemake.output[0]).parent)
