rule learn_manifold:
    """Find one method's distances and embedding for one cloud, and score them."""
    input:
        unpack(steps.inputs("learn_manifold")),
    output:
        record="results/{study}/runs/{cloud_key}/manifold.json",
        arrays="results/{study}/runs/{cloud_key}/manifold.h5",
    log:
        "results/_logs/learn_manifold/{study}/{cloud_key}.log",
    group:
        steps.group("learn_manifold")
    conda:
        "../envs/manifold.yaml"
    threads: steps.threads("learn_manifold")
    resources:
        **steps.resources("learn_manifold"),
    run:
        steps.run("learn_manifold", locals())
