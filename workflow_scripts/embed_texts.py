from pathlib import Path
from typing import Any

from qstudy.jobs import job

snakemake: Any

with job(snakemake.log[0]):
    from qstudy.config.datasets import Encoder
    from qstudy.data.store import load_arrays, save_arrays
    from qstudy.text.shards import embed_texts

    texts, output = list(load_arrays(snakemake.input[0])["inputs"]), Path(snakemake.output[0])
    encoder = Encoder(**snakemake.params.encoder)
    save_arrays(output, embed_texts(texts, encoder, output.with_name("shards")))
