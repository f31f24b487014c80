from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.config.hardware import Hardware
    from qstudy.hardware.steps import submit_jobs

    submit_jobs(
        snakemake.wildcards.study,
        Hardware(**snakemake.params.study),
        snakemake.input.models,
        snakemake.params.ledger,
        snakemake.output[0],
    )
