rule fetch_file:
    """Download one file of a data set, or link to a copy on disk, and verify it."""
    input:
        unpack(steps.inputs("fetch_file")),
    output:
        file=DOWNLOAD,
    log:
        "results/_logs/fetch_file/{file}.log",
    localrule: True
    conda:
        "../envs/data.yaml"
    run:
        steps.run("fetch_file", locals())


rule load_dataset:
    """Convert a data set to HDF5."""
    input:
        unpack(steps.inputs("load_dataset")),
    output:
        dataset=DATASET,
    log:
        "results/_logs/load_dataset/{dataset}{ending}.log",
    priority: 1
    conda:
        "../envs/data.yaml"
    threads: steps.threads("load_dataset")
    resources:
        **steps.resources("load_dataset"),
    run:
        steps.run("load_dataset", locals())


rule fetch_encoder:
    """Download an encoder to Hugging Face's cache, and link to it."""
    input:
        unpack(steps.inputs("fetch_encoder")),
    output:
        encoder=ENCODER,
    log:
        "results/_logs/fetch_encoder/{dataset}.log",
    localrule: True
    conda:
        "../envs/text.yaml"
    run:
        steps.run("fetch_encoder", locals())


rule embed_texts:
    """Turn each text or image into a vector. Finished shards are kept for the next run."""
    input:
        unpack(steps.inputs("embed_texts")),
    output:
        embeddings=EMBEDDINGS,
    log:
        "results/_logs/embed_texts/{dataset}{ending}.log",
    conda:
        "../envs/text.yaml"
    threads: steps.threads("embed_texts")
    resources:
        **steps.resources("embed_texts"),
    run:
        steps.run("embed_texts", locals())


rule extract_features:
    """Split the rows for one seed and fold, then fit PCA and scaling on the training rows."""
    input:
        unpack(steps.inputs("extract_features")),
    output:
        features=FEATURES,
    log:
        "results/_logs/extract_features/{study}/{features}.log",
    priority: 1  # so that an impossible split is refused before anything trains
    group:
        steps.group("extract_features")
    conda:
        "../envs/data.yaml"
    resources:
        **steps.resources("extract_features"),
    run:
        steps.run("extract_features", locals())
