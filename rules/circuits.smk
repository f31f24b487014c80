rule compile_kernels:
    """Fill Numba's cache once, ahead of the jobs that would each compile the simulator."""
    output:
        touch(KERNELS),
    log:
        "results/_logs/compile_kernels/{precision}.log",
    conda:
        "../envs/circuits.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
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
    conda:
        "../envs/circuits.yaml"
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        circuit=lambda wildcards: CIRCUITS[wildcards.model].structure,
        user_code=user_code,
        code=code("trace_circuit"),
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
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        code=code("draw_circuit"),
    script:
        "../workflow_scripts/draw_circuit.py"
