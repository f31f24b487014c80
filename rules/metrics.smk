rule audit_circuits:
    """Say what each of a study's circuits can do, ahead of any training."""
    input:
        circuits=study_gate_lists,
        kernels=KERNELS.format(precision="float64"),
    output:
        "results/{study}/audit.json",
    log:
        "results/_logs/audit_circuits/{study}.log",
    priority: 1
    group:
        SUMMARY
    conda:
        "../envs/metrics.yaml"
    resources:
        **sized(audit_cost),
    params:
        circuits=study_circuits,
        code=code("audit_circuits"),
    script:
        "../workflow_scripts/audit_circuits.py"


rule measure_circuit:
    """Take every metric of one circuit, at one size, with one seed."""
    input:
        circuit=f"{CIRCUIT}/gates.json",
        kernels=KERNELS.format(precision="float64"),
    output:
        f"{RUN}/metrics.json",
    log:
        f"results/_logs/measure_circuit/{{study}}/{RUN_NAME}.log",
    group:
        packed("metrics", metrics_cost)
    conda:
        "../envs/metrics.yaml"
    resources:
        **sized(metrics_cost),
    params:
        sampling=of_study(*Sampling.model_fields),
        code=code("measure_circuit"),
    script:
        "../workflow_scripts/measure_circuit.py"


rule measure_gradients:
    """Take the gradient variances of one circuit, at one size, with one seed."""
    input:
        circuit=f"{CIRCUIT}/gates.json",
        kernels=KERNELS.format(precision="float64"),
        features=gradient_features,
    output:
        f"{RUN}/gradients.json",
    log:
        f"results/_logs/measure_gradients/{{study}}/{RUN_NAME}.log",
    group:
        packed("gradients", gradients_cost)
    conda:
        "../envs/circuits.yaml"
    resources:
        **sized(gradients_cost),
    params:
        study=of_study("draws", "rows"),
        code=code("measure_gradients"),
    script:
        "../workflow_scripts/measure_gradients.py"


rule measure_trained:
    """Measure the entanglement of a circuit on test inputs, before and after training."""
    input:
        circuit=f"{CIRCUIT}/gates.json",
        kernels=KERNELS.format(precision="float64"),
        test=f"{RUN}/test.h5",
        weights=f"{RUN}/weights.h5",
    output:
        f"{RUN}/entanglement.json",
    log:
        f"results/_logs/measure_trained/{{study}}/{RUN_NAME}.log",
    group:
        packed("entanglement", entanglement_cost)
    conda:
        "../envs/metrics.yaml"
    resources:
        **sized(entanglement_cost),
    params:
        study=of_study("measured_rows"),
        taken=lambda wildcards: STUDIES[wildcards.study].taken,
        code=code("measure_trained"),
    script:
        "../workflow_scripts/measure_trained.py"
