from typing import Any

from qstudy.core.progress import job

snakemake: Any

with job(snakemake):
    from qstudy.report.comparisons import change_table
    from qstudy.report.results import read_table, write_table

    write_table(snakemake.output[0], change_table(read_table(snakemake.input[0])))
