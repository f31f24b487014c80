rule fetch_file:
    """Download one file of a data set, or link to a copy on disk, and verify it."""
    output:
        DOWNLOAD,
    log:
        "results/_logs/fetch_file/{file}.log",
    localrule: True
    conda:
        "../envs/data.yaml"
    params:
        # Snakemake ignores changes in a function of `output`, so a new source fetches nothing again.
        file=lambda wildcards, output: DOWNLOADS[wildcards.file]._asdict(),
    script:
        "../workflow_scripts/fetch_file.py"


rule load_dataset:
    """Convert a data set to HDF5."""
    input:
        dataset_files,
    output:
        DATASET,
    log:
        "results/_logs/load_dataset/{dataset}.log",
    conda:
        "../envs/data.yaml"
    threads: lambda wildcards: 8 if DATASETS[wildcards.dataset].kind in ("coco", "images") else 1
    resources:
        **sized(conversion_cost),
    params:
        dataset=lambda wildcards: DATASETS[wildcards.dataset].conversion,
        contents=folder_contents,
        code=conversion_code,
    script:
        "../workflow_scripts/load_dataset.py"


rule fetch_encoder:
    """Download a text encoder to Hugging Face's cache, and link to it."""
    output:
        ENCODER,
    log:
        "results/_logs/fetch_encoder/{dataset}.log",
    localrule: True
    conda:
        "../envs/text.yaml"
    params:
        encoder=lambda wildcards: DATASETS[wildcards.dataset].encoder,
    run:
        script_with_tokens("workflow_scripts/fetch_encoder.py", withheld("huggingface"), locals())


rule embed_texts:
    """Turn each text into a vector. Finished shards are kept, so a second run only joins them."""
    input:
        dataset=DATASET,
        encoder=ENCODER,
    output:
        EMBEDDINGS,
    log:
        "results/_logs/embed_texts/{dataset}.log",
    conda:
        "../envs/text.yaml"
    threads: 16
    resources:
        **sized(embedding_cost),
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
    group:
        packed("features", feature_cost)
    conda:
        "../envs/data.yaml"
    resources:
        **sized(feature_cost),
    params:
        study=of_study("split"),
        features=feature_settings,
        code=feature_code,
    script:
        "../workflow_scripts/extract_features.py"
