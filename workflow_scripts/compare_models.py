from typing import Any

from qstudy.jobs import job

snakemake: Any

with job(snakemake.log[0]):
    from qstudy.report.comparisons import comparison_table, summary_table
    from qstudy.report.results import read_table, write_table

    runs = read_table(snakemake.input[0])
    write_table(snakemake.output.summary, summary_table(runs))
    write_table(snakemake.output.comparisons, comparison_table(runs))
