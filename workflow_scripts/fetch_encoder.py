from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.core.files import atomic
    from qstudy.data.encoders.shards import download

    with atomic(snakemake.output[0]) as draft:
        draft.symlink_to(download(snakemake.params.encoder))
