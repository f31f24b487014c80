from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"


configfile: "config.yaml"


include: "rules/settings.smk"
include: "rules/job_inputs.smk"
include: "rules/study_inputs.smk"
include: "rules/data.smk"
include: "rules/circuits.smk"
include: "rules/training.smk"
include: "rules/metrics.smk"
include: "rules/hardware.smk"
include: "rules/manifold.smk"
include: "rules/statistics.smk"
include: "rules/report.smk"


rule quickstart:
    """The studies marked `quickstart: true`, or all of them if none is."""
    default_target: True
    input:
        study_results(SETTINGS.quickstart),


rule all:
    input:
        study_results(STUDIES),


or_exit(check_study_names, SETTINGS, [rule.name for rule in workflow.rules])

for study in STUDIES:

    rule:
        name:
            study
        input:
            study_results([study]),


onsuccess:
    print_reports()
