for kind, files in PLAN.collected.items():

    rule:
        """Gather a study's runs into long tables."""
        name:
            f"collect_{kind}_tables"
        input:
            unpack(steps.inputs("collect_tables")),
        output:
            tables=[f"results/{{study}}/{file}" for file in files],
        log:
            "results/_logs/collect_tables/{study}.log",
        wildcard_constraints:
            study=PLAN.studies_of(kind),
        group:
            steps.group("collect_tables")
        conda:
            "../envs/report.yaml"
        resources:
            **steps.resources("collect_tables"),
        run:
            steps.run("collect_tables", locals())


rule compare_models:
    """Summarise each model over seeds and folds, and test each pair."""
    input:
        unpack(steps.inputs("compare_models")),
    output:
        summary="results/{study}/summary.csv",
        comparisons="results/{study}/comparisons.csv",
    log:
        "results/_logs/compare_models/{study}.log",
    group:
        steps.group("compare_models")
    conda:
        "../envs/report.yaml"
    resources:
        **steps.resources("compare_models"),
    run:
        steps.run("compare_models", locals())


rule compare_features:
    """Test each change of scaling or whitening alone, for each model."""
    input:
        unpack(steps.inputs("compare_features")),
    output:
        changes="results/{study}/changes.csv",
    log:
        "results/_logs/compare_features/{study}.log",
    group:
        steps.group("compare_features")
    conda:
        "../envs/report.yaml"
    resources:
        **steps.resources("compare_features"),
    run:
        steps.run("compare_features", locals())


rule compare_predictions:
    """Test each pair of models on each seed's test rows."""
    input:
        unpack(steps.inputs("compare_predictions")),
    output:
        mcnemar="results/{study}/mcnemar.csv",
    log:
        "results/_logs/compare_predictions/{study}.log",
    group:
        steps.group("compare_predictions")
    conda:
        "../envs/report.yaml"
    resources:
        **steps.resources("compare_predictions"),
    run:
        steps.run("compare_predictions", locals())
