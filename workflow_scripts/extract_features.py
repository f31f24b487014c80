from typing import Any

from qstudy.jobs import job

snakemake: Any

with job(snakemake.log[0]):
    from qstudy.config.classify import Features, Split
    from qstudy.data.features import extract_features
    from qstudy.data.store import load_arrays, save_arrays

    features = extract_features(
        load_arrays(snakemake.input[0]),
        int(snakemake.wildcards.inputs),
        Split(**snakemake.params.study["split"]),
        Features(**snakemake.params.features),
        int(snakemake.wildcards.seed),
    )
    save_arrays(snakemake.output[0], features)
