from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.config.study import Run
    from qstudy.hardware.steps import analyse_jobs

    analyse_jobs(
        Run.of(snakemake.wildcards).columns,
        snakemake.input.model,
        snakemake.input.collected,
        snakemake.params.ledger,
        **snakemake.output,
    )
