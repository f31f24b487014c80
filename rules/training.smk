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
    wildcard_constraints:
        front_end=any_of(FRONT_ENDS, lambda study: study.device != "cpu"),
    conda:
        "../envs/circuits.yaml"
    threads: lambda wildcards: cnn_threads(FRONT_ENDS[wildcards.front_end])
    resources:
        **sized(front_end_cost),
    params:
        job=lambda wildcards: front_end_job(FRONT_ENDS[wildcards.front_end]).model_dump(),
        code=front_end_code,
    script:
        "../workflow_scripts/train_front_end.py"


# A profile gives GPUs to rules by their name.
use rule train_front_end as train_front_end_on_cpu with:
    wildcard_constraints:
        front_end=any_of(FRONT_ENDS, lambda study: study.device == "cpu"),


rule train_model:
    """Train one model with one seed, and test its best epoch."""
    input:
        unpack(model_inputs),
    output:
        **{key: f"{RUN}/{name}" for key, name in RUN_FILES.items()},
    log:
        f"results/_logs/train_model/{{study}}/{RUN_NAME}.log",
    wildcard_constraints:
        study=any_of(STUDIES, lambda study: not may_use_gpu(study)),
    group:
        packed("training", training_cost)
    conda:
        "../envs/circuits.yaml"
    threads: training_threads
    resources:
        **sized(training_cost),
    params:
        job=lambda wildcards: job_of_run(wildcards).model_dump(),
        code=training_code,
    script:
        "../workflow_scripts/train_model.py"


use rule train_model as train_image_model with:
    wildcard_constraints:
        study=any_of(STUDIES, may_use_gpu),
    group:
        when_submitting(lambda wildcards: None)
