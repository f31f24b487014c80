from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"


configfile: "config.yaml"


include: "rules/settings.smk"
include: "rules/job_inputs.smk"
include: "rules/study_inputs.smk"
include: "rules/job_code.smk"
include: "rules/job_costs.smk"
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
    default_target: not IS_MODULE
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


# Inside an allocation, Slurm's plugin would start srun and another Snakemake for each packed job.
if workflow.remote_exec:
    workflow.localrules(*(rule.name for rule in workflow.rules if str(ROOT) in str(rule.basedir)))


onsuccess:
    list_reports()


onerror:
    list_reports()
