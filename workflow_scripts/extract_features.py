from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.config.splits import Features, Split
    from qstudy.core.hdf5 import load_arrays, open_arrays, save_arrays
    from qstudy.data.features import extract_features

    embedded = snakemake.input.get("embedded")
    with open_arrays(snakemake.input.dataset) as dataset:
        features = extract_features(
            dataset,
            int(snakemake.wildcards.inputs),
            Split(**snakemake.params.study["split"]),
            Features(**snakemake.params.features),
            int(snakemake.wildcards.seed),
            load_arrays(embedded) if embedded else None,
        )
    save_arrays(snakemake.output[0], features)
