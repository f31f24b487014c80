from pathlib import Path
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.studies.reporting import write_report

    write_report(
        Path(snakemake.output[0]).parent,
        snakemake.input.records,
        dict(zip(snakemake.params.drawn, snakemake.input.drawings, strict=True)),
    )
