from pathlib import Path
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.core.hdf5 import save_arrays
    from qstudy.data.encoders.shards import embed_dataset

    output = Path(snakemake.output[0])
    folder = Path(snakemake.input.encoder).readlink().parent  # so that it needs no network
    settings = snakemake.params.encoder | {"encoder": str(folder)}
    save_arrays(
        output, embed_dataset(snakemake.input.dataset, settings, output.with_name("shards"))
    )
