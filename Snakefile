from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/circuits.smk"
include: "rules/training.smk"
include: "rules/metrics.smk"
include: "rules/hardware.smk"
include: "rules/manifold.smk"
include: "rules/statistics.smk"
include: "rules/report.smk"


for rules_of_a_kind in PLAN.own_rules:

    include: str(rules_of_a_kind)


rule quickstart:
    """The studies marked `quickstart: true`, or all of them if none is."""
    default_target: not steps.is_module
    input:
        lambda wildcards: PLAN.targets(PLAN.config.quickstart),


rule all:
    input:
        lambda wildcards: PLAN.targets(PLAN.studies),


with exiting_on_faults():
    steps.finish_rules()

for study in PLAN.studies:

    rule:
        name:
            study
        input:
            lambda wildcards, study=study: PLAN.targets([study]),


onstart:
    steps.start()


onsuccess:
    steps.list_findings()


onerror:
    steps.list_findings(log)
