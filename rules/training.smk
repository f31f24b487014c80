# Checkpoints lie beside the outputs, undeclared, since Snakemake deletes a failed job's outputs.


rule train_front_end:
    """Train a CNN on its own, and keep its activations as features."""
    input:
        dataset=lambda wildcards: DATASET.format(dataset=FRONT_ENDS[wildcards.front_end].dataset),
    output:
        **{key: f"{FRONT_END}/{name}" for key, name in RUN_FILES.items()},
        activations=f"{FRONT_END}/activations.h5",
    log:
        "results/_logs/train_front_end/{front_end}/seed{seed}.log",
    conda:
        "../envs/circuits.yaml"
    threads: lambda wildcards: cnn_threads(FRONT_ENDS[wildcards.front_end])
    resources:
        mem_mb=4000,
        runtime=120,
    params:
        job=lambda wildcards: front_end_job(FRONT_ENDS[wildcards.front_end]),
        code=code("train_front_end"),
    script:
        "../workflow_scripts/train_front_end.py"


rule train_model:
    """Train one model with one seed, and test its best epoch."""
    input:
        unpack(model_inputs),
    output:
        **{key: f"{RUN}/{name}" for key, name in RUN_FILES.items()},
    log:
        f"results/_logs/train_model/{{study}}/{RUN_NAME}.log",
    conda:
        "../envs/circuits.yaml"
    threads: training_threads
    resources:
        mem_mb=4000,
        runtime=120,
    params:
        job=training_job,
        code=code("train_model"),
    script:
        "../workflow_scripts/train_model.py"
