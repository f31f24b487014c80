from pathlib import Path
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.studies.reporting import write_table

    write_table(Path(snakemake.output[0]).parent.parent, snakemake.wildcards.table)
