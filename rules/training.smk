rule train_model:
    """Train one model with one seed, and test its best epoch."""
    input:
        unpack(model_inputs),
    output:
        record=f"{RUN}/run.json",
        weights=f"{RUN}/weights.h5",
    log:
        "results/_logs/train_model/{study}/{model}/q{qubits}_l{layers}/seed{seed}.log",
    conda:
        "../envs/circuits.yaml"
    threads: training_threads
    resources:
        mem_mb=2000,
        runtime=120,
    params:
        study=of_study("training", "simulator", "precision"),
        code=code("train_model"),
    script:
        "../workflow_scripts/train_model.py"
