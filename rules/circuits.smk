rule compile_kernels:
    """Fill Numba's cache once, ahead of the jobs that would each compile the simulator."""
    output:
        touch(KERNELS),
    log:
        "results/_logs/compile_kernels/{precision}.log",
    conda:
        "../envs/circuits.yaml"
    resources:
        **sized(small),
    params:
        code=code("compile_kernels"),
    script:
        "../workflow_scripts/compile_kernels.py"


rule trace_circuit:
    """Trace a PennyLane function to a gate list, and check it against PennyLane."""
    input:
        KERNELS.format(precision="float64"),
    output:
        f"{CIRCUIT}/gates.json",
    log:
        "results/_logs/trace_circuit/{model}/q{qubits}_l{layers}.log",
    priority: 1
    group:
        packed("circuits", tracing_cost)
    conda:
        "../envs/circuits.yaml"
    resources:
        **sized(tracing_cost),
    params:
        circuit=lambda wildcards: CIRCUITS[wildcards.model].structure,
        code=tracing_code,
    script:
        "../workflow_scripts/trace_circuit.py"


rule draw_circuit:
    """Draw a gate list."""
    input:
        f"{CIRCUIT}/gates.json",
    output:
        multiext(f"{CIRCUIT}/circuit", ".pdf", ".png"),
    log:
        "results/_logs/draw_circuit/{model}/q{qubits}_l{layers}.log",
    group:
        packed("circuits", small)
    conda:
        "../envs/report.yaml"
    resources:
        **sized(small),
    params:
        code=code("draw_circuit"),
    script:
        "../workflow_scripts/draw_circuit.py"
