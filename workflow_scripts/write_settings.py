import json
from typing import Any

from qstudy.jobs import job

snakemake: Any

with job(snakemake):
    from qstudy.files import write_text

    write_text(snakemake.output[0], json.dumps(snakemake.params.settings, indent=2))
