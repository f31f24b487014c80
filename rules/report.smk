rule plot_results:
    """Draw a study's figures."""
    input:
        runs="results/{study}/runs.csv",
        summary="results/{study}/summary.csv",
        history="results/{study}/history.csv",
    output:
        accuracy=multiext("results/{study}/figures/accuracy", ".pdf", ".png"),
        learning_curves=multiext("results/{study}/figures/learning_curves", ".pdf", ".png"),
    log:
        "results/_logs/plot_results/{study}.log",
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        code=code("plot_results"),
    script:
        "../workflow_scripts/plot_results.py"


rule write_tables:
    """Write a study's LaTeX tables."""
    input:
        summary="results/{study}/summary.csv",
        comparisons="results/{study}/comparisons.csv",
    output:
        accuracy="results/{study}/tables/accuracy.tex",
        differences="results/{study}/tables/differences.tex",
    log:
        "results/_logs/write_tables/{study}.log",
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        code=code("write_tables"),
    script:
        "../workflow_scripts/write_tables.py"


rule write_report:
    """Write a study's report page, and its resolved settings beside it."""
    input:
        summary="results/{study}/summary.csv",
        comparisons="results/{study}/comparisons.csv",
        accuracy="results/{study}/figures/accuracy.png",
        learning_curves="results/{study}/figures/learning_curves.png",
        gate_lists=circuit_files("gates.json"),
        drawings=circuit_files("circuit.png"),
        records=run_records,
        template=ROOT / "lib/qstudy/report/page.html.jinja",
    output:
        page="results/{study}/report.html",
        settings="results/{study}/settings.json",
    log:
        "results/_logs/write_report/{study}.log",
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        settings=resolved_settings,
        circuits=study_circuits,
        code=code("write_report"),
    script:
        "../workflow_scripts/write_report.py"
