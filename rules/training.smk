# Checkpoints lie beside the outputs, undeclared, since Snakemake deletes a failed job's outputs.


rule check_models:
    """Refuse a start, a head or a kernel that cannot work. The study's training waits for this."""
    input:
        unpack(steps.inputs("check_models")),
    output:
        done=touch(CHECKED),
    log:
        "results/_logs/check_models/{study}.log",
    priority: 1
    localrule: True
    conda:
        "../envs/data.yaml"
    run:
        steps.run("check_models", locals())


rule train_front_end:
    """Train a CNN on its own, and keep its activations as features."""
    input:
        unpack(steps.inputs("train_front_end")),
    output:
        **run_files(FRONT_END),
        activations=[f"{FRONT_END}/activations.h5"],
    log:
        "results/_logs/train_front_end/{front_end}/{repeat}.log",
    wildcard_constraints:
        front_end=PLAN.front_ends_on(gpu=True),
    conda:
        "../envs/circuits.yaml"
    threads: steps.threads("train_front_end")
    resources:
        **steps.resources("train_front_end"),
    run:
        steps.run("train_front_end", locals())


# A profile gives GPUs to rules by their name.
use rule train_front_end as train_front_end_on_cpu with:
    wildcard_constraints:
        front_end=PLAN.front_ends_on(gpu=False),


rule train_model:
    """Train one model with one seed and each of its settings, and test the best."""
    input:
        unpack(steps.inputs("train_model")),
    output:
        **run_files(RUN),
    log:
        "results/_logs/train_model/{study}/{key}.log",
    wildcard_constraints:
        study=PLAN.training_studies(),
    group:
        steps.group("train_model")
    conda:
        "../envs/circuits.yaml"
    threads: steps.threads("train_model")
    resources:
        **steps.resources("train_model"),
    run:
        steps.run("train_model", locals())


use rule train_model as train_image_model with:
    wildcard_constraints:
        study=PLAN.training_studies(gpu=True),


for folds in PLAN.stacked_folds:

    rule:
        """The same for all folds of a seed, which train as one stack."""
        name:
            f"train_{folds}_folds"
        input:
            unpack(steps.inputs("train_model")),
        output:
            **run_files(RUN, folds),
        log:
            "results/_logs/train_model/{study}/{key}.log",
        wildcard_constraints:
            study=PLAN.training_studies(folds=folds),
        group:
            steps.group("train_model")
        conda:
            "../envs/circuits.yaml"
        threads: steps.threads("train_model")
        resources:
            **steps.resources("train_model"),
        run:
            steps.run("train_model", locals())


for study, conditions in PLAN.tested_under.items():

    rule:
        """Test a trained model under each of its study's conditions."""
        name:
            f"test_models_of_{study}"
        input:
            unpack(steps.inputs("test_model")),
        output:
            record=[f"{RUN}/tested-{name}/run.json" for name in conditions],
            test=[f"{RUN}/tested-{name}/test.h5" for name in conditions],
        log:
            "results/_logs/test_model/{study}/{key}.log",
        wildcard_constraints:
            study=study,
        group:
            steps.group("test_model")
        conda:
            "../envs/circuits.yaml"
        resources:
            **steps.resources("test_model"),
        run:
            steps.run("test_model", locals())
