rule collect_runs:
    """Gather a study's runs into long tables."""
    input:
        run_records,
    output:
        runs="results/{study}/runs.csv",
        history="results/{study}/history.csv",
        predictions="results/{study}/predictions.csv",
    log:
        "results/_logs/collect_runs/{study}.log",
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        code=code("collect_runs"),
    script:
        "../workflow_scripts/collect_runs.py"


rule compare_models:
    """Summarise each model over seeds, and test each pair."""
    input:
        runs="results/{study}/runs.csv",
        predictions="results/{study}/predictions.csv",
    output:
        summary="results/{study}/summary.csv",
        comparisons="results/{study}/comparisons.csv",
        mcnemar="results/{study}/mcnemar.csv",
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
