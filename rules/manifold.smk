rule learn_manifold:
    """Find one method's distances and embedding for one cloud, and score them."""
    input:
        cloud_file,
    output:
        record=f"{MANIFOLD_RUN}/manifold.json",
        arrays=f"{MANIFOLD_RUN}/manifold.h5",
    log:
        "results/_logs/learn_manifold/{study}/{model}/{dataset}/seed{seed}.log",
    conda:
        "../envs/manifold.yaml"
    threads: manifold_threads
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        dataset=lambda wildcards: DATASETS[wildcards.dataset].model_dump(mode="json"),
        study=manifold_settings,
        code=code("learn_manifold"),
    script:
        "../workflow_scripts/learn_manifold.py"
