for kind in sorted({s.kind for s in STUDIES.values() if contents_of(s.kind).COLLECTED}):

    rule:
        """Gather a study's runs into long tables."""
        name:
            f"collect_{kind}_tables"
        input:
            records=run_records,
            settings="results/{study}/settings.json",
        output:
            [f"results/{{study}}/{file}" for file in contents_of(kind).COLLECTED],
        log:
            "results/_logs/collect_tables/{study}.log",
        wildcard_constraints:
            study=any_of(STUDIES, lambda study: study.kind == kind),
        group:
            SUMMARY
        conda:
            "../envs/report.yaml"
        resources:
            **sized(summary_cost),
        params:
            code=code("collect_tables"),
        script:
            "../workflow_scripts/collect_tables.py"


rule compare_models:
    """Summarise each model over seeds, and test each pair."""
    input:
        collected,
    output:
        summary="results/{study}/summary.csv",
        comparisons="results/{study}/comparisons.csv",
    log:
        "results/_logs/compare_models/{study}.log",
    group:
        SUMMARY
    conda:
        "../envs/report.yaml"
    resources:
        **sized(summary_cost),
    params:
        code=code("compare_models"),
    script:
        "../workflow_scripts/compare_models.py"


rule compare_features:
    """Test each change of scaling or whitening alone, for each model."""
    input:
        collected,
    output:
        "results/{study}/changes.csv",
    log:
        "results/_logs/compare_features/{study}.log",
    group:
        SUMMARY
    conda:
        "../envs/report.yaml"
    resources:
        **sized(summary_cost),
    params:
        code=code("compare_features"),
    script:
        "../workflow_scripts/compare_features.py"


rule compare_predictions:
    """Test each pair of models on each seed's test rows."""
    input:
        collected,
    output:
        "results/{study}/mcnemar.csv",
    log:
        "results/_logs/compare_predictions/{study}.log",
    group:
        SUMMARY
    conda:
        "../envs/report.yaml"
    resources:
        **sized(summary_cost),
    params:
        code=code("compare_predictions"),
    script:
        "../workflow_scripts/compare_predictions.py"
