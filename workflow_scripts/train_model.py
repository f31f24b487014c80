from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.config.models import Job
    from qstudy.config.study import Run
    from qstudy.training.job import adopt_front_end, train

    run, settings = Run.of(snakemake.wildcards), Job(**snakemake.params.job)
    inputs, outputs = dict(snakemake.input), dict(snakemake.output)
    if settings.model.kind == "cnn":
        adopt_front_end(run, inputs, outputs)
    else:
        train(run, settings, inputs, outputs, snakemake.params.code)
