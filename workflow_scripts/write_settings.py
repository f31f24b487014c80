import json
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.core.files import write_text

    write_text(snakemake.output[0], json.dumps(snakemake.params.settings, indent=2))
