rule write_settings:
    """Save a study's settings, with every default filled in."""
    input:
        unpack(steps.inputs("write_settings")),
    output:
        settings="results/{study}/settings.json",
    log:
        "results/_logs/write_settings/{study}.log",
    localrule: True
    conda:
        "../envs/report.yaml"
    run:
        steps.run("write_settings", locals())


rule plot_figure:
    """Draw one of a study's figures, or any one metric."""
    input:
        unpack(steps.inputs("plot_figure")),
    output:
        pdf="results/{study}/figures/{figure}.pdf",
        png=report(
            "results/{study}/figures/{figure}.png",
            caption="caption.rst",
            category="{study}",
            labels={"figure": "{figure}"},
        ),
    log:
        "results/_logs/plot_figure/{study}/{figure}.log",
    group:
        steps.group("plot_figure")
    conda:
        "../envs/report.yaml"
    resources:
        **steps.resources("plot_figure"),
    params:
        caption=lambda wildcards: PLAN.studies[wildcards.study].caption(wildcards.figure),
    run:
        steps.run("plot_figure", locals())


rule write_table:
    """Write one of a study's tables in LaTeX."""
    input:
        unpack(steps.inputs("write_table")),
    output:
        table="results/{study}/tables/{table}.tex",
    log:
        "results/_logs/write_table/{study}/{table}.log",
    group:
        steps.group("write_table")
    conda:
        "../envs/report.yaml"
    resources:
        **steps.resources("write_table"),
    run:
        steps.run("write_table", locals())


rule write_report:
    """Write a study's report page."""
    input:
        unpack(steps.inputs("write_report")),
    output:
        page="results/{study}/report.html",
    log:
        "results/_logs/write_report/{study}.log",
    group:
        steps.group("write_report")
    conda:
        "../envs/report.yaml"
    resources:
        **steps.resources("write_report"),
    run:
        steps.run("write_report", locals())
