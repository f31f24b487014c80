rule load_dataset:
    """Convert a data set to HDF5."""
    output:
        DATASET,
    log:
        "results/_logs/load_dataset/{dataset}.log",
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        code=code("load_dataset"),
    script:
        "../workflow_scripts/load_dataset.py"


rule extract_features:
    """Split the rows for one seed, then fit PCA and scaling on the training rows."""
    input:
        lambda wildcards: DATASET.format(dataset=STUDIES[wildcards.study].dataset),
    output:
        FEATURES,
    log:
        "results/_logs/extract_features/{study}/n{inputs}_seed{seed}.log",
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        study=of_study("split"),
        features=feature_settings,
        code=code("extract_features"),
    script:
        "../workflow_scripts/extract_features.py"
