from pathlib import Path
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.config.data_forms import Encoder
    from qstudy.core.hdf5 import load_arrays, save_arrays
    from qstudy.text.shards import embed_texts

    texts, output = list(load_arrays(snakemake.input.dataset)["inputs"]), Path(snakemake.output[0])
    folder = Path(snakemake.input.encoder).readlink().parent  # so that it needs no network
    encoder = Encoder(**snakemake.params.encoder | {"encoder": str(folder)})
    save_arrays(output, embed_texts(texts, encoder, output.with_name("shards")))
