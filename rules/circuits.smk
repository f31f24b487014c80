rule compile_kernels:
    """Fill Numba's cache once, ahead of the jobs that would each compile the simulator."""
    input:
        unpack(steps.inputs("compile_kernels")),
    output:
        done=touch(KERNELS),
    log:
        "results/_logs/compile_kernels/{precision}.log",
    priority: 1
    conda:
        "../envs/circuits.yaml"
    resources:
        **steps.resources("compile_kernels"),
    run:
        steps.run("compile_kernels", locals())


rule trace_circuit:
    """Trace a circuit to a gate list, and check it against PennyLane."""
    input:
        unpack(steps.inputs("trace_circuit")),
    output:
        circuit=f"{CIRCUIT}/gates.json",
    log:
        "results/_logs/trace_circuit/{model}/q{qubits}_l{layers}.log",
    priority: 1
    group:
        steps.group("trace_circuit")
    conda:
        "../envs/circuits.yaml"
    resources:
        **steps.resources("trace_circuit"),
    run:
        steps.run("trace_circuit", locals())


rule trace_grid:
    """The same for each combination of the settings that a circuit lists."""
    input:
        unpack(steps.inputs("trace_grid")),
    output:
        grid=f"{CIRCUIT}/grid.json",
    log:
        "results/_logs/trace_grid/{model}/q{qubits}_l{layers}.log",
    priority: 1
    group:
        steps.group("trace_grid")
    conda:
        "../envs/circuits.yaml"
    resources:
        **steps.resources("trace_grid"),
    run:
        steps.run("trace_grid", locals())


rule draw_circuit:
    """Draw a gate list."""
    input:
        unpack(steps.inputs("draw_circuit")),
    output:
        pdf=f"{CIRCUIT}/circuit.pdf",
        png=f"{CIRCUIT}/circuit.png",
    log:
        "results/_logs/draw_circuit/{model}/q{qubits}_l{layers}.log",
    group:
        steps.group("draw_circuit")
    conda:
        "../envs/report.yaml"
    resources:
        **steps.resources("draw_circuit"),
    run:
        steps.run("draw_circuit", locals())
