from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.config.datasets import Download
    from qstudy.data.fetching import fetch

    fetch(Download(**snakemake.params.file), snakemake.output[0])
