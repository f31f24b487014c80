from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.config.models import Job
    from qstudy.config.study import Run
    from qstudy.training.job import train

    run, settings = Run("cnn", 0, 0, int(snakemake.wildcards.seed)), Job(**snakemake.params.job)
    train(run, settings, dict(snakemake.input), dict(snakemake.output), snakemake.params.code)
