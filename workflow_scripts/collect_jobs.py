from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.hardware.steps import collect_jobs

    collect_jobs(
        snakemake.wildcards.study, snakemake.input[0], snakemake.params.ledger, snakemake.output[0]
    )
