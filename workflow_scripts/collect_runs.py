from typing import Any

from qstudy.jobs import job
from qstudy.report.results import collect, write_table

snakemake: Any

with job(snakemake.log[0]):
    for name, table in collect(snakemake.input).items():
        write_table(snakemake.output[name], table)
