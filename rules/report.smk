rule write_settings:
    """Save a study's settings, with every default filled in."""
    output:
        "results/{study}/settings.json",
    log:
        "results/_logs/write_settings/{study}.log",
    localrule: True
    conda:
        "../envs/report.yaml"
    params:
        settings=lambda wildcards: SETTINGS.resolved(wildcards.study),
    script:
        "../workflow_scripts/write_settings.py"


rule plot_figure:
    """Draw one of a study's figures, or any one metric."""
    input:
        study_data,
    output:
        "results/{study}/figures/{figure}.pdf",
        report(
            "results/{study}/figures/{figure}.png",
            caption="caption.rst",
            category="{study}",
            labels={"figure": "{figure}"},
        ),
    log:
        "results/_logs/plot_figure/{study}/{figure}.log",
    group:
        SUMMARY
    conda:
        "../envs/report.yaml"
    resources:
        **sized(summary_cost),
    params:
        code=figure_code,
        caption=caption,
    script:
        "../workflow_scripts/plot_figure.py"


rule write_table:
    """Write one of a study's tables in LaTeX."""
    input:
        study_data,
    output:
        "results/{study}/tables/{table}.tex",
    log:
        "results/_logs/write_table/{study}/{table}.log",
    group:
        SUMMARY
    conda:
        "../envs/report.yaml"
    resources:
        **sized(summary_cost),
    params:
        code=code("write_table"),
    script:
        "../workflow_scripts/write_table.py"


rule write_report:
    """Write a study's report page."""
    input:
        data=study_data,
        figures=study_figures,
        drawings=study_drawings,
        records=run_records,
        templates=[LIBRARY / f"qstudy/report/{name}.html.jinja" for name in ("base", "page")],
    output:
        page="results/{study}/report.html",
    log:
        "results/_logs/write_report/{study}.log",
    group:
        SUMMARY
    conda:
        "../envs/report.yaml"
    resources:
        **sized(summary_cost),
    params:
        drawn=drawn_circuits,
        code=code("write_report"),
    script:
        "../workflow_scripts/write_report.py"
