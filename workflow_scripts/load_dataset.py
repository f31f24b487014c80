from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.config.datasets import parse_dataset
    from qstudy.data.converting import convert

    dataset = parse_dataset(snakemake.params.dataset)
    paths = dict(zip(getattr(dataset, "files", ()), snakemake.input, strict=False))
    convert(dataset, paths, snakemake.output[0], snakemake.threads)
