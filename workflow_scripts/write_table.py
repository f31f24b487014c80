from pathlib import Path
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.core.files import write_text
    from qstudy.report.named_tables import TABLES
    from qstudy.report.results import Results

    results = Results(Path(snakemake.input[0]).parent)
    write_text(snakemake.output[0], TABLES[snakemake.wildcards.table](results).latex())
