from pathlib import Path
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.report.comparisons import mcnemar_table
    from qstudy.report.results import Results, write_table

    results = Results(Path(snakemake.input[0]).parent)
    write_table(snakemake.output[0], mcnemar_table(results.predictions, results.pairs))
