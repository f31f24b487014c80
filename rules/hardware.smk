# Jobs and their raw results are kept in LEDGER, undeclared, so that no clean-up makes one pay twice.

workflow.register_resource("qpu", 1)


rule rehearse_jobs:
    """Transpile and check each circuit, and simulate it with a device's noise."""
    input:
        unpack(steps.inputs("submit_jobs")),
    output:
        submitted="results/{study}/submitted.json",
    log:
        "results/_logs/submit_jobs/{study}.log",
    wildcard_constraints:
        study=PLAN.hardware_studies(is_simulated=True),
    conda:
        "../envs/hardware.yaml"
    threads: steps.threads("submit_jobs")
    resources:
        **steps.resources("submit_jobs"),
        qpu=1,
    run:
        steps.run("submit_jobs", locals())


# For a real device, the same script sends what has not been sent, and never tries twice.
use rule rehearse_jobs as submit_jobs with:
    wildcard_constraints:
        study=PLAN.hardware_studies(is_simulated=False),
    retries: 0
    localrule: True
    resources:
        qpu=1,


rule collect_jobs:
    """Wait for the jobs, and save their raw results."""
    input:
        unpack(steps.inputs("collect_jobs")),
    output:
        collected="results/{study}/collected.json",
    log:
        "results/_logs/collect_jobs/{study}.log",
    localrule: True
    conda:
        "../envs/hardware.yaml"
    run:
        steps.run("collect_jobs", locals())


rule analyse_jobs:
    """Set one model's measured outputs and predictions beside the exact ones."""
    input:
        unpack(steps.inputs("analyse_jobs")),
    output:
        record=f"{RUN}/hardware.json",
        qasm=f"{RUN}/circuit.qasm",
        parameters=f"{RUN}/parameters.csv",
    log:
        "results/_logs/analyse_jobs/{study}/{key}.log",
    group:
        steps.group("analyse_jobs")
    conda:
        "../envs/hardware.yaml"
    resources:
        **steps.resources("analyse_jobs"),
    run:
        steps.run("analyse_jobs", locals())


rule fit_outputs:
    """Regress each measured output on its exact value."""
    input:
        unpack(steps.inputs("fit_outputs")),
    output:
        fits="results/{study}/fits.csv",
    log:
        "results/_logs/fit_outputs/{study}.log",
    group:
        steps.group("fit_outputs")
    conda:
        "../envs/report.yaml"
    resources:
        **steps.resources("fit_outputs"),
    run:
        steps.run("fit_outputs", locals())
