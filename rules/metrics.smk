rule audit_circuits:
    """Say what each of a study's circuits can do, ahead of any training."""
    input:
        unpack(steps.inputs("audit_circuits")),
    output:
        audit="results/{study}/audit.json",
    log:
        "results/_logs/audit_circuits/{study}.log",
    priority: 1
    group:
        steps.group("audit_circuits")
    conda:
        "../envs/metrics.yaml"
    resources:
        **steps.resources("audit_circuits"),
    run:
        steps.run("audit_circuits", locals())


rule measure_circuit:
    """Take every metric of one circuit, at one size, with one seed."""
    input:
        unpack(steps.inputs("measure_circuit")),
    output:
        record=f"{RUN}/metrics.json",
    log:
        "results/_logs/measure_circuit/{study}/{key}.log",
    group:
        steps.group("measure_circuit")
    conda:
        "../envs/metrics.yaml"
    resources:
        **steps.resources("measure_circuit"),
    run:
        steps.run("measure_circuit", locals())


rule measure_gradients:
    """Take the gradient variances of one circuit, at one size, with one seed."""
    input:
        unpack(steps.inputs("measure_gradients")),
    output:
        record=f"{RUN}/gradients.json",
    log:
        "results/_logs/measure_gradients/{study}/{key}.log",
    group:
        steps.group("measure_gradients")
    conda:
        "../envs/circuits.yaml"
    resources:
        **steps.resources("measure_gradients"),
    run:
        steps.run("measure_gradients", locals())


rule measure_trained:
    """Measure the entanglement of a circuit on test inputs, before and after training."""
    input:
        unpack(steps.inputs("measure_trained")),
    output:
        record=f"{RUN}/entanglement.json",
    log:
        "results/_logs/measure_trained/{study}/{key}.log",
    group:
        steps.group("measure_trained")
    conda:
        "../envs/metrics.yaml"
    resources:
        **steps.resources("measure_trained"),
    run:
        steps.run("measure_trained", locals())
