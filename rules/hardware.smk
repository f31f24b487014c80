# Jobs and their raw results are kept in LEDGER, undeclared, so that no clean-up makes one pay twice.


rule rehearse_jobs:
    """Transpile and check each circuit, and simulate it with a device's noise."""
    input:
        models=trained_files("model.h5"),
        tests=trained_files("test.h5"),
        kernels=KERNELS.format(precision="float64"),
    output:
        "results/{study}/submitted.json",
    log:
        "results/_logs/submit_jobs/{study}.log",
    wildcard_constraints:
        study=any_of(STUDIES, lambda study: getattr(study, "is_simulated", False)),
    conda:
        "../envs/hardware.yaml"
    threads: 4
    resources:
        **sized(rehearsal_cost),
        qpu=1,
    params:
        study=lambda wildcards: STUDIES[wildcards.study].model_dump(exclude={"quickstart"}),
        ledger=LEDGER,
        code=code("submit_jobs"),
    run:
        script_with_tokens("workflow_scripts/submit_jobs.py", ibm_tokens(wildcards), locals())


# For a real device, the same script sends what has not been sent, and never tries twice.
use rule rehearse_jobs as submit_jobs with:
    wildcard_constraints:
        study=any_of(STUDIES, lambda study: not getattr(study, "is_simulated", True)),
    retries: 0
    localrule: True
    threads: 1
    resources:
        qpu=1,


rule collect_jobs:
    """Wait for the jobs, and save their raw results."""
    input:
        "results/{study}/submitted.json",
    output:
        "results/{study}/collected.json",
    log:
        "results/_logs/collect_jobs/{study}.log",
    localrule: True
    conda:
        "../envs/hardware.yaml"
    params:
        ledger=LEDGER,
        pending=pending_usage,
    run:
        script_with_tokens("workflow_scripts/collect_jobs.py", ibm_tokens(wildcards), locals())


rule analyse_jobs:
    """Set one model's measured outputs and predictions beside the exact ones."""
    input:
        collected="results/{study}/collected.json",
        model=trained_file("model.h5"),
        test=trained_file("test.h5"),
        kernels=KERNELS.format(precision="float64"),
    output:
        record=f"{RUN}/hardware.json",
        qasm=f"{RUN}/circuit.qasm",
        parameters=f"{RUN}/parameters.csv",
    log:
        f"results/_logs/analyse_jobs/{{study}}/{RUN_NAME}.log",
    group:
        packed("analysis", analysis_cost)
    conda:
        "../envs/hardware.yaml"
    resources:
        **sized(analysis_cost),
    params:
        ledger=LEDGER,
        code=code("analyse_jobs"),
    script:
        "../workflow_scripts/analyse_jobs.py"


rule fit_outputs:
    """Regress each measured output on its exact value."""
    input:
        collected,
    output:
        "results/{study}/fits.csv",
    log:
        "results/_logs/fit_outputs/{study}.log",
    group:
        SUMMARY
    conda:
        "../envs/report.yaml"
    resources:
        **sized(summary_cost),
    params:
        code=code("fit_outputs"),
    script:
        "../workflow_scripts/fit_outputs.py"
