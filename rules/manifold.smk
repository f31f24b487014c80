rule learn_manifold:
    """Find one method's distances and embedding for one cloud, and score them."""
    input:
        cloud_file,
    output:
        record=f"{MANIFOLD_RUN}/manifold.json",
        arrays=f"{MANIFOLD_RUN}/manifold.h5",
    log:
        "results/_logs/learn_manifold/{study}/{model}/{dataset}/seed{seed}.log",
    group:
        packed("manifold", manifold_cost)
    conda:
        "../envs/manifold.yaml"
    threads: manifold_threads
    resources:
        **sized(manifold_cost),
    params:
        dataset=lambda wildcards: DATASETS[wildcards.dataset].model_dump(mode="json"),
        study=manifold_settings,
        code=code("learn_manifold"),
    script:
        "../workflow_scripts/learn_manifold.py"
