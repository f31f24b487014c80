from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.config.datasets import parse_dataset
    from qstudy.config.manifold import Manifold, ManifoldRun
    from qstudy.core.hdf5 import save_arrays
    from qstudy.core.records import write_record
    from qstudy.data.clouds import load_cloud
    from qstudy.manifold.scoring import run_method

    names = snakemake.wildcards
    run = ManifoldRun(names.model, int(names.seed), names.dataset)
    study = Manifold(kind="manifold", dataset=[run.dataset], **snakemake.params.study)
    cloud = load_cloud(parse_dataset(snakemake.params.dataset), run.seed)
    record, arrays = run_method(run.model, cloud, study, run.seed)
    save_arrays(snakemake.output.arrays, arrays)
    write_record(snakemake.output.record, run.columns, record)
