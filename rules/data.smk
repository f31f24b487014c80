rule fetch_file:
    """Download one file of a data set, or link to a copy on disk, and verify it."""
    output:
        "results/_shared/downloads/{file}",
    log:
        "results/_logs/fetch_file/{file}.log",
    localrule: True
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=500,
        runtime=600,
    params:
        # Snakemake ignores changes in a function of `output`, so a new source fetches nothing again.
        file=lambda wildcards, output: DOWNLOADS[output[0]]._asdict(),
    script:
        "../workflow_scripts/fetch_file.py"


rule load_dataset:
    """Convert a data set to HDF5."""
    input:
        lambda wildcards: list(downloads_of(wildcards.dataset)),
    output:
        DATASET,
    log:
        "results/_logs/load_dataset/{dataset}.log",
    conda:
        "../envs/data.yaml"
    threads: lambda wildcards: 8 if DATASETS[wildcards.dataset].kind == "coco" else 1
    resources:
        mem_mb=3000,
        runtime=60,
    params:
        dataset=lambda wildcards: DATASETS[wildcards.dataset].conversion,
        code=code("load_dataset"),
    script:
        "../workflow_scripts/load_dataset.py"


rule embed_texts:
    """Turn each text into a vector. Finished shards are kept, so a second run only joins them."""
    input:
        DATASET,
    output:
        EMBEDDINGS,
    log:
        "results/_logs/embed_texts/{dataset}.log",
    conda:
        "../envs/text.yaml"
    threads: 16
    resources:
        mem_mb=4000,
        runtime=240,
    params:
        encoder=lambda wildcards: DATASETS[wildcards.dataset].embedding,
        encoder_files=encoder_files,
        code=code("embed_texts"),
    script:
        "../workflow_scripts/embed_texts.py"


rule extract_features:
    """Split the rows for one seed, then fit PCA and scaling on the training rows."""
    input:
        unpack(feature_inputs),
    output:
        FEATURES,
    log:
        "results/_logs/extract_features/{study}/n{inputs}{variant}_seed{seed}.log",
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        study=of_study("split"),
        features=feature_settings,
        code=code("extract_features"),
    script:
        "../workflow_scripts/extract_features.py"
