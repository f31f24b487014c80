from pathlib import Path
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.studies.reporting import collect_tables

    collect_tables(Path(snakemake.output[0]).parent, snakemake.input.records)
