from pathlib import Path
from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.report.comparisons import comparison_table, summary_table
    from qstudy.report.results import Results, write_table

    results = Results(Path(snakemake.input[0]).parent)
    write_table(snakemake.output.summary, summary_table(results.runs))
    write_table(snakemake.output.comparisons, comparison_table(results.runs, results.pairs))
