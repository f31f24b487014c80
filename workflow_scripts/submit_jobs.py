import json
from pathlib import Path
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.config.hardware import Hardware
    from qstudy.core.files import write_text
    from qstudy.hardware.ledger import Ledger
    from qstudy.hardware.submitting import submit
    from qstudy.hardware.work import load_trained, split_into_jobs

    study = Hardware(**snakemake.params.study)
    runs = {
        str(folder): list(split_into_jobs(load_trained(folder, study.rows_per_class), study))
        for folder in (Path(model).parent for model in snakemake.input.models)
    }
    tags = submit(snakemake.wildcards.study, study, runs, Ledger(snakemake.params.ledger))
    write_text(snakemake.output[0], json.dumps(tags, indent=2))
