rule collect_table:
    """Gather a study's runs into one long table."""
    input:
        run_records,
    output:
        "results/{study}/{table}",
    log:
        "results/_logs/collect_table/{study}/{table}.log",
    wildcard_constraints:
        table=r"(runs|history|predictions|classes|tuning|outputs|jobs|embeddings|paths|scan|notes)\.csv|draws\.parquet",
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        code=code("collect_table"),
    script:
        "../workflow_scripts/collect_table.py"


rule compare_models:
    """Summarise each model over seeds, and test each pair."""
    input:
        "results/{study}/runs.csv",
        "results/{study}/settings.json",
    output:
        summary="results/{study}/summary.csv",
        comparisons="results/{study}/comparisons.csv",
    log:
        "results/_logs/compare_models/{study}.log",
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        code=code("compare_models"),
    script:
        "../workflow_scripts/compare_models.py"


rule compare_features:
    """Test each change of scaling or whitening alone, for each model."""
    input:
        "results/{study}/runs.csv",
    output:
        "results/{study}/changes.csv",
    log:
        "results/_logs/compare_features/{study}.log",
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        code=code("compare_features"),
    script:
        "../workflow_scripts/compare_features.py"


rule compare_predictions:
    """Test each pair of models on each seed's test rows."""
    input:
        "results/{study}/predictions.csv",
        "results/{study}/settings.json",
    output:
        "results/{study}/mcnemar.csv",
    log:
        "results/_logs/compare_predictions/{study}.log",
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        code=code("compare_predictions"),
    script:
        "../workflow_scripts/compare_predictions.py"
